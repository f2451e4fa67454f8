#include "corelib/open_handles.hpp"

#include <algorithm>

#include "corelib/system.hpp"
#include "gc/finalization.hpp"
#include "gc/handles.hpp"
#include "gc/heap.hpp"
#include "types/dispatch.hpp"
#include "vm/stopping/aborts.hpp"

namespace kiln::corelib {
namespace {

bool is_handle(Type* type) {
    constexpr std::string_view interop = "System.Runtime.InteropServices";
    while (type != nullptr && !type->is_corelib(interop, "SafeHandle") && !type->is_corelib(interop, "CriticalHandle"))
        type = type->parent();
    return type != nullptr;
}

HandleOwner owner_of(Object* object) {
    Type* type = object->type;
    if (!type->assembly()->is_in_framework()) return is_handle(type) ? HandleOwner::script : HandleOwner::none;
    if (type->is_corelib("Microsoft.Win32.SafeHandles", "SafeFileHandle") &&
        vm::field_of<Object*>(object, CoreField::file_handle_path) != nullptr)
        return HandleOwner::script;
    return must_finalize_at_end(type, is_handle(type)) ? HandleOwner::framework : HandleOwner::none;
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
    std::reverse(roots.begin(), roots.end());
    for (gc::Handle root : roots) {
        auto* handle = static_cast<Object*>(*root);
        heap.finalization().suppress(handle);
        const auto release = [&] { vm::call(thread, types::resolve_virtual(handle->type, finalize), handle); };
        handle->type->assembly()->is_in_framework() ? release() : vm::run_as_cleanup(thread, release);
    }
    for (gc::Handle root : roots) {
        if (owner == HandleOwner::framework) force_closed(thread, static_cast<Object*>(*root));
        heap.handles().destroy(root);
    }
}

}  // namespace kiln::corelib
