#pragma once

#include <optional>

#include "vm/interop/conversion.hpp"

namespace kiln::vm::marshal {

struct Parameter {
    const Conversion* conversion;
    bool is_byref = false;  ///< native code sees a pointer to the converted value
    bool is_in = true;
    bool is_out = false;
    uint32_t offset = 0;  ///< of room for the native value, within `CallPlan::scratch_size`

    /// Whether both sides can use the same bytes.
    bool is_direct() const { return conversion->is_copy(); }
    bool is_custom() const { return conversion->kind == Conversion::Kind::custom; }
};

/// The marshalling plan of a call, in either direction: the conversion of each value. Lives as long as the loader.
struct CallPlan {
    std::span<const Parameter> parameters;
    Parameter result;
    uint32_t scratch_size = 0;
    bool sets_last_error = false;
    /// `PreserveSig = false`: the function returns an HRESULT, and the result through a last parameter.
    bool returns_status = false;
    bool copies_back = false;  ///< a converted parameter `is_out`
    bool has_custom = false;

    abi::Signature native_signature() const;

    /// The length of an array that comes from native code; `arguments` are the addresses of the managed arguments.
    /// Empty if the length parameter is negative or too large, and 0 for any other conversion.
    std::optional<size_t> array_length(const Conversion& array, void* const* arguments) const;

    /// Throws `Unmarshallable` unless `array_length` can read the parameter that the conversion names, if any.
    void check_length_parameter(const Conversion& array) const;
};

// These throw `Unmarshallable`, or the loader's errors where .NET does.
const CallPlan& plan_import(Method* import);
const CallPlan& plan_delegate(Type* delegate);
const CallPlan& plan_indirect(const types::Signature& signature);
const CallPlan& plan_unconverted(const types::Signature& signature, Method* method = nullptr);

/// Whether an import with these flags passes text as UTF-16 by default.
bool is_wide_import(uint32_t flags);

/// Whether the assembly has `DisableRuntimeMarshalling`.
bool marshalling_is_off(const types::Assembly& assembly);

}  // namespace kiln::vm::marshal
