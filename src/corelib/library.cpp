#include "corelib/library.hpp"

#include "corelib/app_context.hpp"
#include "corelib/globalization.hpp"
#include "corelib/library_handles.hpp"
#include "corelib/natives.hpp"
#include "corelib/reflection/load_context.hpp"
#include "corelib/threading.hpp"

namespace kiln::corelib {

std::span<const Native* const> Library::find(std::string_view owner, std::string_view name) const {
    return find_natives(owner, name);
}

void Library::start(Thread& thread) const {
    install_load_contexts(thread.runtime);
    vm::reserve_exceptions(thread);
}

bool Library::prepares_class(Type* type) const { return marks_app_context(type) || is_icu_import_class(type); }

void Library::prepare_class(Thread& thread, Type* type) const {
    (marks_app_context(type) ? set_up_app_context : load_icu)(thread, type);
}

bool Library::finalize_eagerly(vm::Runtime& runtime, Object* object) const {
    return finalize_weak_reference(runtime, object);
}

void Library::finalizers_ready(vm::Runtime& runtime) const { wake_finalizer(runtime); }

void Library::thread_ended(Thread& thread) const {
    abandon_mutexes(thread);
    end_managed_thread(thread);
}

bool Library::holds_native_state(vm::Runtime& runtime) const { return !open_library_handles(runtime).empty(); }

void Library::release_native_state(Thread& thread) const { close_library_handles(thread); }

}  // namespace kiln::corelib
