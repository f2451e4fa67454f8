// IR for array and field accesses, with their bounds, covariance and class initialisation checks.

#include <bit>

#include "importer/calls.hpp"
#include "importer/merge.hpp"
#include "importer/object_model.hpp"
#include "ir/execution.hpp"
#include "support/object_shape.hpp"
#include "types/casting.hpp"
#include "types/corelib_names.hpp"
#include "types/held_types.hpp"

namespace kiln::importer {

using types::Array;
using types::Object;

namespace {

Value scale(Emitter& e, Value index, uint32_t size) {
    if (e.type_of(index) == ir::Type::i32) index = e.emit(Op::zext32, ir::Type::i64, index);
    const int twos = std::countr_zero(size);
    const uint32_t odd = size >> twos;
    // Such a factor takes one cycle, and the shift becomes part of the address. Other products take three.
    const bool is_quick = e.optimizing() && (odd == 3 || odd == 5 || odd == 9) && twos <= 3;
    if (odd != 1 && !is_quick) return e.binary(Op::mul, index, e.i64(size));
    if (odd != 1) index = e.binary(Op::mul, index, e.i64(odd));
    return twos == 0 ? index : e.binary(Op::shl, index, e.i32(twos));
}

/// The element of a multidimensional array, which stores its lengths, then its lower bounds, before its elements.
Place place_among_bounds(Emitter& e, Type* element, Value array, std::span<Item> indices) {
    auto rank = static_cast<int64_t>(indices.size());
    // A rank-1 array may really be a `T[]`, so these loads must not be hoisted above the test for that.
    Space lengths = rank == 1 ? Space::unknown : Space::length;
    Space lower_bounds = rank == 1 ? Space::unknown : Space::invariant;
    Value position = e.i32(0);
    for (int64_t i = 0; i < rank; ++i) {
        Value length = e.load(Access::i32, array, Array::elements_offset + 4 * i, lengths);
        Value lowest = e.load(Access::i32, array, Array::elements_offset + 4 * (rank + i), lower_bounds);
        Value index = e.binary(Op::sub, e.coerce(indices[i], Kind::i32), lowest);
        e.check(Op::check_bounds, index, length);
        position = e.binary(Op::add, e.binary(Op::mul, position, length), index);
    }
    Value distance = scale(e, position, element->size());
    return {e.binary(Op::add, array, distance), Array::elements_offset + 8 * rank, Space::element};
}

Value thread_statics(Emitter& e, Type* type) {
    uint32_t index = e.environment.thread_statics_index(type);
    Value thread = e.function.thread();
    Value count = e.load(Access::i32, thread, offsetof(ir::ThreadState, static_block_count));
    Merge result(e);
    when(e, e.compare(Condition::ugt, count, e.i32(static_cast<int32_t>(index))), 1 - never, [&] {
        Value blocks = e.load(Access::i64, thread, offsetof(ir::ThreadState, static_blocks));
        Value block = e.load(Access::i64, blocks, int64_t{8} * index);
        e.divert(e.is_non_zero(block), 1 - never, [&] { result.add(native_item(block)); });
    });
    return result.finish(native_item(e.call_helper(Helper::thread_statics, {e.type_constant(type)}, ir::Type::i64)))
        .value;
}

Item read_constant_reference(Emitter& e, const std::byte* at) {
    auto* object = load_unaligned<Object*>(at);
    e.environment.pin(object);
    return e.object_constant(object);
}

Value read_constant(Emitter& e, Access access, const std::byte* at) {
    ir::Type type = ir::type_of(access);
    if (ir::is_vector(type)) return e.function.vector_constant(type, at);
    if (access == Access::ref) return read_constant_reference(e, at).value;
    int64_t bits = 0;
    std::memcpy(&bits, at, ir::size_of(access));
    return type == ir::Type::i32 ? e.narrow(e.integer(type, bits), access) : e.function.constant(type, bits);
}

/// Constant-folds a `static readonly` field whose class constructor has finished.
Item fold_static(Emitter& e, Type* type, const std::byte* at) {
    if (type->is_reference()) return read_constant_reference(e, at);
    ArenaVector<Value> leaves;
    for (ir::Leaf leaf : layout_of(type)->leaves) {
        leaves.push_back(e.arena(), read_constant(e, leaf.access, at + leaf.offset));
    }
    return e.assemble(type, leaves.span());
}

bool is_settled(Emitter& e, Field* field) {
    Type* owner = field->owner();
    return field->is_init_only() && !field->is_added() && !field->is_thread_static() && !field->has_rva() &&
           owner->class_constructor() != nullptr && e.environment.pending_initialization(owner) == nullptr;
}

/// Whether CoreLib uses this type's fields to alias the contents of strings, arrays and boxes.
bool overlays_other_objects(Type* type) {
    return type->is(Known::string) || matches(type, types::CoreType::raw_data) ||
           matches(type, types::CoreType::raw_array_data);
}

Place added_field_place(Emitter& e, Field* field, const Item& object) {
    const std::span<Item> arguments = e.arena().copy<Item>({&object, 1});
    return {call_direct(e, {e.environment.added_field_accessor(field), arguments}).value};
}

}  // namespace

Item allocate_vector(Emitter& e, Type* element, Item length) {
    if (!length.is_integer()) e.invalid("an array's length must be an integer");
    Type* type = e.loader.vector_of(element)->complete();
    Value array = e.emit(Op::allocate_array, ir::Type::i64, e.type_constant(type), e.widen(length.value), ir::no_value,
                         element->size());
    return new_object_item(array, type);
}

Value length_of(Emitter& e, Item& array) {
    if (array.kind != Kind::object) e.invalid("an array was expected");
    Value base = e.dereference(array).base;
    if (auto* known = e.pointer_in<Array>(base, ir::Symbol::object)) return e.i32(static_cast<int32_t>(known->length));
    return e.load(Access::i32, base, Array::length_offset, Space::length);
}

Value checked_distance(Emitter& e, Item index, Value length, uint32_t element_size) {
    if (!index.is_integer()) e.invalid("an index must be an integer");
    e.check(Op::check_bounds, index.value,
            index.kind == Kind::i32 ? length : e.emit(Op::zext32, ir::Type::i64, length));
    return scale(e, index.value, element_size);
}

Place element_place(Emitter& e, Type* element, Item& array, Item index) {
    Value distance = checked_distance(e, index, length_of(e, array), element->size());
    return {e.binary(Op::add, array.value, distance), Array::elements_offset, Space::element};
}

Place element_place(Emitter& e, Type* array_type, Item& array, std::span<Item> indices) {
    Type* element = array_type->element();
    Value base = e.dereference(array).base;
    if (indices.size() != 1) return place_among_bounds(e, element, base, indices);
    // A `T[]` may be passed as any array of rank 1.
    Value first = e.load(Access::i32, type_of_object(e, array),
                         object_shape_offset + offsetof(ObjectShape, elements_offset), Space::invariant);
    Merge address(e);
    e.divert(e.compare(Condition::eq, first, e.i32(Array::elements_offset)), even,
             [&] { address.add(address_item(e.address_of(element_place(e, element, array, indices[0])))); });
    return {address.finish(address_item(e.address_of(place_among_bounds(e, element, base, indices)))).value};
}

void check_array_store(Emitter& e, Item& array, Item& value) {
    if (value.kind != Kind::object) e.invalid("an object was expected");
    Value stored = e.value(value);
    if (e.constant_of(stored) == 0) return;
    Type* element = array.type != nullptr && array.type->is_array() ? array.type->element() : nullptr;
    bool suits = element != nullptr &&
                 (element->is(Known::object) || (value.type != nullptr && types::can_cast(value.type, element)));
    if (suits && (array.exact || types::is_exact(element))) return;
    auto check = [&] { e.call_helper(Helper::check_array_store, {array.value, stored}); };
    Value actual = type_of_object(e, array);
    if (suits) return when(e, e.compare(Condition::ne, actual, e.type_constant(array.type)), never, check);
    when(e, e.is_non_zero(stored), mostly, [&] {
        Value held = e.load(Access::i64, actual, offsetof(types::MethodTable, element_handle), Space::invariant);
        when(e, e.compare(Condition::ne, held, e.load(Access::i64, stored, 0, Space::invariant)), seldom, check);
    });
}

void check_array_type(Emitter& e, Item& array, Type* expected) {
    if (!expected->element()->is_reference()) return;
    bool may_be_vector = !expected->is_vector() && expected->rank() == 1;  // .NET rejects a `T[]` here
    if (array.type == expected && (array.exact || (types::is_exact(expected->element()) && !may_be_vector))) return;
    e.trap_if(e.compare(Condition::ne, type_of_object(e, array), e.type_constant(expected)), ir::Trap::array_mismatch);
}

void ensure_initialized(Emitter& e, Type* type) {
    if (type != type->assembly()->global_type()) ensure_modules_initialized(e, type);
    const void* flag = e.environment.pending_initialization(type);
    if (flag == nullptr) return;
    for (const Scope* scope = e.scope; scope != nullptr; scope = scope->caller) {
        if (scope->method->owner() == type && scope->method->is_class_constructor()) return;
    }
    e.emit(Op::initialize, ir::Type::none, e.type_constant(type), ir::no_value, ir::no_value,
           reinterpret_cast<int64_t>(flag));
}

Place field_place(Emitter& e, Field* field, Item& owner) {
    Type* type = field->owner();
    e.realize(owner);
    if (owner.kind == Kind::structure) {
        if (!type->is_struct() || owner.type->size() < type->size()) e.invalid("the struct has no such field");
        return {owner.value, field->offset(), owner.space};
    }
    Place place = e.dereference(owner);
    if (field->is_added()) return added_field_place(e, field, owner);
    place.offset = field->offset();
    if (owner.kind != Kind::object) return place;
    if (type->is_value_type()) place.offset += Object::data_offset;
    if (overlays_other_objects(type)) {
        bool is_length = place.offset == Array::length_offset && field->type()->size() == 4;
        place.space = is_length ? Space::length : Space::unknown;
    }
    return place;
}

Place static_place(Emitter& e, Field* field) {
    if (field->is_literal()) throw types::MissingFieldError("A constant has no storage: " + std::string(field->name()));
    Type* owner = field->owner();
    if (field->has_rva()) {
        e.environment.note_handle(field);
        Value address = e.address(field->rva_data().data(), ir::Symbol::static_data);
        ensure_initialized(e, owner);
        return {address};
    }
    uint32_t offset = field->is_added() ? 0 : field->offset();
    ensure_initialized(e, owner);
    if (field->is_added()) return added_field_place(e, field, e.null());
    if (field->is_thread_static()) return {thread_statics(e, owner), offset};
    // A collectible type's statics are in the heap, where storing a reference needs the barrier.
    const bool needs_barrier = owner_of(owner).is_collectible() && types::held_type(field)->contains_references();
    return {e.address(e.environment.statics(owner) + offset, ir::Symbol::static_data), 0,
            needs_barrier ? Space::unknown : Space::statics};
}

Item read_static(Emitter& e, Field* field, bool is_volatile) {
    Type* type = field->type();
    if (field->owner()->is(Known::string) && field->name() == "Empty") {
        return e.object_constant(e.environment.string_literal({}));
    }
    if (e.optimizing() && is_settled(e, field) && !layout_of(type)->leaves.empty()) {
        e.environment.assumptions.emplace_back(Assumption::Kind::statics, field->owner());
        const Item folded = fold_static(e, type, e.environment.statics(field->owner()) + field->offset());
        e.environment.note_folded(field);
        return folded;
    }
    Place place = static_place(e, field);
    place.is_volatile = is_volatile;
    return e.read(type, place);
}

}  // namespace kiln::importer
