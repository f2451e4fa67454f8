#pragma once

#include "c_runtime/declarations.hpp"

// C's functions as `HostFunction`s.

namespace kiln::c {

/// The `data` of one or more functions. Making it cannot fail without releasing that.
using FunctionData = std::shared_ptr<void>;
FunctionData own_data(void* data, kiln_release release);

struct FunctionDeleter {
    void operator()(detail::HostFunction* function) const { function->destroy(function); }
};
using OwnedFunction = std::unique_ptr<detail::HostFunction, FunctionDeleter>;

/// `self` goes before the parameters, unless it is null.
OwnedFunction new_function(HostTypes& types, const HostType& result, const HostType* self,
                           const std::vector<const detail::ValueType*>& parameters, kiln_function function,
                           FunctionData data);

/// Throws unless the declaration has a result and parameters, and a name if `is_named`.
HostDeclaration parse_function(HostTypes& types, const char* text, bool is_named);

}  // namespace kiln::c
