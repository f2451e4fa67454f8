#include "corelib/open_handles.hpp"

#include <algorithm>

#include "gc/finalization.hpp"
#include "gc/handles.hpp"
#include "gc/heap.hpp"
#include "types/dispatch.hpp"
#include "vm/stopping/aborts.hpp"

namespace kiln::corelib {
namespace {

constexpr std::string_view library_users[] = {"System.IO.Compression", "System.Security.Cryptography",
                                              "System.Net.Security", "System.Net.Quic"};

bool is_handle(Type* type) {
    constexpr std::string_view interop = "System.Runtime.InteropServices";
    while (type != nullptr && !type->is_corelib(interop, "SafeHandle") && !type->is_corelib(interop, "CriticalHandle"))
        type = type->parent();
    return type != nullptr;
}

HandleOwner owner_of(Object* object) {
    if (!is_handle(object->type)) return HandleOwner::none;
    const types::Assembly& assembly = *object->type->assembly();
    if (!assembly.is_in_framework()) return HandleOwner::script;
    if (object->type->is_corelib("Microsoft.Win32.SafeHandles", "SafeFileHandle"))
        return vm::field_of<Object*>(object, CoreField::file_handle_path) != nullptr ? HandleOwner::script
                                                                                     : HandleOwner::none;
    auto is_named = [&](std::string_view prefix) { return assembly.name().starts_with(prefix); };
    return std::any_of(std::begin(library_users), std::end(library_users), is_named) ? HandleOwner::native_library
                                                                                     : HandleOwner::none;
}

}  // namespace

bool has_open_handles(vm::Runtime& runtime) {
    if (runtime.options().owns_process) return false;
    const std::vector<void*> pending = runtime.heap().finalization().pending();
    return std::any_of(pending.begin(), pending.end(),
                       [](void* object) { return owner_of(static_cast<Object*>(object)) != HandleOwner::none; });
}

/// Releases the newest first, since a handle is usually created after those that it depends on. The script's code is
/// limited to the clean-up time; the framework's is trusted to finish.
void release_handles(Thread& thread, HandleOwner owner) {
    gc::Heap& heap = thread.runtime.heap();
    Method* finalize = thread.runtime.loader().known(Known::object)->get_method("Finalize", 0);
    std::vector<gc::Handle> roots;
    for (void* object : heap.finalization().pending()) {
        if (owner_of(static_cast<Object*>(object)) == owner)
            roots.push_back(heap.handles().create(gc::HandleKind::strong, object));
    }
    for (; !roots.empty(); roots.pop_back()) {
        auto* handle = static_cast<Object*>(*roots.back());
        heap.finalization().suppress(handle);
        const auto release = [&] { vm::call(thread, types::resolve_virtual(handle->type, finalize), handle); };
        handle->type->assembly()->is_in_framework() ? release() : vm::run_as_cleanup(thread, release);
        heap.handles().destroy(roots.back());
    }
}

}  // namespace kiln::corelib
