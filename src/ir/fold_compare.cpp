#include <bit>
#include <utility>

#include "ir/evaluate.hpp"
#include "ir/folder.hpp"

namespace kiln::ir {

namespace {

/// Unlike `is_usable_address`, this does not assume that an address plus a variable offset is non-null: programs do
/// build null references by arithmetic.
bool is_never_zero(const Function& function, const Inst& inst) {
    if (inst.type != Type::i64) return false;
    if (inst.op != Op::add) {
        return inst.non_null || inst.op == Op::slot || inst.op == Op::allocate || inst.op == Op::allocate_array;
    }
    const Inst& offset = function[inst.b()];
    return offset.op == Op::constant && offset.imm >= 0 && is_never_zero(function, function[inst.a()]);
}

}  // namespace

/// Narrows a 64-bit comparison to 32 bits if both operands are extended 32-bit values, and adjusts `condition` to
/// match.
bool Folder::narrow_operands(Condition& condition) {
    if (a().type != Type::i64) return false;
    for (Op extension : {Op::zext32, Op::sext32}) {
        auto fits = [&](const Inst& inst) {
            if (inst.op == Op::constant) return extension == Op::sext32 ? fits_i32(inst.imm) : inst.imm >> 32 == 0;
            return inst.op == extension || (inst.op == Op::zext32 && is_non_negative(function_, inst.a()));
        };
        if (!fits(a()) || !fits(b())) continue;
        for (Value& operand : function_.operands(inst_)) {
            const Inst& wide = function_[operand];
            operand = wide.op == Op::constant ? function_.constant(Type::i32, wide.imm) : wide.a();
        }
        if (extension == Op::zext32) condition = to_unsigned(condition);
        return true;
    }
    return false;
}

Value Folder::fold_compare() {
    Condition condition = inst_.condition();
    if (a().op == Op::constant) return become_compare(mirror(condition), inst_.b(), inst_.a());
    if (!is_integer(a().type)) return no_value;
    if (inst_.a() == inst_.b()) return number(holds(condition, Type::i32, 0, 0));
    if (narrow_operands(condition)) return become_compare(condition, inst_.a(), inst_.b());
    return b().op == Op::constant ? fold_compare_with_constant() : no_value;
}

Value Folder::fold_compare_with_constant() {
    using enum Condition;
    Condition condition = inst_.condition();
    Type type = a().type;
    int64_t limit = b().imm;
    if (a().op == Op::select && function_.is_constant(a().b()) && function_.is_constant(a().c())) {
        bool if_true = holds(condition, type, function_[a().b()].imm, limit);
        if (if_true == holds(condition, type, function_[a().c()].imm, limit)) return number(if_true);
        return become_compare(if_true ? ne : eq, a().a(), number(0));
    }
    if (condition == eq || condition == ne) return fold_equality();

    // If the comparison gives the same result for the least and the greatest possible value, it does for all of them.
    uint64_t most = bits(inst_.a());
    if (is_unsigned(condition) || most <= static_cast<uint64_t>(max_of(type))) {
        int64_t top = type == Type::i32 ? static_cast<int32_t>(most) : static_cast<int64_t>(most);
        bool at_zero = holds(condition, type, 0, limit);
        if (at_zero == holds(condition, type, top, limit)) return number(at_zero);
    }
    bool zero_alone =
        limit == 0 ? condition == ule || condition == ugt : limit == 1 && (condition == ult || condition == uge);
    if (!zero_alone) return no_value;
    return become_compare(condition == ule || condition == ult ? eq : ne, inst_.a(), build_.integer(type, 0));
}

Value Folder::fold_equality() {
    Condition condition = inst_.condition();
    bool differs = condition == Condition::ne;
    Type type = a().type;
    uint64_t present = bits(inst_.a());
    const uint64_t needed = function_.may_be_address(inst_.b()) && present > UINT32_MAX ? 0 : bits(inst_.b());
    if ((needed & ~present) != 0) return number(differs);
    if (present == 1 && type == Type::i32) {
        if (differs == (b().imm == 0)) return inst_.a();
        if (a().op == Op::compare) {
            return become_compare(negate(a().condition(), function_[a().a()].type), a().a(), a().b());
        }
    }
    if (b().imm != 0) return no_value;
    if (is_never_zero(function_, a())) return number(differs);
    if (a().op == Op::sub || a().op == Op::bit_xor) return become_compare(condition, a().a(), a().b());
    if (with_constant(a(), Op::rem) && right(a()) > 0 && std::has_single_bit(static_cast<uint64_t>(right(a())))) {
        Value low_bits = build_.binary(Op::bit_and, a().a(), build_.integer(type, right(a()) - 1));
        return become_compare(condition, low_bits, inst_.b());
    }
    return no_value;
}

Value Folder::fold_select() {
    if (a().op == Op::constant) return a().imm != 0 ? inst_.b() : inst_.c();
    if (inst_.b() == inst_.c()) return inst_.b();
    if (inst_.type != Type::i32) return no_value;
    if (is(inst_.b(), 1) && is(inst_.c(), 0)) return become_compare(Condition::ne, inst_.a(), inst_.c());
    if (is(inst_.b(), 0) && is(inst_.c(), 1)) return become_compare(Condition::eq, inst_.a(), inst_.b());
    return no_value;
}

}  // namespace kiln::ir
