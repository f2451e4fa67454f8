// Lazy loading of ICU. CoreLib would load it as soon as anything touches a culture, even the invariant one, which takes
// longer than all the rest of a short program. kiln waits until an ICU function is called.

#include <map>
#include <mutex>

#include "corelib/sort_handles.hpp"
#include "corelib/system.hpp"
#include "vm/interop/native_libraries.hpp"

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
constexpr char load_name[] = "GlobalizationNative_LoadICU";

/// The process-wide state of the globalisation shim, keyed by the shim function that created it.
struct Shared {
    std::mutex mutex;
    std::map<void*, Bool> loaded;
};

Shared& shared() {
    static Shared& instance = *new Shared;
    return instance;
}

/// Loads ICU once for the process. The shim keeps ICU's functions in globals, which a second load would rewrite while
/// other runtimes use them.
Bool load_once_in_process(Thread& thread) {
    vm::Blocking blocking(thread);
    void* load = vm::find_framework_function(thread.runtime, shim_name, load_name);
    std::lock_guard lock(shared().mutex);
    auto [result, is_new] = shared().loaded.try_emplace(load);
    if (is_new) result->second = reinterpret_cast<Bool (*)()>(load)();
    return result->second;
}

}  // namespace

bool system_prepares_class(Type* type) { return matches(type, CoreType::icu_imports); }

/// Loads ICU before the first call of one of its functions.
void prepare_system_class(Thread& thread, Type* imports) {
    if (!thread.runtime.part<Icu>().is_wanted ||
        vm::call<Bool>(thread, resolve(imports->loader(), CoreMethod::icu_imports_load)) != 0)
        return;
    Method* explain = vm::corelib_method(thread.runtime, CoreMethod::globalization_settings_failure_message);
    auto* message = vm::call<String*>(thread, explain);
    vm::call(thread, vm::corelib_method(thread.runtime, "System.Environment", "FailFast", 1), message);
}

void add_globalization_natives(Natives& natives) {
    natives.add({
        native<promise_icu>("System.Globalization.GlobalizationMode", "LoadICU"),
        native<load_once_in_process>(shim_name, load_name),
    });
    add_sort_handle_natives(natives);
}

}  // namespace kiln::corelib
