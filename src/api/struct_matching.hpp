#pragma once

#include <kiln/detail/values.hpp>
#include <string>

#include "types/loader.hpp"

namespace kiln::api {

/// Says where the fields of two structs first differ in kind or offset; empty if they do not. How the fields are nested
/// does not matter, and bytes whose meaning one side does not declare fit anything.
std::string first_difference(const detail::ValueType& native, types::Type* managed);

}  // namespace kiln::api
