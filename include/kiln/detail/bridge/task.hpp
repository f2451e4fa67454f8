#pragma once

// What <kiln/task.hpp> leaves to the library; see <kiln/detail/bridge.hpp>.

#include <kiln/detail/bridge/runtime.hpp>
#include <kiln/task.hpp>

namespace kiln::detail {

template <class T>
struct ByObject {
    static void write(Writer& writer, const T& handle) { writer.write(handle.object()); }
    static T read(Reader& reader) { return T(reader.read<Object>()); }
};

template <>
struct Bridge<Task> : ByObject<Task> {};
template <>
struct Bridge<SynchronizationContext> : ByObject<SynchronizationContext> {};

}  // namespace kiln::detail

#undef KILN_THROWER
#define KILN_THROWER throw_runtime_error

// clang-format off
namespace kiln {

KILN_ENTRY(task_of, Object, (const Object& task), Task(task).object())
KILN_GETTER(Task::Status, Task, status)
KILN_CONST(bool, Task, wait, (std::chrono::duration<double> timeout), (timeout))
KILN_GETTER(Value, Task, result)

KILN_ENTRY(new_context, Object, (Runtime& runtime), SynchronizationContext(runtime).object())
KILN_ENTRY(context_of, Object, (const Object& context), SynchronizationContext(context).object())
KILN_GETTER(void, SynchronizationContext, install)
KILN_GETTER(void, SynchronizationContext, uninstall)
KILN_CONST(size_t, SynchronizationContext, pump, (std::chrono::duration<double> budget), (budget))
KILN_GETTER(size_t, SynchronizationContext, pending)
// clang-format on

#ifdef KILN_SHARED

inline Task::Task(const Object& task) : task_(detail::remote::task_of(task)) {}
inline SynchronizationContext::SynchronizationContext(Runtime& runtime)
    : context_(detail::remote::new_context(runtime)) {}
inline SynchronizationContext::SynchronizationContext(Object context) : context_(detail::remote::context_of(context)) {}

#endif

}  // namespace kiln
