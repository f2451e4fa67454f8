#pragma once

#include <kiln/error.h>

#include <cstdint>
#include <kiln/runtime.hpp>

namespace kiln::api {

/// `detail::call_in_registers`, which stores an error instead of throwing. A wrapper's own frame would add a third to
/// the cost of the call.
detail::Registers guarded_call_in_registers(uint64_t, uint64_t, uint64_t, uint64_t, const detail::Binding* binding,
                                            double, double, double, double, kiln_error** error) noexcept;

}  // namespace kiln::api
