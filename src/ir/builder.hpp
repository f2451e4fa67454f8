#pragma once

#include <initializer_list>

#include "ir/function.hpp"

namespace kiln::ir {

/// Appends instructions to a block, with constant folding and algebraic simplification as it goes: the value returned
/// may be a constant or an earlier value, and a check that cannot fail is dropped.
class Builder {
public:
    explicit Builder(Function& target) : function(target) {}

    /// Folds `inst` or appends it, at the current site.
    Value emit(Inst inst);
    /// Appends `inst` as it is, at the current site.
    virtual Value append(Inst inst);

    Value emit(Op op, Type type, Value a = no_value, Value b = no_value, Value c = no_value, int64_t imm = 0,
               uint8_t aux = 0) {
        return emit({.op = op, .type = type, .aux = aux, .operands = {a, b, c}, .imm = imm});
    }

    Type type_of(Value value) const { return function[value].type; }

    Value i32(int32_t number) { return function.constant(Type::i32, number); }
    Value i64(int64_t number) { return function.constant(Type::i64, number); }
    Value integer(Type type, int64_t number) {
        return type == Type::i32 ? i32(static_cast<int32_t>(number)) : i64(number);
    }
    Value real(Type type, double number);
    Value address(const void* pointer, Symbol symbol) { return function.address(pointer, symbol); }

    /// An operation in the type of `a`.
    Value unary(Op op, Value a) { return emit(op, type_of(a), a); }
    Value binary(Op op, Value a, Value b) { return emit(op, type_of(a), a, b); }
    Value offset(Value base, int64_t bytes) { return bytes == 0 ? base : binary(Op::add, base, i64(bytes)); }
    Value compare(Condition condition, Value a, Value b) {
        return emit(Op::compare, Type::i32, a, b, no_value, 0, static_cast<uint8_t>(condition));
    }
    Value select(Value condition, Value a, Value b) { return emit(Op::select, type_of(a), condition, a, b); }

    Value load(Access access, Value base, int64_t offset = 0, Space space = Space::unknown, bool is_volatile = false);
    void store(Access access, Value base, int64_t offset, Value value, Space space = Space::unknown,
               bool is_volatile = false);
    void copy(Value to, Value from, const Layout* layout, Space space = Space::unknown);
    void zero(Value to, const Layout* layout, Space space = Space::unknown);

    void check(Op op, Value a, Value b = no_value) { emit(op, Type::none, a, b); }
    void trap_if(Value condition, Trap trap) {
        emit(Op::trap_if, Type::none, condition, no_value, no_value, 0, static_cast<uint8_t>(trap));
    }

    /// `operands` is the target, then the arguments. `signature` must outlive the function. Fills `results` with one
    /// value for each of the signature's, and returns the call.
    Value call(Op op, const Signature* signature, std::span<const Value> operands, Value* results);

    /// These end the block, and are never folded.
    void jump(BlockId target);
    Value branch(Value condition, BlockId if_true, BlockId if_false, int64_t likelihood = certain / 2);
    Value jump_table(Value index, std::span<const BlockId> targets);
    void ret(std::span<const Value> results);
    void unreachable();

    Function& function;
    BlockId block = entry_block;
    SiteId site = 0;
};

}  // namespace kiln::ir
