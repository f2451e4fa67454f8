#pragma once

#include "ffi/stubs.hpp"
#include "vm/interop/call_plan.hpp"

namespace kiln::vm::marshal {

/// A plan, and the code that makes its native call.
struct Target {
    const CallPlan* plan;
    code::OwnedBlock code;
    bool converts;
    /// For a `calli` that may have to keep `SafeHandle`s open: a method that takes the arguments and then the function.
    Method* leasing_stub = nullptr;

    ffi::CallerEntry caller() const { return reinterpret_cast<ffi::CallerEntry>(code.entry()); }
};

/// Whether native code can be given a pointer into the object itself.
bool is_pinned(const Parameter& parameter);

/// Converts the arguments, calls `function`, and converts what comes back. `arguments` has the address of each;
/// `leases` receives the list of the `SafeHandle`s that the caller must release.
void call_converting(Thread& thread, const Target* target, void* function, void* const* arguments, void* result,
                     Object** leases);

}  // namespace kiln::vm::marshal
