#pragma once

#include "importer/emitter.hpp"

// Every way to call. Arguments start with `this`; a result of kind `none` stands for void.

namespace kiln::importer {

struct Call {
    Method* method;
    std::span<Item> arguments;
    bool is_tail = false;  ///< the caller has checked that its frame may go
    Item result;
    bool is_readonly = false;  ///< the prefix, before an array's `Address`

    Type* type_argument(size_t index = 0) const { return method->arguments()[index]; }
    /// Of `arguments[index]`.
    Type* argument_type(size_t index) const {
        const types::Signature& signature = method->signature();
        if (!signature.has_this) return signature.parameters[index];
        return index == 0 ? method->this_type() : signature.parameters[index - 1];
    }
    Type* result_type() const { return method->signature().result; }
};

/// Expands, inlines or calls.
Item call_direct(Emitter& e, Call call);
/// As `callvirt`.
Item call_virtual(Emitter& e, Call call);
/// As `constrained. type callvirt`, where `this` is an address.
Item call_constrained(Emitter& e, Type* type, Call call);
/// Calls a `Callable` that is known only at run time.
Item call_indirect(Emitter& e, Value callable, const types::Signature& signature, std::span<Item> arguments,
                   bool is_tail = false);
Item call_unmanaged(Emitter& e, Value function, const types::Signature& signature, std::span<Item> arguments);
/// As `newobj`. The first argument is a spare for `this`.
Item construct(Emitter& e, Call call, const types::Signature* provisional = nullptr);

/// For a method with a parameter whose class is not loaded yet, and is not to be until the method runs: its signature
/// with `Object` in such places. Else null.
const types::Signature* provisional_signature(Emitter& e, Method* method);
/// As `call` or `callvirt`, with that signature.
Item call_provisionally(Emitter& e, const Call& call, const types::Signature& signature, bool is_virtual);

/// As `ldftn` and `ldvirtftn`.
Item function_pointer(Emitter& e, Method* method);
Item virtual_function_pointer(Emitter& e, Method* method, Item object);

/// Emits what a method without usable CIL does: an intrinsic, a native, an array's or a delegate's method, an unboxing
/// entry. False, having emitted nothing, for any other.
bool expand(Emitter& e, Call& call);

// The managed convention.

/// Calls with no attempt to do better.
Item emit_call(Emitter& e, Value callable, const types::Signature& signature, std::span<Item> arguments, bool is_tail);
/// Opens the entry block. Gives the arguments, and the address for a result that does not fit registers.
std::span<Item> receive_arguments(Emitter& e, Method* method, Value& result_address);
void emit_return(Emitter& e, Type* type, Item result, Value result_address);
/// Calls an `Implementation` that is a C function.
Item call_native_method(Emitter& e, const Implementation& implementation, Call& call);

}  // namespace kiln::importer
