#include "api/dynamic/calls.hpp"
#include "api/tasks/context.hpp"
#include "support/error.hpp"
#include "types/names.hpp"
#include "vm/calls/invoke.hpp"
#include "vm/objects/objects.hpp"

namespace kiln {
namespace {

using api::inside_of;
using detail::Access;

constexpr std::string_view tasks = "System.Threading.Tasks";

vm::Type* task_type(vm::Thread& thread) { return thread.runtime.loader().corelib_type(tasks, "Task"); }

/// A `ValueTask` may be consumed only once, so the box is made to hold the task from then on.
vm::Object* task_of_value_task(vm::Thread& thread, vm::Object* box) {
    vm::Type* type = box->type;
    vm::Method* as_task = type->get_method("AsTask");
    auto* task = vm::call<vm::Object*>(thread, as_task, box->data());
    vm::call(thread, type->find_method(".ctor", {&as_task->signature().result, 1}), box->data(), task);
    return task;
}

Task::Status status_of(vm::Thread& thread, vm::Object* task) {
    enum class TaskStatus : int32_t { ran_to_completion = 5, canceled, faulted };
    switch (vm::call<TaskStatus>(thread, task_type(thread)->get_method("get_Status"), task)) {
    case TaskStatus::ran_to_completion: return Task::Status::succeeded;
    case TaskStatus::canceled: return Task::Status::cancelled;
    case TaskStatus::faulted: return Task::Status::failed;
    default: return Task::Status::pending;
    }
}

/// `second` may be null.
void wait_for_either(vm::Thread& thread, vm::Object* first, vm::Object* second, Deadline deadline) {
    vm::Type* type = task_type(thread);
    vm::Array* both = vm::new_vector(thread, type, second != nullptr ? 2 : 1);
    vm::store_reference(thread, both->elements<vm::Object*>(), first);
    if (second != nullptr) vm::store_reference(thread, both->elements<vm::Object*>() + 1, second);
    const uint64_t left = deadline - std::min(deadline, monotonic_now());
    const uint64_t milliseconds = std::min<uint64_t>(left / nanoseconds_per_millisecond + 1, INT32_MAX);
    vm::Type* parameters[] = {both->type, type->loader().known(vm::Known::i32)};
    vm::call(thread, type->find_method("WaitAny", parameters), both, static_cast<int32_t>(milliseconds));
}

bool wait_for(vm::Thread& thread, vm::Object* task, Deadline deadline) {
    while (status_of(thread, task) == Task::Status::pending) {
        vm::Object* context = api::current_context(thread);
        const bool has_pumped = context != nullptr && api::pump(thread, context, deadline) != 0;
        if (monotonic_now() >= deadline) return status_of(thread, task) != Task::Status::pending;
        if (has_pumped) continue;
        vm::Object* queued = context != nullptr ? api::when_queued(thread, context) : nullptr;
        if (context == nullptr || queued != nullptr) wait_for_either(thread, task, queued, deadline);
    }
    return true;
}

/// The `Task<T>` that this type is or derives from, unless `T` is the framework's private stand-in for no result.
vm::Type* task_with_result(vm::Type* type) {
    while (type != nullptr && !type->is_corelib(tasks, "Task`1")) type = type->parent();
    if (type == nullptr) return nullptr;
    vm::Type* result = type->arguments()[0];
    const bool is_private =
        (result->flags() & metadata::type_flags::visibility_mask) == metadata::type_flags::not_public;
    return result->is_struct() && result->assembly()->is_corelib() && is_private ? nullptr : type;
}

}  // namespace

Task::Task(const Object& task) {
    if (!task) fail("null is not a task");
    task_ = inside_of(task, [&](vm::Thread& thread) {
        vm::Object* object = Access::unwrap(thread, task);
        vm::Type* type = object->type;
        if (type->derives_from(task_type(thread))) return task;
        if (!type->is_corelib(tasks, "ValueTask") && !type->is_corelib(tasks, "ValueTask`1")) {
            fail("a {} is not a task", full_name(type));
        }
        return Access::wrap(thread, task_of_value_task(thread, object));
    });
}

Task::Status Task::status() const {
    return inside_of(task_, [&](vm::Thread& thread) { return status_of(thread, Access::unwrap(thread, task_)); });
}

bool Task::wait(std::chrono::duration<double> timeout) const {
    const Deadline deadline = api::deadline_in(timeout);
    return inside_of(task_,
                     [&](vm::Thread& thread) { return wait_for(thread, Access::unwrap(thread, task_), deadline); });
}

Value Task::result() const {
    return inside_of(task_, [&](vm::Thread& thread) {
        vm::Object* task = Access::unwrap(thread, task_);
        wait_for(thread, task, no_deadline);
        vm::Method* get_awaiter = task_type(thread)->get_method("GetAwaiter");
        vm::Type* awaiter = get_awaiter->signature().result;
        void* storage = __builtin_alloca(awaiter->size());
        void* addresses[] = {&task};
        vm::invoke(thread, get_awaiter, addresses, storage);
        vm::call(thread, awaiter->get_method("GetResult"), storage);

        vm::Type* generic = task_with_result(task->type);
        return generic != nullptr ? api::call_dynamically(thread, generic->get_method("get_Result"), task, {})
                                  : Value();
    });
}

}  // namespace kiln
