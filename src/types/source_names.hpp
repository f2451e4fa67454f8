#pragma once

#include <string>

#include "types/type.hpp"

// Names as C# spells them, for listings and profiles. Whatever could disturb a terminal is escaped.

namespace kiln::types {

inline constexpr std::pair<std::string_view, Known> type_keywords[] = {
    {"bool", Known::boolean},    {"char", Known::char_},        {"sbyte", Known::i8},        {"byte", Known::u8},
    {"short", Known::i16},       {"ushort", Known::u16},        {"int", Known::i32},         {"uint", Known::u32},
    {"long", Known::i64},        {"ulong", Known::u64},         {"float", Known::f32},       {"double", Known::f64},
    {"nint", Known::native_int}, {"nuint", Known::native_uint}, {"decimal", Known::decimal}, {"string", Known::string},
    {"object", Known::object},   {"void", Known::void_},
};

/// "System.Collections.Generic.List<int>". Type arguments go without their namespaces.
std::string source_name(Type* type);
/// "System.Array.IndexOf<int>".
std::string source_name(Method* method);
std::string source_name(Field* field);

/// "(ref int, string)".
std::string source_parameters(Method* method);
/// "static int Program.Add(int left, int right)".
std::string source_signature(Method* method);

/// Text from an assembly, escaped as these names are.
std::string plain(std::string_view text);

}  // namespace kiln::types
