#pragma once

#include "api/runtime_state.hpp"

// Converting values between types that matching.hpp has accepted. `in` and `out` are as `detail::Marshal` has them.

namespace kiln::api {

/// `to` may be on the heap, a static or on the stack.
void store_value(vm::Thread& thread, const detail::ValueType& native, const void* in, vm::Type* managed, void* to);

void load_value(vm::Thread& thread, vm::Type* managed, const void* from, const detail::ValueType& native, void* out);

}  // namespace kiln::api
