// IR for allocation, boxing, unboxing and casts.

#include "cil/decoder.hpp"
#include "importer/merge.hpp"
#include "importer/object_model.hpp"
#include "types/casting.hpp"

namespace kiln::importer {

using types::Object;

namespace {

Field* nullable_value(Type* nullable) { return nullable->instance_fields()[1]; }

Item make_box(Emitter& e, Type* type, const Item& value) {
    if (type->is_byref_like()) {
        e.throw_deferred(
            std::make_exception_ptr(cil::InvalidProgram(e.scope->il_offset, "a byref-like value is boxed")));
        return e.null();
    }
    Item object = allocate(e, type);
    e.write(type, {object.value, Object::data_offset, Space::field}, value);
    return object;
}

Item make_nullable_box(Emitter& e, Type* nullable, Value address) {
    Field* field = nullable_value(nullable);
    Merge result(e);
    e.divert(nullable_has_value(e, nullable, address), even, [&] {
        result.add(make_box(e, field->type(), e.read(field->type(), {address, field->offset()})));
    });
    return result.finish(e.null());
}

Item make_type_object(Emitter& e, Value type) {
    Type* runtime_type = e.known(Known::runtime_type);
    auto from_helper = [&] {
        return new_object_item(e.call_helper(Helper::runtime_type, {type}, ir::Type::i64), runtime_type);
    };
    if (Type* known = e.pointer_in<Type>(type, ir::Symbol::type)) {
        // Much of the code imported for the interpreter never runs, so there the object is created only at run time.
        return e.optimizing() ? e.object_constant(e.environment.runtime_type(known)) : from_helper();
    }
    Value auxiliary = e.load(Access::i64, type, offsetof(types::MethodTable, auxiliary), Space::invariant);
    Value cached = e.load(Access::ref, auxiliary, offsetof(types::AuxiliaryData, runtime_type));
    Merge result(e);
    e.divert(e.is_zero(cached), never, [&] { result.add(from_helper()); });
    return result.finish(new_object_item(cached, runtime_type));
}

/// The class that a successful cast to `type` proves.
Type* proven_class(Type* type) { return type->is_nullable() ? type->arguments()[0] : type; }

/// Folds a cast of a non-null object, if its statically known class decides the result.
std::optional<bool> decide_cast(Type* type, const Item& object) {
    if (object.type == nullptr) return std::nullopt;
    const types::Cast known = types::cast_of(proven_class(object.type), type);
    if (known == types::Cast::passes) return true;
    return known == types::Cast::fails && has_exact_type(object) ? std::optional(false) : std::nullopt;
}

/// The run-time test of a non-null object's class.
struct ClassTest {
    ClassTest(Emitter& e, Type* type, Item object) {
        object.non_null = true;
        Value actual = type_of_object(e, object);
        if (types::is_exact(type) || type->is_value_type()) {
            passes = e.compare(Condition::eq, actual, e.type_constant(type));
            return;
        }
        answer = e.emit(Op::lookup, ir::Type::i64, actual, e.type_constant(type));
        passes = e.compare(Condition::eq, answer, e.i64(static_cast<int64_t>(types::Cast::passes)));
    }

