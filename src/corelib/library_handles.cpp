#include "corelib/library_handles.hpp"

#include <algorithm>

#include "gc/finalization.hpp"
#include "gc/heap.hpp"
#include "types/dispatch.hpp"

namespace kiln::corelib {
namespace {

/// The handles of other assemblies hold what the shim has recorded, and closing some of those can wait.
constexpr std::string_view library_users[] = {"System.IO.Compression", "System.Security.Cryptography",
                                              "System.Net.Security", "System.Net.Quic"};

bool is_library_handle(vm::Runtime& runtime, Type* type) {
    const types::Assembly& assembly = *type->assembly();
    auto is_named = [&](std::string_view prefix) { return assembly.name().starts_with(prefix); };
    if (!std::any_of(std::begin(library_users), std::end(library_users), is_named)) return false;
    return assembly.is_in_framework() &&
           type->derives_from(vm::corelib_type(runtime, "System.Runtime.InteropServices.SafeHandle"));
}

}  // namespace

std::vector<Object*> open_library_handles(vm::Runtime& runtime) {
    std::vector<Object*> handles;
    if (runtime.options().owns_process) return handles;
    for (void* pending : runtime.heap().finalization().pending()) {
        auto* object = static_cast<Object*>(pending);
        if (is_library_handle(runtime, object->type)) handles.push_back(object);
    }
    return handles;
}

/// In any order, as the finalizer would: a handle that needs another counts as a user of it.
void close_library_handles(Thread& thread) {
    const std::vector<Object*> handles = open_library_handles(thread.runtime);
    for (Object* handle : handles) vm::keep_forever(thread, handle);
    Method* finalize = thread.runtime.loader().known(Known::object)->get_method("Finalize", 0);
    for (Object* handle : handles) vm::call(thread, types::resolve_virtual(handle->type, finalize), handle);
}

}  // namespace kiln::corelib
