#pragma once

#include "vm/calls/invoke.hpp"
#include "vm/calls/scalar_call.hpp"

// `invoke` for a method that is called often. A stub loads the arguments, and the JIT compiles it like any method.

namespace kiln::vm {

/// The stub for `invoke_quickly`, which may call the override of a virtual method. Its CIL is written at the first
/// call.
Method* quick_caller(Runtime& runtime, Method* method, bool virtually = false);

/// `self` is the object, or the address of a struct; null for a static method. Each of `arguments` is the address of
/// a value, which stays unchanged. `result` points to space outside the heap.
[[gnu::always_inline]] inline void invoke_quickly(Thread& thread, Method* caller, void* self,
                                                  const void* const* arguments, void* result) {
    invoke_nested(thread, caller, {uint64_t(self), uint64_t(arguments), uint64_t(result)}, {});
    if (thread.pending != nullptr) [[unlikely]]
        throw PendingException();
}

}  // namespace kiln::vm
