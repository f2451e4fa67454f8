#pragma once

#include <span>
#include <string_view>

#include "ir/ops.hpp"

// The spelling of each enumeration, by value, for the printer and the parser.

namespace kiln::ir {

inline constexpr std::string_view type_names[] = {"none", "i32", "i64", "f32", "f64", "v128", "v256"};
inline constexpr std::string_view access_names[] = {"i8",  "u8",  "i16", "u16",  "i32", "i64",
                                                    "ref", "f32", "f64", "v128", "v256"};
inline constexpr std::string_view lane_names[] = {"i8", "u8", "i16", "u16", "i32", "u32", "i64", "u64", "f32", "f64"};
inline constexpr std::string_view condition_names[] = {"eq", "ne", "lt", "le", "gt", "ge", "ult", "ule", "ugt", "uge"};
inline constexpr std::string_view trap_names[] = {"null_reference", "index_out_of_range", "overflow",  "divide_by_zero",
                                                  "arithmetic",     "array_mismatch",     "misaligned"};
inline constexpr std::string_view rounding_names[] = {"nearest_even", "down", "up", "toward_zero"};
inline constexpr std::string_view signedness_names[] = {"signed", "unsigned"};
inline constexpr std::string_view symbol_names[] = {"none", "type", "method", "object", "static_data", "function"};
inline constexpr std::string_view space_names[] = {"unknown", "field", "element", "statics", "invariant", "length"};
inline constexpr std::string_view region_kind_names[] = {"typed_catch", "filter", "cleanup"};

constexpr bool has_access(Op op) { return has_any(op, access_op); }

/// What `aux` is called in an instruction's suffix. Empty where it is a plain number.
constexpr std::span<const std::string_view> aux_names(Op op) {
    if (has_access(op)) return access_names;
    if (op == Op::compare) return condition_names;
    if (op == Op::trap_if) return trap_names;
    if (op == Op::round) return rounding_names;
    if (has_any(op, checked_op)) return signedness_names;
    return {};
}

}  // namespace kiln::ir
