#pragma once

#include "cil/decoder.hpp"
#include "types/method.hpp"

// Visibility and accessibility (ECMA-335 I.8.5.3), with `InternalsVisibleTo` and `IgnoresAccessChecksTo`. They are
// checked only in dynamic assemblies, which no compiler has checked.

namespace kiln::types {

/// Becomes the managed exception that it names.
class AccessError : public Error {
public:
    AccessError(std::string_view managed_type, const std::string& message) : Error(message), exception(managed_type) {}

    std::string_view exception;
};

/// Whether the code of the type `user` may name a type, and each type that it is made of.
bool can_access(Type* user, Type* type);
bool can_access(Type* user, Method* method);

/// Throws `AccessError` unless `caller` may use the operand of one of its instructions.
void check_access(Method* caller, const cil::Instruction& instruction);

}  // namespace kiln::types
