#include "importer/numeric.hpp"

#include <cmath>

#include "importer/merge.hpp"
#include "importer/object_model.hpp"

namespace kiln::importer {

namespace {

/// Converts both operands to a common kind, and returns it.
Kind unify(Emitter& e, Item& a, Item& b, bool zero_extend) {
    e.realize(a);
    e.realize(b);
    if (a.kind == Kind::structure || b.kind == Kind::structure || a.is_float() != b.is_float()) {
        e.invalid("the operands have the wrong types");
    }
    Kind kind = a.kind > b.kind ? a.kind : b.kind;
    ir::Type type = ir_type_of(kind);
    for (Item* operand : {&a, &b}) {
        if (e.type_of(operand->value) == type) continue;
        Op widening = ir::is_float(type) ? Op::float_to_float : zero_extend ? Op::zext32 : Op::sext32;
        operand->value = e.emit(widening, type, operand->value);
    }
    return kind;
}

Value float_arithmetic(Emitter& e, Op op, Value a, Value b) {
    if (op == Op::add || op == Op::sub || op == Op::mul || op == Op::div) return e.binary(op, a, b);
    if (op != Op::rem) e.invalid("the operation takes integers");
    ir::Type type = e.type_of(a);
    const void* remainder = type == ir::Type::f32
                                ? reinterpret_cast<const void*>(&::fmodf)
                                : reinterpret_cast<const void*>(+[](double x, double y) { return std::fmod(x, y); });
    const Value arguments[] = {a, b};
    return e.call_function(Op::call_pure, remainder, arguments, type);
}

void check_division(Emitter& e, Op op, Value a, Value b) {
    e.trap_if(e.is_zero(b), ir::Trap::divide_by_zero);
    if (op == Op::udiv || op == Op::urem) return;
    ir::Type type = e.type_of(a);
    Value by_minus_one = e.compare(Condition::eq, b, e.integer(type, -1));
    if (e.constant_of(by_minus_one) == 0) return;
    Value of_minimum = e.compare(Condition::eq, a, e.integer(type, type == ir::Type::i32 ? INT32_MIN : INT64_MIN));
    if (!e.optimizing()) return e.trap_if(e.binary(Op::bit_and, by_minus_one, of_minimum), ir::Trap::overflow);
    when(e, by_minus_one, never, [&] { e.trap_if(of_minimum, ir::Trap::overflow); });
}

Access small_access(Conversion to) {
    if (to.bits == 8) return to.is_signed ? Access::i8 : Access::u8;
    if (to.bits == 16) return to.is_signed ? Access::i16 : Access::u16;
    return Access::i32;
}

Value to_float(Emitter& e, const Item& item, Conversion to) {
    ir::Type type = ir_type_of(to.kind);
    if (item.is_float()) return e.coerce(item, to.kind);
    if (!to.from_unsigned) return e.emit(Op::int_to_float, type, item.value);
    if (item.kind != Kind::i32) return e.emit(Op::uint_to_float, type, item.value);
    return e.emit(Op::int_to_float, type, e.emit(Op::zext32, ir::Type::i64, item.value));
}

Value from_float(Emitter& e, const Item& item, Conversion to) {
    if (to.checked) {
        Value wide = e.coerce(item, Kind::f64);
        double above = std::ldexp(1.0, to.is_signed ? to.bits - 1 : to.bits);
        double lowest = to.is_signed ? -above : 0;
        // INT64_MIN - 1 is not a double, but no double lies between it and INT64_MIN, so a strict compare works.
        Value too_low = to.bits == 64 && to.is_signed
                            ? e.compare(Condition::ult, wide, e.real(ir::Type::f64, lowest))
                            : e.compare(Condition::ule, wide, e.real(ir::Type::f64, lowest - 1));
        e.trap_if(too_low, ir::Trap::overflow);
        e.trap_if(e.compare(Condition::ge, wide, e.real(ir::Type::f64, above)), ir::Trap::overflow);
    }
    // As on .NET, a small type takes the low bits of the saturated i32.
    Op op = to.is_signed || to.bits < 32 ? Op::float_to_int : Op::float_to_uint;
    return e.narrow(e.emit(op, ir_type_of(to.kind), item.value), small_access(to));
}

void check_range(Emitter& e, Value value, Conversion to) {
    ir::Type type = e.type_of(value);
    unsigned width = type == ir::Type::i32 ? 32 : 64;
    unsigned magnitude_bits = to.is_signed ? to.bits - 1 : to.bits;
    if (to.is_signed && !to.from_unsigned) {
        if (to.bits >= width) return;
        Value biased = e.binary(Op::add, value, e.integer(type, int64_t{1} << magnitude_bits));
        Value highest = e.integer(type, (int64_t{1} << to.bits) - 1);
        e.trap_if(e.compare(Condition::ugt, biased, highest), ir::Trap::overflow);
    } else if (magnitude_bits < width - 1) {
        Value highest = e.integer(type, (int64_t{1} << magnitude_bits) - 1);
        e.trap_if(e.compare(Condition::ugt, value, highest), ir::Trap::overflow);
    } else if (!to.from_unsigned || magnitude_bits == width - 1) {
        e.trap_if(e.compare(Condition::lt, value, e.integer(type, 0)), ir::Trap::overflow);
    }
}

Value from_integer(Emitter& e, Value value, Conversion to) {
    if (to.checked) check_range(e, value, to);
    bool is_wide = e.type_of(value) == ir::Type::i64;
    if (to.bits < 64) return e.narrow(is_wide ? e.emit(Op::truncate, ir::Type::i32, value) : value, small_access(to));
    if (is_wide) return value;
    return e.emit(to.is_signed && !to.from_unsigned ? Op::sext32 : Op::zext32, ir::Type::i64, value);
}

}  // namespace

Item arithmetic(Emitter& e, Op op, Item a, Item b, bool is_unsigned) {
    Kind kind = unify(e, a, b, is_unsigned);
    if (a.is_float()) return {kind, float_arithmetic(e, op, a.value, b.value)};
    if (ir::has_any(op, ir::division_op)) check_division(e, op, a.value, b.value);
    Item result{kind, e.emit(op, ir_type_of(kind), a.value, b.value, ir::no_value, 0, is_unsigned ? 1 : 0)};
    bool moves_address = kind == Kind::byref && (op == Op::add || (op == Op::sub && b.kind != Kind::byref));
    if (moves_address) {
        result.non_null = (a.kind == Kind::byref ? a : b).non_null;
    } else if (kind == Kind::byref || kind == Kind::object) {
        result.kind = Kind::native;
    }
    return result;
}

Item shift(Emitter& e, Op op, Item a, Item count) {
    if (!a.is_integer() || !count.is_integer()) e.invalid("a shift takes integers");
    return {a.kind, e.binary(op, a.value, e.coerce(count, Kind::i32))};
}

Item negation(Emitter& e, Op op, Item a) {
    if (!a.is_integer() && !(a.is_float() && op == Op::neg)) e.invalid("the operand has the wrong type");
    return {a.kind, e.unary(op, a.value)};
}

Value truth(Emitter& e, Item item) {
    if (item.is_float() || item.kind == Kind::structure) e.invalid("the condition has the wrong type");
    if (item.non_null) return e.i32(1);
    if (item.deferred == Deferred::box) return nullable_has_value(e, item.type, item.value);
    return e.is_non_zero(e.value(item));
}

Value comparison(Emitter& e, Condition condition, Item a, Item b) {
    if (a.kind == Kind::object && b.kind == Kind::object) {
        if (a.deferred == Deferred::type_object && b.deferred == Deferred::type_object) {
            return e.compare(condition, a.value, b.value);
        }
        bool tests_null = b.deferred == Deferred::no && e.constant_of(b.value) == 0;
        if (tests_null && (condition == Condition::ne || condition == Condition::ugt)) return truth(e, a);
        if (tests_null && condition == Condition::eq) return e.is_zero(truth(e, a));
    }
    unify(e, a, b, false);
    return e.compare(condition, a.value, b.value);
}

Item convert(Emitter& e, Item item, Conversion to) {
    e.realize(item);
    if (item.kind == Kind::structure) e.invalid("a struct cannot be converted");
    if (ir::is_float(ir_type_of(to.kind))) return {to.kind, to_float(e, item, to)};
    Item result{to.kind, item.is_float() ? from_float(e, item, to) : from_integer(e, item.value, to)};
    result.non_null = item.non_null && to.bits == 64;
    return result;
}

Item check_finite(Emitter& e, Item item) {
    if (!item.is_float()) e.invalid("ckfinite takes a float");
    Value infinity = e.real(e.type_of(item.value), INFINITY);
    e.trap_if(e.compare(Condition::uge, e.unary(Op::abs, item.value), infinity), ir::Trap::overflow);
    return item;
}

}  // namespace kiln::importer
