#include "corelib/library.hpp"

#include "corelib/app_context.hpp"
#include "corelib/exit_handlers.hpp"
#include "corelib/natives.hpp"
#include "corelib/open_handles.hpp"
#include "corelib/reflection/load_context.hpp"
#include "corelib/system.hpp"
#include "corelib/threading/threading.hpp"

namespace kiln::corelib {

std::span<const Native* const> Library::find(std::string_view owner, std::string_view name) const {
    return find_natives(owner, name);
}

void Library::start(Thread& thread) const {
    install_load_contexts(thread.runtime);
    vm::reserve_exceptions(thread);
}

bool Library::prepares_class(Type* type) const { return marks_app_context(type) || system_prepares_class(type); }

void Library::prepare_class(Thread& thread, Type* type) const {
    (marks_app_context(type) ? set_up_app_context : prepare_system_class)(thread, type);
}

bool Library::finalize_eagerly(vm::Runtime& runtime, Object* object) const {
    return finalize_weak_reference(runtime, object);
}

void Library::finalizers_ready(vm::Runtime& runtime) const { wake_finalizer(runtime); }

bool Library::is_finalizing_elsewhere(Thread& thread) const { return finalizer_is_busy_elsewhere(thread); }

void Library::thread_ended(Thread& thread) const {
    abandon_mutexes(thread);
    end_managed_thread(thread);
}

std::unique_ptr<vm::Library::ContextWait> Library::context_wait(Thread& thread) const {
    return corelib::context_wait(thread);
}

vm::Library::Role Library::role_of(Method* method) const { return role_in_thread_pool(method); }

bool Library::may_have_exit_handlers(vm::Runtime& runtime) const { return corelib::may_have_exit_handlers(runtime); }

void Library::run_exit_handlers(Thread& thread, void (*run)(Thread&, const std::function<void()>&)) const {
    corelib::run_exit_handlers(thread, run);
}

void Library::release_script_handles(Thread& thread) const { release_handles(thread, HandleOwner::script); }

bool Library::holds_handles(vm::Runtime& runtime) const { return has_open_handles(runtime); }

void Library::release_all_handles(Thread& thread) const {
    release_handles(thread, HandleOwner::script);
    release_handles(thread, HandleOwner::framework);
}

}  // namespace kiln::corelib
