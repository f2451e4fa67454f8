#pragma once

#include "api/runtime_state.hpp"

namespace kiln::detail {

/// A method that has been checked against a C++ signature.
struct Binding {
    /// Chooses among `overloads`. `target` is empty for a static method.
    Binding(vm::Thread& thread, const std::vector<vm::Method*>& overloads, const FunctionType& native,
            Object target = {});

    std::shared_ptr<RuntimeState> state;
    const FunctionType& type;
    vm::Method* method;
    Object target;
    void* self = nullptr;  ///< The `this` argument.
    /// The runtime's identity, which enables the direct call path. It matches no runtime if `this` leaves no register
    /// for the last argument.
    uint64_t direct_identity = UINT64_MAX;
};

}  // namespace kiln::detail

namespace kiln::api {

/// Converts the arguments, calls the method and converts its result.
void call_bound(vm::Thread& thread, const detail::Binding& binding, const void* const* arguments, void* result);

}  // namespace kiln::api
