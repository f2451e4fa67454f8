#include "corelib/system.hpp"

#include <algorithm>

#include "corelib/sort_handles.hpp"
#include "corelib/windows/win32.hpp"
#include "os/windows/icu_shim.hpp"

namespace kiln::corelib {

#define KILN_AREAS(X) \
    X(com) X(completion_ports) X(files) X(lookups) X(native_memory) X(process) X(sockets) X(variables) X(wait_handle)

#define KILN_DECLARE(area) void add_##area##_natives(Natives& natives);
KILN_AREAS(KILN_DECLARE)

namespace {

/// Without it, CoreLib uses the system's NLS functions.
Bool promise_icu(Thread& thread) { return can_use_system_icu(thread.runtime.options().framework_directory); }

void take_own_icu(Thread& thread, void* common, void* international, const char* version, const char* suffix) {
    call_blocking(thread, use_own_icu, thread.runtime.options().framework_directory, common, international, version,
                  suffix);
}

/// Event Tracing for Windows could call a provider after its runtime has ended.
ULONG register_no_provider(Thread& /*thread*/, void* /*id*/, void* /*callback*/, void* /*context*/, uint64_t* handle) {
    *handle = 0;
    return ERROR_SUCCESS;
}

}  // namespace

const std::string_view compression_library = "System.IO.Compression.Native";

void add_system_natives(Natives& natives) {
#define KILN_ADD(area) add_##area##_natives(natives);
    KILN_AREAS(KILN_ADD)
    add_sort_handle_natives(natives);
    natives.add({
        native<promise_icu>(icu_shim, "GlobalizationNative_LoadICU"),
        native<take_own_icu>(icu_shim, "GlobalizationNative_InitICUFunctions"),
        as_guest<register_no_provider>("advapi32.dll", "EventRegister"),
    });
}

bool system_prepares_class(Type* /*type*/) { return false; }
void prepare_system_class(Thread& /*thread*/, Type* /*type*/) {}

/// Here a handle's object is the only record of who owns it.
bool must_finalize_at_end(Type* type, bool is_handle) {
    for (; !is_handle && type != nullptr; type = type->parent()) is_handle = matches(type, CoreType::folder_enumerator);
    return is_handle;
}

/// A registered wait, or a thread that was stopped, may still hold a reference to one. No other handle depends on
/// these.
void force_closed(Thread& thread, Object* object) {
    constexpr std::string_view kernel_objects[] = {
        "SafeFileHandle", "SafeMemoryMappedFileHandle", "SafeMemoryMappedViewHandle",
        "SafePipeHandle", "SafeProcessHandle",          "SafeWaitHandle"};
    if (std::ranges::count(kernel_objects, object->type->name()) == 0) return;
    Type* base = vm::corelib_type(thread.runtime, CoreType::safe_handle);
    while (!vm::call<bool>(thread, base->get_method("get_IsClosed"), object))
        vm::call(thread, base->get_method("DangerousRelease"), object);
}

}  // namespace kiln::corelib
