// Imports the call instructions: `call`, `callvirt`, `calli`, `newobj`, `jmp` and their relatives.

#include <algorithm>

#include "importer/method_importer.hpp"
#include "support/error.hpp"
#include "types/dispatch.hpp"
#include "types/names.hpp"

namespace kiln::importer {

namespace {

/// Whether a method is known not to let its `this` pointer escape.
bool only_borrows_this(Method* method) {
    Type* owner = method->owner();
    if (!owner->is_value_type() || !owner->assembly()->is_corelib()) return false;
    if (owner->is(Known::span) || owner->is(Known::read_only_span)) return true;
    Type* result = method->signature().result;
    return !result->is_byref() && !result->is_pointer() && !result->is_byref_like();
}

/// A `native int` may be stored where an object is expected, but not passed there.
void refuse_numbers_as_objects(const Emitter& e, types::TypeList parameters, std::span<const Item> arguments) {
    arguments = arguments.last(parameters.size());
    for (size_t i = 0; i < parameters.size(); ++i) {
        if (arguments[i].kind == Kind::native && parameters[i]->is_reference())
            e.invalid("a number is passed as an object");
    }
}

}  // namespace

bool MethodImporter::import_call_family(const cil::Instruction& instruction) {
    switch (instruction.general) {
    case cil::Op::call:
    case cil::Op::callvirt: import_call(instruction); break;
    case cil::Op::calli: import_calli(body_.signature(instruction.token())); break;
    case cil::Op::newobj: import_newobj(resolve_callee(instruction.token())); break;
    case cil::Op::jmp: import_jmp(resolve_callee(instruction.token())); break;
    case cil::Op::ldftn: {
        Method* method = resolve_static_virtual(resolve_callee(instruction.token()));
        push(function_pointer(e_, types::direct_target(method)));
        break;
    }
    case cil::Op::ldvirtftn: push(virtual_function_pointer(e_, resolve_callee(instruction.token()), pop())); break;
    default: return false;
    }
    return true;
}

Method* MethodImporter::resolve_callee(cil::Token token) {
    Method* method = body_.method(token);
    if (method->is_open())
        fail<types::TypeLoadError>("'{}' is used without generic arguments.", qualified_name(method));
    return method;
}

Method* MethodImporter::resolve_static_virtual(Method* method) {
    if (prefixes_.constrained == nullptr || !method->is_static()) return method;
    if (Method* target = types::resolve_constrained(prefixes_.constrained, method)) return target;
    if (types::find_implementation(prefixes_.constrained, method->definition()) != nullptr) {
        // An interface re-abstracted the method. Emit a lookup, which throws as it does for an instance method.
        e_.environment.add_dispatch_key(method);
        e_.emit(Op::lookup, ir::Type::i64, e_.type_constant(prefixes_.constrained), e_.method_constant(method));
        return method;
    }
    fail<types::TypeLoadError>("Virtual static method '{}' is not implemented on type '{}'.", types::full_name(method),
                               types::full_name(prefixes_.constrained));
}

std::span<Item> MethodImporter::pop_arguments(const types::Signature& signature) {
    if (signature.convention == types::Convention::vararg) e_.invalid("the vararg calling convention is not supported");
    std::span<Item> arguments =
        pop(signature.parameters.size() + (signature.has_this && !signature.explicit_this ? 1 : 0));
    settle();
    return arguments;
}

bool MethodImporter::may_tail_call(const types::Signature& signature) const {
    if (!prefixes_.is_tail || scope_.depth != 0 || flow_.is_in_try() || flow_.is_in_handler()) return false;
    if (scope_.method->is_synchronized()) return false;
    Type* own = body_.own_signature.result;
    return own == signature.result || (own->is_reference() && signature.result->is_reference());
}

void MethodImporter::import_call(const cil::Instruction& instruction) {
    Method* method = resolve_static_virtual(resolve_callee(instruction.token()));
    const bool is_virtual = instruction.general == cil::Op::callvirt;
    const bool is_plain = prefixes_.constrained == nullptr && !(is_virtual && method->owner()->is_value_type());
    const types::Signature* provisional = is_plain ? provisional_signature(e_, method, body_.is_generated()) : nullptr;
    const types::Signature& signature = provisional != nullptr ? *provisional : method->signature();
    Call call{method, pop_arguments(signature), may_tail_call(signature)};
    if (body_.is_emitted()) refuse_numbers_as_objects(e_, signature.parameters, call.arguments);
    if (provisional != nullptr) return push_result(call_provisionally(e_, call, signature, is_virtual));
    call.is_readonly = prefixes_.is_readonly;
    if (signature.has_this && call.arguments[0].variable != Item::no_variable) {
        Type* constrained = prefixes_.constrained;
        bool is_foreign =
            constrained != nullptr && constrained->is_value_type() && !constrained->assembly()->is_corelib();
        bool is_passing =
            constrained != nullptr ? !is_foreign && signature.result->is_void() : only_borrows_this(method);
        if (is_passing) variables_.note_passing_use(call.arguments[0]);
    }
    if (prefixes_.constrained != nullptr && signature.has_this) {
        return push_result(call_constrained(e_, prefixes_.constrained, call));
    }
    if (is_virtual) return push_result(call_virtual(e_, call));
    call.method = types::direct_target(method);
    push_result(call_direct(e_, call));
}

void MethodImporter::import_calli(const types::Signature& signature) {
    Item pointer = pop();
    Value function = e_.coerce(pointer, Kind::native);
    std::span<Item> arguments = pop_arguments(signature);
    if (signature.is_unmanaged()) return push_result(call_unmanaged(e_, function, signature, arguments));
    if (!pointer.non_null) e_.check(Op::check_address, function);
    push_result(call_indirect(e_, function, signature, arguments, may_tail_call(signature)));
}

void MethodImporter::import_newobj(Method* constructor) {
    const types::Signature* provisional = provisional_signature(e_, constructor);
    std::span<Item> given = pop((provisional != nullptr ? *provisional : constructor->signature()).parameters.size());
    settle();
    std::span<Item> arguments = e_.arena().array<Item>(given.size() + 1);
    std::copy(given.begin(), given.end(), arguments.begin() + 1);
    push_result(construct(e_, {constructor, arguments}, provisional));
}

void MethodImporter::import_jmp(Method* target) {
    const types::Signature& own = scope_.method->signature();
    if (!stack_.empty() || flow_.is_in_try() || &target->signature() != &own) e_.invalid("jmp is not allowed here");
    for (uint32_t i = 0; i < body_.argument_count; ++i) push(variables_.load(i));
    prefixes_.is_tail = true;
    finish_with(call_direct(e_, {target, pop_arguments(own), may_tail_call(own)}));
}

}  // namespace kiln::importer
