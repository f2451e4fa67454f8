#pragma once

#include "abi/signature.hpp"
#include "code/code_memory.hpp"

namespace kiln::ffi {

using CallerEntry = void (*)(void* function, void* result, void* const* arguments);
using Handler = void (*)(void* result, void* const* arguments, void* context);

/// Code for a `CallerEntry`. `signature` keeps to the limits in abi/signature.hpp.
code::OwnedBlock generate_caller(const abi::Signature& signature);

/// Code for a function of that signature, which calls `handler`.
code::OwnedBlock generate_callback(const abi::Signature& signature, Handler handler, void* context);

}  // namespace kiln::ffi
