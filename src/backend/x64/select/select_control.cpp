#include <utility>

#include "backend/x64/select/selector.hpp"

namespace kiln::backend::x64 {

using ir::Condition;

Instruction& Selector::emit_on(Cc condition, Opcode opcode, std::initializer_list<Part> parts, int64_t immediate) {
    Instruction& instruction = emit(opcode, parts, immediate);
    instruction.condition = static_cast<uint8_t>(condition);
    instruction.reads_flags = true;
    return instruction;
}

Cc Selector::test(Value condition) {
    const Inst& inst = at(condition);
    if (inst.op != Op::compare || !is_near(condition)) return compare_with_zero(Condition::ne, condition);
    // A comparison with several users is emitted again for each, so it must not fold loads.
    may_absorb_loads_ = facts_[condition].uses == 1;
    Cc flags = compare(inst.condition(), inst.a(), inst.b());
    may_absorb_loads_ = true;
    return flags;
}

Cc Selector::compare(Condition condition, Value a, Value b) {
    if (ir::is_float(type_of(a))) return compare_floats(condition, a, b);
    if (is_immediate(a) || (is_memory(b) && !is_memory(a))) {
        std::swap(a, b);
        condition = ir::mirror(condition);
    }
    if (equals(b, 0)) return compare_with_zero(condition, a);
    if (absorbs_load(a) && at(a).access() == ir::Access::u8 && is_constant(b) && number(b) == (number(b) & 0xFF)) {
        emit(M::cmp, {memory_of(at(a)), immediate(static_cast<int8_t>(number(b)))});
        return flags_for(ir::to_unsigned(condition));
    }
    if (is_immediate(b) || is_memory(a)) {
        emit(M::cmp, {source(a), use_or_immediate(b)});
    } else {
        emit(M::cmp, {use(a), use_or_home(b)});
    }
    return flags_for(condition);
}

Cc Selector::compare_with_zero(Condition condition, Value a) {
    if (is_vector_test(a) && is_near(a) && is_equality(condition)) {
        return condition == Condition::ne ? test_vectors(a) : negate(test_vectors(a));
    }
    if (absorbs(a, Op::bit_and) && is_equality(condition)) {
        Value bits = at(a).a();
        Value mask = at(a).b();
        if (absorbs(bits, Op::shl) && equals(at(bits).a(), 1)) std::swap(bits, mask);
        bool shifts_mask = absorbs(mask, Op::shl) && equals(at(mask).a(), 1) && !is_constant(at(mask).b());
        bool shifts_bits =
            equals(mask, 1) && (absorbs(bits, Op::shr) || absorbs(bits, Op::sar)) && !is_constant(at(bits).b());
        if (shifts_mask || shifts_bits) {
            Part position = use(at(shifts_mask ? mask : bits).b()).sized(size_of(type_of(a)));
            emit(M::bt, {use(shifts_mask ? bits : at(bits).a()), position});
            return condition == Condition::ne ? Cc::b : Cc::ae;
        }
        if (is_constant(mask) && number(mask) == (number(mask) & 0xFF)) {
            Part byte = absorbs_load(bits) ? memory_of(at(bits)) : use_or_home(bits);
            emit(M::test, {byte.sized(1), immediate(number(mask))});
        } else {
            emit(M::test, {source(bits), use_or_immediate(mask)});
        }
    } else if (is_memory(a) || (absorbs_load(a) && is_equality(condition))) {
        emit(M::cmp, {memory_of(at(a)), immediate(0)});
    } else {
        emit(M::cmp, {use_or_home(a), immediate(0)});
    }
    return flags_for(condition);
}

void Selector::select_compare(const Inst& inst) {
    may_absorb_loads_ = facts_[current_].uses == 1;
    Cc flags = compare(inst.condition(), inst.a(), inst.b());
    may_absorb_loads_ = true;
    emit_on(flags, Idiom::set, {result()});
}

void Selector::select_select(const Inst& inst) {
    if (ir::is_float(inst.type) && select_float_choice(inst)) return;
    Cc flags = test(inst.a());
    emit_on(flags, Idiom::select, {result(Role::tied_def), tied_source(inst.c()), use_or_home(inst.b())}).commutative =
        true;
}

void Selector::select_check(const Inst& inst) {
    auto trap = [&](Cc condition, ir::Trap kind) { emit_on(condition, Macro::trap, {}, static_cast<int64_t>(kind)); };
    switch (inst.op) {
    case Op::check_null: return trap(compare_with_zero(Condition::eq, inst.a()), ir::Trap::null_reference);
    case Op::check_address:
        emit(M::cmp, {source(inst.a()), immediate(ir::null_page_size)});
        return trap(Cc::b, ir::Trap::null_reference);
    case Op::check_bounds: return trap(compare(Condition::uge, inst.a(), inst.b()), ir::Trap::index_out_of_range);
    default: return trap(test(inst.a()), static_cast<ir::Trap>(inst.aux));
    }
}

void Selector::select_branch(const Inst& inst) { emit_on(test(inst.a()), Macro::branch); }

}  // namespace kiln::backend::x64
