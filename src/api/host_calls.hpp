#pragma once

#include <kiln/detail/descriptions.hpp>
#include <optional>

#include "vm/calls/native.hpp"
#include "vm/calls/stub_builder.hpp"

// The CIL that calls a host function.

namespace kiln::api {

struct HostCall {
    /// What `this` of the calling method is to the call.
    enum class Receiver : uint8_t {
        nothing,
        origin,       ///< A bound object. It is kept alive, and the result may depend on it.
        constructed,  ///< A new bound object, which adopts the result.
    };

    const types::Signature& signature;
    uint32_t first_argument = 0;
    Receiver receiver = Receiver::nothing;
    /// A local that holds an address, which the function takes before the signature's parameters.
    std::optional<uint32_t> object = {};
    /// Without it, the function is on the stack.
    const detail::HostFunction* function = nullptr;
};

/// Passes the method's arguments from `first_argument` on, and pushes the result.
void emit_host_call(vm::StubBuilder& stub, const HostCall& call);

template <auto function>
void emit_native_call(vm::StubBuilder& stub, vm::Known result, std::initializer_list<vm::Known> parameters) {
    static const vm::Native native = vm::native<function>("", "");
    std::vector<vm::Type*> types;
    for (const vm::Known parameter : parameters) types.push_back(stub.loader().known(parameter));
    stub.call_native(native, *stub.loader().intern({stub.loader().known(result), types}));
}

}  // namespace kiln::api
