#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "debugger/values/value.hpp"

// Conversions, members and calls, as C# chooses them but by the values' actual types. Access is never checked.

namespace kiln::debugger {

/// An implicit conversion, or a cast. The result has exactly that type.
Value convert(Workspace& workspace, const Value& value, Type* type, bool is_cast = false);

/// The methods of that name in a class, its bases and then its interfaces.
std::vector<Method*> methods_named(Type* type, std::string_view name);

/// Calls the overload that suits the arguments best; none if none does. An extension method's receiver is its first
/// argument.
std::optional<Value> call_best(Workspace& workspace, std::span<Method* const> overloads, const Value& self,
                               std::span<const Value> arguments, types::TypeList type_arguments = {});

/// The field that a name stands for: one of that name, or the storage of an automatic property or of a primary
/// constructor's parameter. Null if there is none.
Field* storage_named(Type* type, std::string_view name);

/// Reads a field or a property of `owner`, which is `actual`; or a static one of `type`, if `owner` has no type.
std::optional<Value> read_member(Workspace& workspace, Type* type, const Value& owner, std::string_view name);
/// False if there is no such member.
bool write_member(Workspace& workspace, Type* type, const Value& owner, std::string_view name, const Value& value);

/// The instantiation of one of CoreLib's generic interfaces that a type implements, or null.
Type* collection_interface(Type* type, std::string_view name);

/// The fixed argument of an attribute that has a single string, or none.
std::optional<std::string> attribute_text(Type* type, std::string_view name_space, std::string_view name);

}  // namespace kiln::debugger
