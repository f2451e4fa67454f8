// CoreLib loads ICU as soon as anything touches a culture, even the invariant one. That takes longer than all the rest
// of a short program, so kiln waits until one of ICU's functions is called.

#include "corelib/globalization.hpp"

#include <map>
#include <mutex>

#include "support/error.hpp"
#include "support/shared_library.hpp"

namespace kiln::corelib {

namespace {

struct Icu : vm::Part {
    explicit Icu(vm::Runtime& /*runtime*/) {}
    std::atomic<bool> is_wanted{false};
};

Bool promise_icu(Thread& thread) {
    thread.runtime.part<Icu>().is_wanted = true;
    return 1;
}

constexpr char shim_name[] = "libSystem.Globalization.Native";
constexpr char loader_name[] = "GlobalizationNative_LoadICU";

/// The shim keeps ICU's functions in globals, and loading again would rewrite them under other runtimes.
Bool load_once_in_process(Thread& thread) {
    static std::mutex mutex;
    static auto& results = *new std::map<void*, Bool>;
    vm::Blocking blocking(thread);
    std::string errors;
    void* shim =
        open_shared_library(fmt::format("{}/{}.so", thread.runtime.options().framework_directory, shim_name), errors);
    void* load = shim != nullptr ? find_library_symbol(shim, loader_name) : nullptr;
    if (load == nullptr) fail("cannot find {}. {}", loader_name, errors);
    std::lock_guard lock(mutex);
    if (!results.contains(load)) results[load] = reinterpret_cast<Bool (*)()>(load)();
    return results[load];
}

}  // namespace

bool is_icu_import_class(Type* type) {
    return type->name() == "Globalization" && type->enclosing() != nullptr &&
           type->enclosing()->is_corelib("", "Interop");
}

void load_icu(Thread& thread, Type* imports) {
    if (!thread.runtime.part<Icu>().is_wanted || vm::call<Bool>(thread, imports->get_method("LoadICU", 0)) != 0) return;
    Type* settings = vm::corelib_type(thread.runtime, "System.Globalization.GlobalizationMode+Settings");
    auto* message = vm::call<String*>(thread, settings->get_method("GetIcuLoadFailureMessage", 0));
    vm::call(thread, vm::corelib_method(thread.runtime, "System.Environment", "FailFast", 1), message);
}

void add_globalization_natives(Natives& natives) {
    natives.add({
        native<promise_icu>("System.Globalization.GlobalizationMode", "LoadICU"),
        native<load_once_in_process>(shim_name, loader_name),
    });
}

}  // namespace kiln::corelib
