#pragma once

#include "ir/fold.hpp"

namespace kiln::ir {

/// The rules behind `fold`, for one instruction. Each leads to fewer operations or to a canonical form (a constant on
/// the right, `add` for `sub`, `shl` for `mul`), and none leads back, so folding ends.
///
/// No rule may form an address outside the object that its operand points into: the collector might see only that.
class Folder {
public:
    Folder(Builder& builder, Inst& target) : build_(builder), function_(builder.function), inst_(target) {}

    Value run();

private:
    void follow_addresses();
    Value sum_of(Value first, Value second, Symbol symbol);
    Value fold_constants();
    Value fold_add();
    Value fold_sub();
    Value fold_mul();
    Value fold_division();
    Value fold_checked();
    Value fold_real();
    Value fold_and();
    Value fold_or_xor();
    Value fold_shift();
    Value fold_shift_of_shift(int64_t count);
    Value fold_rotate(Value first, Value second);
    Value fold_narrowing();
    Value fold_conversion();
    Value fold_compare();
    Value fold_compare_with_constant();
    Value fold_equality();
    Value fold_select();
    Value fold_vector();
    Value fold_check();
    Value fold_memory();
    bool narrow_operands(Condition& condition);

    const Inst& a() const { return function_[inst_.a()]; }
    const Inst& b() const { return function_[inst_.b()]; }
    bool is(Value value, int64_t number) const {
        return function_[value].op == Op::constant && function_[value].imm == number;
    }
    /// Whether `inst` is `op` with a constant on the right.
    bool with_constant(const Inst& inst, Op op) const { return inst.op == op && function_.is_constant(inst.b()); }
    int64_t right(const Inst& inst) const { return function_[inst.b()].imm; }
    uint64_t bits(Value value) const { return possible_bits(function_, value); }
    Value number(uint64_t value) { return function_.constant(inst_.type, static_cast<int64_t>(value)); }

    /// Rewrites the instruction in place, and folds the result.
    Value become(Op op, Value first, Value second = no_value) {
        inst_ = {.op = op, .type = inst_.type, .non_null = inst_.non_null, .operands = {first, second}};
        return run();
    }
    Value become_compare(Condition condition, Value first, Value second) {
        inst_ = {
            .op = Op::compare, .type = Type::i32, .aux = static_cast<uint8_t>(condition), .operands = {first, second}};
        return run();
    }
    Value drop() {
        inst_.op = Op::nop;
        return no_value;
    }

    Builder& build_;
    Function& function_;
    Inst& inst_;
};

}  // namespace kiln::ir
