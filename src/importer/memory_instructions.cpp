// Imports the pointer, array, field and object instructions.

#include "importer/intrinsics/intrinsics.hpp"
#include "importer/method_importer.hpp"
#include "importer/object_model.hpp"
#include "support/error.hpp"
#include "types/casting.hpp"
#include "types/corelib_names.hpp"
#include "types/names.hpp"

namespace kiln::importer {

namespace {

/// Throws for an open generic type, which only `ldtoken` may name.
Type* closed(Type* type) {
    if (type->is_open()) fail<types::TypeLoadError>("'{}' is used without generic arguments.", types::full_name(type));
    return type;
}

enum class Family : uint8_t { none, load, store, load_element, store_element };

struct TypedAccess {
    Family family = Family::none;
    Known type = Known::none;
};

/// Decodes the opcodes that have a type suffix, such as `ldind.i4`.
TypedAccess typed_access_of(cil::Op op) {
    // clang-format off
#define KILN_LOADS(suffix, known)                                              \
    case cil::Op::ldind_##suffix:  return {Family::load, Known::known};        \
    case cil::Op::ldelem_##suffix: return {Family::load_element, Known::known};
#define KILN_ACCESSES(suffix, known)                                           \
    KILN_LOADS(suffix, known)                                                  \
    case cil::Op::stind_##suffix:  return {Family::store, Known::known};       \
    case cil::Op::stelem_##suffix: return {Family::store_element, Known::known};
    switch (op) {
    KILN_LOADS(u1, u8) KILN_LOADS(u2, u16) KILN_LOADS(u4, u32)
    KILN_ACCESSES(i1, i8) KILN_ACCESSES(i2, i16) KILN_ACCESSES(i4, i32) KILN_ACCESSES(i8, i64)
    KILN_ACCESSES(r4, f32) KILN_ACCESSES(r8, f64) KILN_ACCESSES(i, native_int) KILN_ACCESSES(ref, object)
    default: return {};
    }
#undef KILN_ACCESSES
#undef KILN_LOADS
    // clang-format on
}

/// `ldelem.ref` does not name the element class, so take it from the array's type if that is known.
Type* refine_element(Type* type, const Item& array) {
    bool knows_better = type->is_reference() && array.kind == Kind::object && array.type != nullptr &&
                        array.type->is_vector() && array.type->element()->is_reference();
    return knows_better ? array.type->element() : type;
}

}  // namespace

Place MethodImporter::pop_place() {
    Item address = pop();
    if (address.kind == Kind::object) e_.invalid("an address was expected");
    variables_.note_passing_use(address);
    Place place = e_.dereference(address);
    place.is_volatile = prefixes_.is_volatile;
    return place;
}

void MethodImporter::import_store(Type* type) {
    Item value = pop();
    e_.realize(value);
    Place place = pop_place();
    settle();
    e_.write(type, place, value);
}

bool MethodImporter::import_indirect(const cil::Instruction& instruction) {
    TypedAccess access = typed_access_of(instruction.general);
    if (access.family == Family::load) {
        push(e_.read(e_.known(access.type), pop_place()));
        return true;
    }
    if (access.family == Family::store) {
        import_store(e_.known(access.type));
        return true;
    }
    switch (instruction.general) {
    case cil::Op::ldobj: push(e_.read(closed(body_.type(instruction.token())), pop_place())); break;
    case cil::Op::cpobj: push(e_.read(closed(body_.type(instruction.token())), pop_place())); [[fallthrough]];
    case cil::Op::stobj: import_store(closed(body_.type(instruction.token()))); break;
    case cil::Op::initobj:
        settle();
        e_.clear(closed(body_.type(instruction.token())), pop_place());
        break;
    case cil::Op::cpblk:
    case cil::Op::initblk:
    case cil::Op::localloc: import_block_operation(instruction.general); break;
    default: return false;
    }
    return true;
}

void MethodImporter::import_block_operation(cil::Op op) {
    if (op == cil::Op::localloc) {
        Item size = convert(e_, pop(), {Kind::native, 64, false});
        if (!stack_.empty() && !body_.is_generated()) e_.invalid("the stack is not empty at localloc");
        if (flow_.is_in_handler() && !body_.is_generated()) e_.invalid("localloc is in a handler");
        Value address = allocate_on_stack(e_, size.value, body_.zeroes_locals, flow_.is_in_loop());
        // As on .NET, `localloc` of zero bytes gives null.
        Item memory = native_item(e_.select(e_.is_zero(size.value), e_.i64(0), address));
        memory.non_null = e_.constant_of(size.value).value_or(0) != 0;
        return push(memory);
    }
    std::span<Item> operands = pop(3);
    settle();
    (op == cil::Op::cpblk ? copy_block : fill_block)(e_, operands[0], operands[1], operands[2]);
}

void MethodImporter::import_store_element(Type* type) {
    std::span<Item> operands = pop(3);
    settle();
    Item& array = operands[0];
    Item& value = e_.realize(operands[2]);
    Place place = element_place(e_, type, array, operands[1]);
    if (type->is_reference()) check_array_store(e_, array, value);
    e_.write(type, place, value);
}

bool MethodImporter::import_array(const cil::Instruction& instruction) {
    cil::Op op = instruction.general;
    TypedAccess access = typed_access_of(op);
    auto named_type = [&] {
        return access.family != Family::none ? e_.known(access.type) : closed(body_.type(instruction.token()));
    };
    if (access.family == Family::load_element || op == cil::Op::ldelem) {
        std::span<Item> operands = pop(2);
        Type* type = refine_element(named_type(), operands[0]);
        push(e_.read(type, element_place(e_, type, operands[0], operands[1])));
    } else if (access.family == Family::store_element || op == cil::Op::stelem) {
        import_store_element(named_type());
    } else if (op == cil::Op::ldelema) {
        std::span<Item> operands = pop(2);
        Type* type = named_type();
        Place place = element_place(e_, type, operands[0], operands[1]);
        if (type->is_reference() && !prefixes_.is_readonly)
            check_array_type(e_, operands[0], e_.loader.vector_of(type));
        push(address_item(e_.address_of(place), place.space));
    } else if (op == cil::Op::ldlen) {
        Item array = pop();
        push(native_item(e_.emit(Op::zext32, ir::Type::i64, length_of(e_, array))));
    } else if (op == cil::Op::newarr) {
        push(allocate_vector(e_, named_type(), pop()));
    } else {
        return false;
    }
    return true;
}

bool MethodImporter::import_field(const cil::Instruction& instruction) {
    cil::Op op = instruction.general;
    if (instruction.info().operand != cil::OperandKind::field) return false;
    Field* field = body_.field(instruction.token());
    if (field->is_static()) {
        import_static_field(op, field);
    } else if (op == cil::Op::ldfld || op == cil::Op::ldflda || op == cil::Op::stfld) {
        import_instance_field(op, field);
    } else {
        e_.invalid("the field is not static");
    }
    return true;
}

/// The instance opcodes also work on static fields, and then ignore their object.
void MethodImporter::import_static_field(cil::Op op, Field* field) {
    settle();
    bool stores = op == cil::Op::stsfld || op == cil::Op::stfld;
    Item value = stores ? pop() : Item{};
    if (op == cil::Op::ldfld || op == cil::Op::ldflda || op == cil::Op::stfld) pop();
    const bool loads = op == cil::Op::ldsfld || op == cil::Op::ldfld;
    const bool is_held = body_.late != nullptr && body_.type_of(field)->is(Known::object);
    if (loads && !is_held) return push(read_static(e_, field, prefixes_.is_volatile));
    Place place = static_place(e_, field);
    if (!loads && !stores) return push(address_item(e_.address_of(place), place.space));
    place.is_volatile = prefixes_.is_volatile;
    if (loads) return push(e_.read(body_.type_of(field), place));
    e_.write(body_.type_of(field), place, value);
}

void MethodImporter::import_instance_field(cil::Op op, Field* field) {
    // A type that cannot be laid out fails before a null owner does.
    uint32_t offset = field->is_added() ? 0 : field->offset();
    if (field->is_added()) settle();
    Item value = op == cil::Op::stfld ? pop() : Item{};
    Item owner = pop();
    if (owner.kind == Kind::structure && op != cil::Op::ldfld) e_.invalid("an object or an address was expected");
    if (op == cil::Op::ldflda && owner.kind == Kind::native) {
        // No null check: an unmanaged pointer faults only when dereferenced, so `&((S*)null)->field` is the offset.
        return push(native_item(e_.offset(owner.value, offset)));
    }
    e_.realize(value);
    Place place = field_place(e_, field, owner);
    if (op == cil::Op::ldflda) {
        Item address = address_item(e_.address_of(place), place.space);
        address.variable = owner.variable;
        return push(address);
    }
    variables_.note_passing_use(owner);
    place.is_volatile = prefixes_.is_volatile;
    if (op == cil::Op::ldfld) return push(e_.read(body_.type_of(field), place));
    settle();
    if (value.borrowed && field->owner()->field_layout().bytes.has_overlapping_fields) e_.own(value);
    e_.write(body_.type_of(field), place, value);
}

bool MethodImporter::import_object(const cil::Instruction& instruction) {
    auto named_type = [&] { return closed(body_.type(instruction.token())); };
    switch (instruction.general) {
    case cil::Op::ldstr:
        push(e_.object_constant(e_.environment.string_literal(body_.string(instruction.token()))));
        break;
    case cil::Op::box:
        if (named_type()->is_value_type()) ensure_modules_initialized(e_, named_type());
        push(box(e_, named_type(), pop()));
        break;
    case cil::Op::unbox: {
        Place place = unbox(e_, named_type(), pop());
        push(address_item(e_.address_of(place), place.space));
        break;
    }
    case cil::Op::unbox_any: push(unbox_any(e_, named_type(), pop())); break;
    case cil::Op::isinst: push(is_instance(e_, named_type(), pop())); break;
    case cil::Op::castclass: push(cast(e_, named_type(), pop())); break;
    case cil::Op::sizeof_: push(int32_item(e_.i32(static_cast<int32_t>(named_type()->size())))); break;
    case cil::Op::ldtoken: import_token(instruction.token()); break;
    case cil::Op::mkrefany:
    case cil::Op::refanyval:
    case cil::Op::refanytype: import_typed_reference(instruction); break;
    case cil::Op::arglist: e_.invalid("the vararg calling convention is not supported");
    default: return false;
    }
    return true;
}

void MethodImporter::import_token(cil::Token token) {
    using metadata::Table;
    Table table = token.table();
    if (table == Table::type_def || table == Table::type_ref || table == Table::type_spec) {
        push(type_handle(e_, body_.type(token)));
    } else if (body_.is_field(token)) {
        e_.environment.note_handle(body_.field(token));
        push({.kind = Kind::structure,
              .value = e_.address(body_.field(token), ir::Symbol::none),
              .type = e_.known(Known::runtime_field_handle),
              .deferred = Deferred::field_handle});
    } else {
        Value info = e_.call_helper(Helper::method_info, {e_.method_constant(body_.method(token))}, ir::Type::i64);
        push(e_.assemble(e_.known(Known::runtime_method_handle), {&info, 1}));
    }
}

void MethodImporter::import_typed_reference(const cil::Instruction& instruction) {
    Type* typed_reference = e_.known(Known::typed_reference);
    constexpr uint32_t address_offset = fixed_offset(types::CoreField::typed_reference_value);
    constexpr uint32_t type_offset = fixed_offset(types::CoreField::typed_reference_type);
    auto handle = [&] { return e_.type_handle(closed(body_.type(instruction.token()))); };
    if (instruction.general == cil::Op::mkrefany) {
        Value made = e_.temporary(typed_reference);
        e_.store(Access::i64, made, address_offset, e_.coerce(pop(), Kind::byref));
        e_.store(Access::i64, made, type_offset, handle());
        return push({Kind::structure, made, typed_reference});
    }
    Value reference = e_.coerce(pop(), typed_reference).value;
    Value type = e_.load(Access::i64, reference, type_offset);
    if (instruction.general == cil::Op::refanytype) {
        Value object = e_.call_helper(Helper::runtime_type, {type}, ir::Type::i64);
        return push(e_.assemble(e_.known(Known::runtime_type_handle), {&object, 1}));
    }
    e_.divert(e_.compare(Condition::ne, type, handle()), never, [&] {
        e_.throw_through(Helper::throw_invalid_cast, {e_.i64(0), e_.i64(0)});
    });
    push({Kind::byref, e_.load(Access::i64, reference, address_offset)});
}

}  // namespace kiln::importer
