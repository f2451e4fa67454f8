#pragma once

#include "vm/calls/host_members.hpp"
#include "vm/calls/native.hpp"

namespace kiln::api {

/// The natives that implement every method of a bound type.
std::span<const vm::Native* const> bound_member_natives();

}  // namespace kiln::api
