#pragma once

#include "api/dynamic/handles.hpp"

// Calls whose arguments are dynamic values.

namespace kiln::api {

/// The overload that suits the arguments best. Throws if none does, or several do equally well.
vm::Method* choose_overload(vm::Thread& thread, const std::vector<vm::Method*>& overloads, Arguments arguments);

/// `target` is null for a static method or a constructor.
Value call_dynamically(vm::Thread& thread, vm::Method* method, vm::Object* target, Arguments arguments);

/// Throws unless `target` has the instance members of `owner`, or is null for a static member.
template <class Member>
void check_target(Member* member, vm::Object* target);

/// Throws for a type that `new` cannot make.
void check_creatable(vm::Type* type);

/// The row in the Param table of the parameter with this index; nil if it has none.
metadata::Token parameter_row(vm::Method* method, size_t index);
bool is_out_parameter(vm::Method* method, size_t index);
std::optional<Value> default_argument(vm::Method* method, size_t index);

/// Static methods that do what `method` does. Those for an instance method take its object first, and that for a
/// constructor returns the new object.
std::vector<vm::Method*> static_forms(vm::Runtime& runtime, vm::Method* method);

}  // namespace kiln::api
