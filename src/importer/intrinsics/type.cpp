// Intrinsics that fold queries about types. Generics are specialised, so the types are often known during import.

#include "importer/intrinsics/intrinsics.hpp"
#include "importer/object_model.hpp"
#include "types/casting.hpp"

namespace kiln::importer {

namespace {

/// The `Type*` behind a `System.Type`, as an IR value, if it is available without loading it from the object.
Value type_value(Emitter& e, const Item& item) {
    if (item.deferred == Deferred::type_object) return item.value;
    Type* type = type_denoted_by(e, item);
    return type != nullptr ? e.type_constant(type) : ir::no_value;
}

template <Condition condition>
bool compare_types(Emitter& e, Call& call) {
    Value a = type_value(e, call.arguments[0]);
    Value b = type_value(e, call.arguments[1]);
    return a != ir::no_value && b != ir::no_value && give(call, e.boolean(e.compare(condition, a, b)));
}

/// For a method whose first argument is a known, closed type.
template <Item (*answer)(Emitter&, Type*)>
bool about_type(Emitter& e, Call& call) {
    Type* type = type_denoted_by(e, call.arguments[0]);
    if (type == nullptr || type->is_open() || type->is_void()) return false;
    Item result = answer(e, type);
    return result.kind != Kind::none && give(call, result);
}

template <auto test>
Item type_test(Emitter& e, Type* type) {
    return e.boolean_constant((type->*test)());
}

Item same_type(Emitter& e, Type* type) { return type_object(e, e.type_constant(type)); }
Item enum_underlying_type(Emitter& e, Type* type) { return type->is_enum() ? same_type(e, type->element()) : Item{}; }
Item generic_definition(Emitter& e, Type* type) {
    return type->is_generic() ? same_type(e, type->definition()) : Item{};
}
Item raw_handle(Emitter& e, Type* type) { return native_item(e.type_handle(type)); }

bool type_from_handle(Emitter& e, Call& call) {
    return call.arguments[0].deferred == Deferred::type_handle && give(call, type_object(e, call.arguments[0].value));
}

template <size_t from_index>
bool is_assignable(Emitter& e, Call& call) {
    Type* from = type_denoted_by(e, call.arguments[from_index]);
    Type* to = type_denoted_by(e, call.arguments[1 - from_index]);
    if (from == nullptr || to == nullptr || from->is_open() || to->is_open()) return false;
    if (from->is_type_desc() || to->is_type_desc()) return false;
    return give(call, e.boolean_constant(types::can_cast(from, to)));
}

constexpr Intrinsic type_methods[] = {
    {"GetTypeFromHandle", type_from_handle},
    {"op_Equality", compare_types<Condition::eq>},
    {"op_Inequality", compare_types<Condition::ne>},
    {"get_IsValueType", about_type<type_test<&Type::is_value_type>>},
    {"get_IsEnum", about_type<type_test<&Type::is_enum>>},
    {"get_IsPrimitive", about_type<type_test<&Type::is_primitive>>},
    {"get_IsByRefLike", about_type<type_test<&Type::is_byref_like>>},
    {"get_IsGenericType", about_type<type_test<&Type::is_generic>>},
    {"get_TypeHandle", about_type<type_handle>},
    {"GetEnumUnderlyingType", about_type<enum_underlying_type>},
    {"GetGenericTypeDefinition", about_type<generic_definition>},
    {"IsAssignableFrom", is_assignable<1>},
    {"IsAssignableTo", is_assignable<0>},
};

constexpr Intrinsic runtime_type_methods[] = {
    {"get_IsActualEnum", about_type<type_test<&Type::is_enum>>},
    {"get_TypeHandle", about_type<type_handle>},
};

constexpr Intrinsic type_handle_methods[] = {{"ToIntPtr", about_type<raw_handle>}};

constexpr Intrinsic object_methods[] = {
    {".ctor", [](Emitter& /*e*/, Call& /*call*/) { return true; }},
    {"GetType",
     [](Emitter& e, Call& call) { return give(call, type_object(e, type_of_object(e, call.arguments[0]))); }},
};

bool has_flag(Emitter& e, Call& call) {
    const Item& value = call.arguments[0];
    const Item& flag = call.arguments[1];
    if (value.deferred != Deferred::box || flag.deferred != Deferred::box) return false;
    if (value.type != flag.type || !value.type->is_enum()) return false;
    return give(call, e.boolean(e.compare(Condition::eq, e.binary(Op::bit_and, value.value, flag.value), flag.value)));
}

constexpr Intrinsic enum_methods[] = {{"HasFlag", has_flag}};

bool enum_equals(Emitter& e, Call& call) {
    Type* type = call.type_argument();
    if (!type->is_enum()) return false;
    Value a = e.coerce(call.arguments[0], type).value;
    return give(call, e.boolean(e.compare(Condition::eq, a, e.coerce(call.arguments[1], type).value)));
}

bool enum_compare(Emitter& e, Call& call) {
    if (!call.type_argument()->is_enum()) return false;
    Type* underlying = call.type_argument()->element();
    Value first = e.temporary(underlying);
    e.write(underlying, {first}, call.arguments[0]);
    call.arguments[0] = address_item(first);
    return give(call, call_direct(e, {underlying->find_method("CompareTo", {&underlying, 1}), call.arguments}));
}

bool is_known_constant(Emitter& e, Call& call) {
    const Item& item = call.arguments[0];
    return give(call, e.boolean_constant(item.deferred != Deferred::box && e.function.is_constant(item.value)));
}

constexpr Intrinsic runtime_helpers_methods[] = {
    {"GetMethodTable",
     [](Emitter& e, Call& call) {
         return give(call, {.kind = Kind::native, .value = type_of_object(e, call.arguments[0]), .non_null = true});
     }},
    {"IsReferenceOrContainsReferences",
     [](Emitter& e, Call& call) {
         return give(call, e.boolean_constant(call.type_argument()->contains_references()));
     }},
    {"IsBitwiseEquatable",
     [](Emitter& e, Call& call) {
         return give(call, e.boolean_constant(types::is_bitwise_equatable(call.type_argument())));
     }},
    {"IsKnownConstant", is_known_constant},
    {"EnumEquals", enum_equals},
    {"EnumCompareTo", enum_compare},
};

/// `new T()`, where no constructor runs whose exception would need wrapping.
bool create_instance(Emitter& e, Call& call) {
    if (!call.method->is_generic()) return false;
    Type* type = call.type_argument();
    if (!type->is_value_type() || type->default_constructor() != nullptr) return false;
    Value slot = e.temporary(type);
    e.clear(type, {slot});
    return give(call, e.read(type, {slot}));
}

constexpr Intrinsic activator_methods[] = {{"CreateInstance", create_instance}};

constexpr IntrinsicType table[] = {
    {"System", "Type", type_methods},
    {"System", "RuntimeType", runtime_type_methods},
    {"System", "RuntimeTypeHandle", type_handle_methods},
    {"System", "Object", object_methods},
    {"System", "Enum", enum_methods},
    {"System", "Activator", activator_methods},
    {"System.Runtime.CompilerServices", "RuntimeHelpers", runtime_helpers_methods},
};

}  // namespace

std::span<const IntrinsicType> type_intrinsics() { return table; }

}  // namespace kiln::importer
