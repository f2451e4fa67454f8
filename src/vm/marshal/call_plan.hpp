#pragma once

#include <vector>

#include "vm/marshal/conversion.hpp"

namespace kiln::vm::marshal {

struct Parameter {
    const Conversion* conversion;
    bool is_byref = false;
    bool by_address = false;  ///< native code sees a pointer to the converted value
    bool is_in = true;
    bool is_out = false;
    uint32_t offset = 0;  ///< of room for the native value, within `CallPlan::scratch_size`

    /// Whether both sides can use the same bytes.
    bool is_direct() const { return conversion->is_copy() && by_address == is_byref; }
};

/// What happens to each value of a call, in either direction. Lives as long as the loader.
struct CallPlan {
    std::span<const Parameter> parameters;
    Parameter result;
    uint32_t scratch_size = 0;
    bool sets_last_error = false;
    /// `PreserveSig = false`: the function returns an HRESULT, and the result through a last parameter.
    bool returns_status = false;

    abi::Signature native_signature() const;

    /// How many elements an array from native code has; `arguments` are the addresses of the managed ones.
    size_t array_length(const Conversion& array, void* const* arguments) const;
};

// These throw `Unmarshallable`.
const CallPlan& plan_import(Method* import);
const CallPlan& plan_delegate(Type* delegate);
const CallPlan& plan_indirect(const types::Signature& signature);
const CallPlan& plan_unconverted(const types::Signature& signature);

/// Whether the assembly has `DisableRuntimeMarshalling`.
bool marshalling_is_off(const types::Assembly& assembly);

}  // namespace kiln::vm::marshal
