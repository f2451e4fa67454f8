#pragma once

#include <optional>
#include <string>

#include "debugger/values/value.hpp"

// What the C# compiler makes of lambdas, local functions, iterators and async methods. Nothing here runs managed code,
// unless it says so.

namespace kiln::debugger {

/// A closure, or a state machine.
bool is_generated(const Type* type);
/// The class that the programmer wrote, around any generated ones.
Type* written_class(Type* type);
/// "Game.Rules.Hit(int)", for its lambdas and its state machine too.
std::string written_name(Method* method);

/// Whether it is the `MoveNext` of an async method.
bool is_async_body(Method* method);

/// The task of an async method's state machine, which is `actual`. Null until the method first waits.
Object* task_of(Workspace& workspace, const Value& machine);
/// The same, but runs the builder's code to make the task now if it has none.
Object* make_task_of(Workspace& workspace, const Value& machine);
bool is_completed(Object* task);

/// The state machine of the async method that awaits a task, looking through `WhenAll` and the like. Null for none.
Value awaiter_of(Workspace& workspace, Object* task);
/// The CIL offset, in `MoveNext`, of the `await` at which a state machine waits.
std::optional<uint32_t> waiting_offset(Workspace& workspace, const Value& machine);

}  // namespace kiln::debugger
