// The calling conventions: lowers stack items to a call's scalar arguments and results, and back.

#include <algorithm>
#include <optional>

#include "abi/signature.hpp"
#include "importer/calls.hpp"
#include "importer/inlining/inliner.hpp"
#include "importer/tail_calls.hpp"

namespace kiln::importer {

namespace {

/// The type of each argument; null for `this`, which is any kind of address.
Type* parameter_type(const types::Signature& signature, size_t index) {
    size_t first = signature.has_this && !signature.explicit_this ? 1 : 0;
    return index < first ? nullptr : signature.parameters[index - first];
}

Value scalar_argument(Emitter& e, Item argument, Type* type) {
    return type != nullptr ? e.coerce(argument, type).value : e.coerce(argument, Kind::native);
}

void append_leaves(Emitter& e, const Item& item, ArenaVector<Value>& values) {
    for (ir::Leaf leaf : layout_of(item.type)->leaves) {
        values.push_back(e.arena(), e.load(leaf.access, item.value, leaf.offset, item.space));
    }
}

/// C does not promise to extend small results.
Item scalar_result(Emitter& e, Type* type, Value value) {
    return type->is_void() ? Item{} : e.item_of(type, e.narrow(value, access_of(type)));
}

ir::Type scalar_type(Type* type) { return type->is_void() ? ir::Type::none : ir::type_of(access_of(type)); }

Item call_scalar_function(Emitter& e, Op op, Value function, const types::Signature& signature,
                          std::span<Item> arguments) {
    ArenaVector<Value> operands;
    operands.push_back(e.arena(), function);
    for (size_t i = 0; i < arguments.size(); ++i) {
        Type* type = parameter_type(signature, i);
        if (type != nullptr && type->is_struct()) {
            append_leaves(e, e.coerce(arguments[i], type), operands);
        } else {
            operands.push_back(e.arena(), scalar_argument(e, arguments[i], type));
        }
    }
    Value results[ir::max_results] = {};
    std::optional<ShownCall> shown;
    if (op == Op::call_native) {
        e.note_call();
        shown.emplace(e);
    }
    e.call(op, lower(signature, e.arena()), operands.span(), results);
    if (signature.result->is_struct()) return e.assemble(signature.result, results);
    return scalar_result(e, signature.result, results[0]);
}

/// Whether a value is blittable, with marshalling on or off. Conservative: it may return false for one that is.
bool is_never_converted(Type* type) {
    if (type->is_reference() || type->is(Known::boolean) || type->is(Known::char_)) return false;
    if (!type->is_struct()) return true;
    return !type->value_layout().has_auto_layout && !type->is_corelib("System", "Decimal") &&
           std::ranges::all_of(type->instance_fields(), [](Field* field) { return is_never_converted(field->type()); });
}

/// Whether a value is passed to C as one scalar. A struct of a single scalar is, but Win64 passes one of a float as an
/// integer. False for anything that may need marshalling.
bool is_scalar_in_c(Type* type) {
    if (!type->is_struct()) return is_never_converted(type->is_byref() ? type->element() : type);
    const auto is_float = [](Field* field) { return field->type()->is(Known::f32) || field->type()->is(Known::f64); };
    if (host_abi == Abi::win64 && std::ranges::any_of(type->instance_fields(), is_float)) return false;
    const ir::Layout& layout = *layout_of(type);
    return layout.leaves.size() == 1 && travels_in_registers(layout) && type->instance_fields().size() == 1 &&
           !type->value_layout().has_padding && !type->value_layout().has_auto_layout &&
           !type->is_corelib("System.Runtime.Intrinsics", "Vector64`1") &&
           is_scalar_in_c(type->instance_fields()[0]->type());
}

void append_words(Emitter& e, Item argument, Type* type, ArenaVector<Value>& words) {
    if (type == nullptr || !type->is_struct()) {
        Value value = scalar_argument(e, argument, type);
        ir::Type bits = e.type_of(value) == ir::Type::f32 ? ir::Type::i32 : ir::Type::i64;
        return words.push_back(e.arena(), ir::is_float(e.type_of(value)) ? e.emit(Op::bitcast, bits, value) : value);
    }
    Value source = e.coerce(argument, type).value;
    if (type->size() % 8 != 0) {
        Value padded = e.temporary_bytes(8 * word_count(type));
        e.copy(padded, source, layout_of(type));
        source = padded;
    }
    for (uint32_t i = 0; i < word_count(type); ++i) {
        words.push_back(e.arena(), e.load(Access::i64, source, int64_t{8} * i));
    }
}

Item call_runtime_function(Emitter& e, const void* function, const types::Signature& signature,
                           std::span<Item> arguments) {
    ArenaVector<Value> words;
    for (size_t i = 0; i < arguments.size(); ++i) append_words(e, arguments[i], parameter_type(signature, i), words);
    Type* result = signature.result;
    if (result->is_struct()) {
        Value slot = e.temporary_bytes(8 * word_count(result));
        if (word_count(result) > 1) {
            words.push_back(e.arena(), slot);
            e.call_function(Op::call_runtime, function, words.span());
        } else {
            e.store(Access::i64, slot, 0, e.call_function(Op::call_runtime, function, words.span(), ir::Type::i64));
        }
        return {Kind::structure, slot, result};
    }
    ir::Type type = scalar_type(result);
    ir::Type bits = type == ir::Type::f32 ? ir::Type::i32 : type == ir::Type::f64 ? ir::Type::i64 : type;
    Value word = e.call_function(Op::call_runtime, function, words.span(), bits);
    return scalar_result(e, result, bits == type ? word : e.emit(Op::bitcast, type, word));
}

}  // namespace

Item emit_call(Emitter& e, Value callable, const types::Signature& signature, std::span<Item> arguments, bool is_tail) {
    is_tail = is_tail && e.live();
    ArenaVector<StructArgument> structs;
    ArenaVector<Value> operands;
    operands.reserve(e.arena(), static_cast<uint32_t>(arguments.size()) + 4);
    operands.push_back(e.arena(), callable);
    for (size_t i = 0; i < arguments.size(); ++i) {
        Type* type = parameter_type(signature, i);
        if (type == nullptr || !type->is_struct()) {
            operands.push_back(e.arena(), scalar_argument(e, arguments[i], type));
            continue;
        }
        Item argument = e.coerce(arguments[i], type);
        if (is_passed_by_address(type)) {
            is_tail ? structs.push_back(e.arena(), {operands.size(), argument}) : e.own(argument);
            operands.push_back(e.arena(), argument.value);
        } else {
            append_leaves(e, argument, operands);
        }
    }
    Type* result = signature.result;
    if (is_passed_by_address(result)) {
        operands.push_back(e.arena(),
                           is_tail ? e.load(Access::i64, e.caller_memory.result_holder) : e.temporary(result));
    }

    const ir::Signature* lowered = lower(signature, e.arena());
    if (is_tail) {
        emit_tail_call(e, *lowered, operands.span(), structs.span());
        return {};
    }
    Value results[ir::max_results] = {};
    e.note_call();
    auto* callee = e.pointer_in<types::Callable>(callable, ir::Symbol::method);
    const bool is_method = callee != nullptr && callee->callable_kind == types::CallableKind::method;
    const ShownCall shown(e, is_method ? static_cast<Method*>(callee) : nullptr);
    const Value call = e.call(Op::call, lowered, operands.span(), results);
    if (e.optimizing() && !e.scope->is_throwing) {
        const bool is_rare = is_cold(e) || e.is_unforeseen;
        if (e.request.is_quick && !is_rare) e.quick_calls += e.weight;
        // A loop may come to run far longer than its profile says.
        if (is_rare || (e.request.is_quick && e.scope->is_in_loop)) e.function[call].aux = 1;
    }
    if (is_passed_by_address(result)) return {Kind::structure, operands.back(), result};
    return result->is_void() ? Item{} : e.assemble(result, results);
}

std::span<Item> receive_arguments(Emitter& e, Method* method, const types::Signature& signature,
                                  Value& result_address) {
    e.function.signature = *lower(signature, e.arena());
    std::span<const ir::Type> types = e.function.signature.parameters;
    std::span<Value> scalars = e.arena().array<Value>(types.size());
    for (size_t i = 0; i < types.size(); ++i) {
        scalars[i] = e.append({.op = Op::param, .type = types[i], .imm = static_cast<int64_t>(i)});
    }
    std::span<Item> arguments = e.arena().array<Item>(signature.parameters.size() + (signature.has_this ? 1 : 0));
    for (size_t i = 0; i < arguments.size(); ++i) {
        Type* type = signature.has_this && i == 0 ? method->this_type() : parameter_type(signature, i);
        bool by_address = is_passed_by_address(type);
        arguments[i] = by_address ? Item{Kind::structure, scalars[0], type} : e.assemble(type, scalars);
        scalars = scalars.subspan(by_address ? 1 : layout_of(type)->leaves.size());
    }
    result_address = scalars.empty() ? ir::no_value : scalars[0];
    return arguments;
}

void emit_return(Emitter& e, Type* type, Item result, Value result_address) {
    if (!e.live()) return;
    ArenaVector<Value> results;
    if (!type->is_void()) result = e.coerce(result, type);
    if (is_passed_by_address(type)) {
        e.append({.op = Op::copy,
                  .no_barrier = true,
                  .operands = {result_address, result.value},
                  .imm = reinterpret_cast<int64_t>(layout_of(type))});
    } else if (type->is_struct()) {
        append_leaves(e, result, results);
    } else if (!type->is_void()) {
        results.push_back(e.arena(), result.value);
    }
    e.ret(results.span());
    e.suspend();
}

Item call_native_method(Emitter& e, const Implementation& implementation, Call& call) {
    const types::Signature& signature = call.method->signature();
    if (implementation.kind == Implementation::Kind::runtime) {
        return call_runtime_function(e, implementation.source, signature, call.arguments);
    }
    Op op = implementation.kind == Implementation::Kind::leaf ? Op::call_leaf : Op::call_pure;
    return call_scalar_function(e, op, e.address(implementation.source, ir::Symbol::function), signature,
                                call.arguments);
}

Item call_unmanaged(Emitter& e, Value function, const types::Signature& signature, std::span<Item> arguments) {
    e.check(Op::check_address, function);
    Type* result = signature.result;
    if (is_scalar_in_c(result) &&
        std::all_of(signature.parameters.begin(), signature.parameters.end(), is_scalar_in_c)) {
        // Marshalling rejects even some blittable structs and byrefs, so check them. Generated stubs were checked
        // already.
        auto may_be_refused = [](Type* type) { return type->is_struct() || type->is_byref(); };
        if (e.scope->method->has_body() &&
            (may_be_refused(result) || std::ranges::any_of(signature.parameters, may_be_refused))) {
            e.environment.native_caller(signature, e.scope->method);
        }
        Op op = signature.suppress_gc_transition ? Op::call_leaf : Op::call_native;
        const Item returned = call_scalar_function(e, op, function, signature, arguments);
        // The collector does not scan the callee's frames, so this frame must pin what a byref points into.
        for (size_t i = 0; op == Op::call_native && i < arguments.size(); ++i) {
            const Type* type = parameter_type(signature, i);
            if (type != nullptr && type->is_byref()) e.emit(Op::keep_alive, ir::Type::none, e.value(arguments[i]));
        }
        return returned;
    }
    Value addresses = e.temporary_bytes(8 * static_cast<uint32_t>(arguments.size() + 1));
    for (size_t i = 0; i < arguments.size(); ++i) {
        Type* type = parameter_type(signature, i);
        if (type == nullptr) type = e.known(Known::native_int);
        Value copy = e.temporary(type);
        e.write(type, {copy}, arguments[i]);
        e.store(Access::i64, addresses, static_cast<int64_t>(8 * i), copy);
    }
    Value returned = result->is_void() ? e.i64(0) : e.temporary(result);
    Value caller = e.address(e.environment.native_caller(signature, e.scope->method), ir::Symbol::none);
    e.call_helper(Helper::call_with_structs, {caller, function, returned, addresses});
    return result->is_void() ? Item{} : e.read(result, {returned});
}

}  // namespace kiln::importer
