#pragma once

#include "vm/runtime.hpp"

namespace kiln::vm {

class StubBuilder;

/// Binds a `DllImport` method to its function, and writes the CIL that calls it.
void generate_pinvoke(StubBuilder& il);

/// The C function that leads to an `UnmanagedCallersOnly` method. It lives as long as the runtime.
const void* native_entry(Runtime& runtime, Method* method);

/// What `call_with_structs` needs to call functions of this signature.
const void* native_caller(Runtime& runtime, const types::Signature& signature);
void call_with_structs(Thread& thread, const void* caller, void* function, void* result, void* const* arguments);

}  // namespace kiln::vm
