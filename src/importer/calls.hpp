#pragma once

#include "importer/emitter.hpp"

// A call being imported. Arguments start with `this`; a result of kind `none` means void.

namespace kiln::importer {

struct Call {
    Method* method;
    std::span<Item> arguments;
    bool is_tail = false;  ///< the importer has checked that the caller's frame may be discarded
    Item result;
    bool is_readonly = false;  ///< has the `readonly.` prefix, before an array's `Address`

    Type* type_argument(size_t index = 0) const { return method->arguments()[index]; }
    /// The declared type of `arguments[index]`.
    Type* argument_type(size_t index) const {
        const types::Signature& signature = method->signature();
        if (!signature.has_this) return signature.parameters[index];
        return index == 0 ? method->this_type() : signature.parameters[index - 1];
    }
    Type* result_type() const { return method->signature().result; }
};

/// A non-virtual call: expanded as an intrinsic, inlined, or emitted as a call.
Item call_direct(Emitter& e, Call call);
/// As `callvirt`.
Item call_virtual(Emitter& e, Call call);
/// As `constrained. type callvirt`, where `this` is an address.
Item call_constrained(Emitter& e, Type* type, Call call);
/// Calls a `Callable` that is known only at run time.
Item call_indirect(Emitter& e, Value callable, const types::Signature& signature, std::span<Item> arguments,
                   bool is_tail = false);
Item call_unmanaged(Emitter& e, Value function, const types::Signature& signature, std::span<Item> arguments);
/// As `newobj`. The first argument is a placeholder for `this`.
Item construct(Emitter& e, Call call, const types::Signature* provisional = nullptr);

/// If a parameter's class is not loaded yet, and must not be until the method runs, returns the method's signature with
/// `Object` for such parameters. Otherwise null. `dotnet`'s JIT loads the class of the result; `holds_result` does not.
const types::Signature* provisional_signature(Emitter& e, Method* method, bool holds_result = false);
/// As `call` or `callvirt`, with a signature from `provisional_signature`.
Item call_provisionally(Emitter& e, const Call& call, const types::Signature& signature, bool is_virtual);

/// As `ldftn` and `ldvirtftn`.
Item function_pointer(Emitter& e, Method* method);
Item virtual_function_pointer(Emitter& e, Method* method, Item object);

/// Emits the IR for a method that has no usable CIL: an intrinsic, a native, an array or delegate method, or an
/// unboxing entry. For any other method, emits nothing and returns false.
bool expand(Emitter& e, Call& call);

// The managed calling convention.

/// Emits a plain call, without inlining or expansion.
Item emit_call(Emitter& e, Value callable, const types::Signature& signature, std::span<Item> arguments, bool is_tail);
/// Opens the entry block and returns the arguments. Sets `result_address` if the result does not fit in registers.
std::span<Item> receive_arguments(Emitter& e, Method* method, const types::Signature& signature, Value& result_address);
void emit_return(Emitter& e, Type* type, Item result, Value result_address);
/// Calls an `Implementation` that is a C function.
Item call_native_method(Emitter& e, const Implementation& implementation, Call& call);

}  // namespace kiln::importer
