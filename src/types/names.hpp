#pragma once

#include <string>

#include "types/type.hpp"

namespace kiln::types {

/// As `Type.ToString` has it: "System.Collections.Generic.List`1[System.Int32]", "Outer+Inner", "T[]".
std::string full_name(Type* type);
/// The suffix of an array, pointer or byref type's name: "[,]", "*".
std::string element_suffix(const Type* type);
/// "Namespace.Type::Method[Argument]".
std::string qualified_name(Method* method);
/// "System.Void Namespace.Type::Method[Argument](System.Int32)".
std::string full_name(Method* method);
/// "Namespace.Type::field".
std::string full_name(Field* field);
/// "System.Void (System.Int32, System.String)".
std::string full_name(const Signature& signature);

}  // namespace kiln::types
