#pragma once

// Calls between managed code and C. vm/marshal has the bodies.

#include "vm/runtime.hpp"

namespace kiln::vm {

class StubBuilder;

/// Binds a `DllImport` method to its function, and writes the CIL that calls it.
void generate_pinvoke(StubBuilder& il);

/// The C function that leads to an `UnmanagedCallersOnly` method. It lives as long as the runtime.
const void* native_entry(Runtime& runtime, Method* method);

/// What `call_with_structs` needs for a `calli` of this signature in `caller`.
const void* native_caller(Runtime& runtime, const types::Signature& signature, Method* caller);
void call_with_structs(Thread& thread, const void* caller, void* function, void* result, void* const* arguments);

/// The C function that leads to a delegate, for as long as the delegate lives; null for null.
void* function_pointer_for(Thread& thread, types::Delegate* delegate);

/// The delegate that `function` leads to, or else a foreign one.
types::Delegate* delegate_for(Thread& thread, Type* type, void* function);

/// A foreign delegate calls the C function in its `auxiliary_method`. CoreLib knows it by this invocation count.
inline constexpr intptr_t foreign_delegate_mark = -1;
inline bool is_foreign(const types::Delegate& delegate) { return delegate.invocation_count == foreign_delegate_mark; }
void generate_foreign_invoke(StubBuilder& il);

}  // namespace kiln::vm
