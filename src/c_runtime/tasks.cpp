// Tasks, and the context that the host pumps.

#include "c_runtime/handles.hpp"

using namespace kiln;
using namespace kiln::c;

namespace {

using Seconds = std::chrono::duration<double>;

static_assert(KILN_TASK_SUCCEEDED == int(Task::Status::succeeded) &&
              KILN_TASK_CANCELLED == int(Task::Status::cancelled));

Task task_at(const kiln_object* task) { return Task(required_object(task, "task")); }

SynchronizationContext context_at(const kiln_object* context) {
    return SynchronizationContext(required_object(context, "context"));
}

}  // namespace

bool kiln_task_status(const kiln_object* task, uint32_t* status, kiln_error** error) {
    return guard(error, [&] { required(status, "status") = static_cast<uint32_t>(task_at(task).status()); });
}

bool kiln_task_wait(const kiln_object* task, double timeout, uint32_t* status, kiln_error** error) {
    return guard(error, [&] {
        const Task waited = task_at(task);
        waited.wait(Seconds(timeout));
        if (status != nullptr) *status = static_cast<uint32_t>(waited.status());
    });
}

bool kiln_task_result(const kiln_object* task, kiln_value* result, kiln_error** error) {
    return guard_value(result, error, [&] { return task_at(task).result(); });
}

kiln_object* kiln_context_new(kiln_runtime* runtime, kiln_error** error) {
    return guard(error,
                 [&] { return new_handle(SynchronizationContext(required(runtime, "runtime").runtime).object()); });
}

bool kiln_context_install(const kiln_object* context, kiln_error** error) {
    return guard(error, [&] { context_at(context).install(); });
}

bool kiln_context_uninstall(const kiln_object* context, kiln_error** error) {
    return guard(error, [&] { context_at(context).uninstall(); });
}

bool kiln_context_pump(const kiln_object* context, double budget, size_t* count, kiln_error** error) {
    if (count != nullptr) *count = 0;
    return guard(error, [&] {
        const size_t ran = context_at(context).pump(Seconds(budget));
        if (count != nullptr) *count = ran;
    });
}
