#pragma once

#include <kiln/detail/closures.hpp>

#include "vm/calls/native.hpp"

// Calls from C# into the host.

namespace kiln::api {

using HostFunctionPointer = std::shared_ptr<detail::HostFunction>;

/// Clears `function`, which may be null, and owns it even if this throws.
inline HostFunctionPointer take_function(detail::HostFunction*& function) {
    detail::HostFunction* taken = std::exchange(function, nullptr);
    return taken != nullptr ? HostFunctionPointer(taken, taken->destroy) : nullptr;
}

/// The natives that implement every `[DllImport("host")]` method.
std::span<const vm::Native* const> host_import_natives();

/// `name` may start with the class of the import, with or without its namespace.
void bind_host_function(vm::Runtime& runtime, std::string_view name, HostFunctionPointer function);

/// A delegate that keeps the function alive; null for none.
vm::Object* new_delegate(vm::Thread& thread, vm::Type* type, HostFunctionPointer function);

/// Throws in C# what `detail::store_failure` stored.
void raise_failure(vm::Thread& thread, void* failure);

}  // namespace kiln::api
