#pragma once

// Calls between managed code and C: P/Invoke, unmanaged `calli` and callbacks.

#include "vm/runtime.hpp"

namespace kiln::vm {

class StubBuilder;

/// Binds a `DllImport` method to its function, and writes the CIL that calls it.
void generate_pinvoke(StubBuilder& il);

/// The C entry point of an `UnmanagedCallersOnly` method. It lives as long as the runtime.
const void* native_entry(Runtime& runtime, Method* method);

/// What `call_with_structs` needs for a `calli` of this signature in `caller`.
const void* native_caller(Runtime& runtime, const types::Signature& signature, Method* caller);
void call_with_structs(Thread& thread, const void* caller, void* function, void* result, void* const* arguments);

/// The C entry point of a delegate, valid as long as the delegate lives; null for null.
void* function_pointer_for(Thread& thread, types::Delegate* delegate);

/// The delegate whose entry point is `function`, or else a new foreign delegate that calls it.
types::Delegate* delegate_for(Thread& thread, Type* type, void* function);

/// A foreign delegate wraps the C function in its `auxiliary_method`. CoreLib recognises one by this invocation count.
inline constexpr intptr_t foreign_delegate_mark = -1;
inline bool is_foreign(const types::Delegate& delegate) { return delegate.invocation_count == foreign_delegate_mark; }
void generate_foreign_invoke(StubBuilder& il);

}  // namespace kiln::vm
