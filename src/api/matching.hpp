#pragma once

#include <kiln/detail/values.hpp>
#include <string>

#include "types/loader.hpp"

// Matches C++ types to C# types, and resolves overloads.

namespace kiln::api {

enum class Direction : uint8_t { to_script, to_host };

/// The cost of a conversion: 0 for the natural counterpart, and more for a looser one. Costs add up over a signature.
using Cost = uint32_t;
inline constexpr Cost no_match = 1 << 16;

Cost cost_of(const detail::ValueType& native, types::Type* managed, Direction direction);

/// `direction` is that of the arguments.
Cost cost_of(const detail::FunctionType& native, const types::Signature& managed, Direction direction);

/// The overload that matches this signature at the lowest cost. Throws if there is none, or a tie.
types::Method* choose_overload(const std::vector<types::Method*>& overloads, const detail::FunctionType& native);

/// If a struct's layout causes the mismatch, explains how, in brackets after a space; else empty.
std::string explain_mismatch(const detail::ValueType& native, types::Type* managed);
std::string explain_mismatch(const detail::FunctionType& native, const types::Signature& managed);

/// In C++'s notation.
std::string describe(const detail::ValueType& type);
std::string describe(const detail::FunctionType& type);
std::string name_of(const detail::Identity& identity);

}  // namespace kiln::api