    Value passes;
    Value answer = ir::no_value;  ///< A `types::Cast`, if the type is an interface.
};

Value is_null(Emitter& e, Item& object) { return object.non_null ? e.i32(0) : e.is_zero(e.value(object)); }

void require_object(Emitter& e, const Item& item) {
    if (item.kind != Kind::object) e.invalid("an object was expected");
}

Place unbox_nullable(Emitter& e, Type* nullable, Item object) {
    Field* field = nullable_value(nullable);
    Value result = e.temporary(nullable);
    e.clear(nullable, {result});
    when(e, e.is_zero(is_null(e, object)), even, [&] {
        object.non_null = true;
        Value wrong = e.compare(Condition::ne, type_of_object(e, object), e.type_constant(field->type()));
        e.divert(wrong, never, [&] {
            e.throw_through(Helper::throw_invalid_cast, {e.value(object), e.type_constant(nullable)});
        });
        e.store(Access::u8, result, nullable->instance_fields()[0]->offset(), e.i32(1));
        e.write(field->type(), {result, field->offset()}, e.read(field->type(), unbox(e, field->type(), object)));
    });
    return {result};
}

}  // namespace

Item allocate(Emitter& e, Type* type) {
    const ObjectShape& shape = type->shape();
    Value constant = e.type_constant(type);
    if (type->has_finalizer()) {
        return new_object_item(e.call_helper(Helper::allocate_finalizable, {constant}, ir::Type::i64), type);
    }
    return new_object_item(e.emit(Op::allocate, ir::Type::i64, constant, ir::no_value, ir::no_value, shape.fixed_size),
                           type);
}

bool has_exact_type(const Item& object) {
    return object.type != nullptr && (object.exact || types::is_exact(object.type));
}

Value type_of_object(Emitter& e, Item& object) {
    if (object.exact && object.non_null) return e.type_constant(object.type->complete());
    return e.load(Access::i64, e.dereference(object).base, 0, Space::invariant);
}

Item realize_deferred(Emitter& e, const Item& item) {
    if (item.deferred == Deferred::box) {
        if (item.type->is_nullable()) return make_nullable_box(e, item.type, item.value);
        return make_box(e, item.type, boxed_value(e, item));
    }
    if (item.deferred == Deferred::type_object) return make_type_object(e, item.value);
    Value held = item.deferred == Deferred::type_handle
                     ? make_type_object(e, item.value).value
                     : e.call_helper(Helper::field_info, {item.value}, ir::Type::i64);
    return e.assemble(item.type, {&held, 1});
}

Item type_object(Emitter& e, Value type) {
    Item item = new_object_item(type, e.known(Known::runtime_type));
    item.deferred = Deferred::type_object;
    return item;
}

Item type_handle(Emitter& e, Type* type) {
    return {.kind = Kind::structure,
            .value = e.type_constant(type),
            .type = e.known(Known::runtime_type_handle),
            .deferred = Deferred::type_handle};
}

Type* type_denoted_by(Emitter& e, const Item& item) {
    if (item.deferred == Deferred::type_object || item.deferred == Deferred::type_handle) {
        return e.pointer_in<Type>(item.value, ir::Symbol::type);
    }
    if (item.kind != Kind::object || item.deferred != Deferred::no) return nullptr;
    auto* object = e.pointer_in<types::RuntimeType>(item.value, ir::Symbol::object);
    return object != nullptr && object->type->is(Known::runtime_type) ? Type::from_handle(object->handle) : nullptr;
}

Item box(Emitter& e, Type* type, Item value) {
    value = e.coerce(value, type);
    if (!type->is_value_type()) return value;
    e.own(value);
    Item item = new_object_item(value.value, type);
    item.non_null = !type->is_nullable();
    item.deferred = Deferred::box;
    return item;
}

Item boxed_value(Emitter& e, const Item& box) { return e.item_of(box.type, box.value); }

Value nullable_has_value(Emitter& e, Type* nullable, Value address) {
    return e.is_non_zero(e.load(Access::u8, address, nullable->instance_fields()[0]->offset()));
}

Place unbox(Emitter& e, Type* type, Item object) {
    require_object(e, object);
    if (!type->is_value_type()) e.invalid("only a value type can be unboxed");
    e.realize(object);
    if (type->is_nullable()) return unbox_nullable(e, type, object);
    Value expected = e.type_constant(type);
    when(e, e.compare(Condition::ne, type_of_object(e, object), expected), never, [&] {
        // An enum and its underlying type unbox as each other.
        if (type->is_struct()) return e.throw_through(Helper::throw_invalid_cast, {object.value, expected});
        e.call_helper(Helper::check_unbox, {object.value, expected});
    });
    return {object.value, Object::data_offset, Space::field};
}

Item unbox_any(Emitter& e, Type* type, Item object) {
    if (!type->is_value_type()) return cast(e, type, object);
    if (object.deferred == Deferred::box && types::can_unbox(object.type, type)) return e.item_of(type, object.value);
    return e.read(type, unbox(e, type, object));
}

Item is_instance(Emitter& e, Type* type, Item object) {
    require_object(e, object);
    type = proven_class(type);
    if (std::optional<bool> decided = decide_cast(type, object)) return *decided ? object : e.null();
    if (type->is_byref_like()) return e.null();
    Merge result(e);
    e.divert(is_null(e, object), seldom, [&] { result.add(e.null()); });
    const ClassTest test(e, type, object);
    e.divert(test.passes, even, [&] { result.add({Kind::object, object.value, type}); });
    if (type->is_interface() && e.live()) {
        e.divert(e.is_non_zero(test.answer), never, [&] {
            Value found = e.call_helper(Helper::claims, {object.value, e.type_constant(type)}, ir::Type::i32);
            e.divert(e.is_non_zero(found), even, [&] { result.add({Kind::object, object.value, type}); });
            result.add(e.null());
        });
    }
    return result.finish(e.null());
}

Item cast(Emitter& e, Type* type, Item object) {
    require_object(e, object);
    type = proven_class(type);
    if (decide_cast(type, object) == true) return object;
    e.realize(object);
    when(e, e.is_zero(is_null(e, object)), mostly, [&] {
        when(e, e.is_zero(ClassTest(e, type, object).passes), never, [&] {
            if (!type->is_interface())
                return e.throw_through(Helper::throw_invalid_cast, {object.value, e.type_constant(type)});
            e.call_helper(Helper::check_cast, {object.value, e.type_constant(type)});
        });
    });
    return {.kind = Kind::object, .value = object.value, .type = type, .non_null = object.non_null};
}

}  // namespace kiln::importer
