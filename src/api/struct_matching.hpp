#pragma once

#include <kiln/detail/values.hpp>
#include <string>

#include "types/loader.hpp"

namespace kiln::api {

/// Describes where the fields of two structs first differ in kind or offset; empty if they do not. Nesting is ignored,
/// and bytes that one side leaves undeclared match anything.
std::string first_difference(const detail::ValueType& native, types::Type* managed);

}  // namespace kiln::api
