#include "ir/builder.hpp"

#include <bit>

#include "ir/fold.hpp"

namespace kiln::ir {

Value Builder::emit(Inst inst) {
    if (Value folded = fold(*this, inst)) return folded;
    return inst.op == Op::nop ? no_value : append(inst);
}

Value Builder::append(Inst inst) {
    Value value = function.add(inst);
    function[value].site = site;
    function[value].block = block;
    function.blocks[block].insts.push_back(function.arena, value);
    return value;
}

Value Builder::real(Type type, double number) {
    if (type == Type::f32) return function.constant(type, std::bit_cast<uint32_t>(static_cast<float>(number)));
    return function.constant(type, std::bit_cast<int64_t>(number));
}

Value Builder::load(Access access, Value base, int64_t offset, Space space, bool is_volatile) {
    return emit({.op = Op::load,
                 .type = ir::type_of(access),
                 .aux = static_cast<uint8_t>(access),
                 .space = space,
                 .is_volatile = is_volatile,
                 .operands = {base},
                 .imm = offset});
}

void Builder::store(Access access, Value base, int64_t offset, Value value, Space space, bool is_volatile) {
    emit({.op = Op::store,
          .aux = static_cast<uint8_t>(access),
          .space = space,
          .is_volatile = is_volatile,
          .operands = {base, value},
          .imm = offset});
}

void Builder::copy(Value to, Value from, const Layout* layout, Space space) {
    emit({.op = Op::copy, .space = space, .operands = {to, from}, .imm = reinterpret_cast<int64_t>(layout)});
}

void Builder::zero(Value to, const Layout* layout, Space space) {
    emit({.op = Op::zero, .space = space, .operands = {to}, .imm = reinterpret_cast<int64_t>(layout)});
}

Value Builder::call(Op op, const Signature* signature, std::span<const Value> operands, Value* results) {
    std::span<const Type> types = signature->results;
    Inst inst{.op = op, .type = types.empty() ? Type::none : types[0], .imm = reinterpret_cast<int64_t>(signature)};
    function.set_operands(inst, operands);
    Value value = append(inst);
    if (!types.empty()) results[0] = value;
    for (size_t i = 1; i < types.size(); ++i) {
        results[i] = append({.op = Op::result, .type = types[i], .operands = {value}, .imm = static_cast<int64_t>(i)});
    }
    return value;
}

void Builder::jump(BlockId target) {
    append({.op = Op::jump});
    function.add_edge(block, target);
}

Value Builder::branch(Value condition, BlockId if_true, BlockId if_false, int64_t likelihood) {
    function.add_edge(block, if_true);
    function.add_edge(block, if_false);
    return append({.op = Op::branch, .operands = {condition}, .imm = likelihood});
}

Value Builder::jump_table(Value index, std::span<const BlockId> targets) {
    for (BlockId target : targets) function.add_edge(block, target);
    return append({.op = Op::jump_table, .operands = {index}});
}

void Builder::ret(std::span<const Value> results) {
    Inst inst{.op = Op::ret};
    function.set_operands(inst, results);
    append(inst);
}

void Builder::unreachable() { append({.op = Op::unreachable}); }

}  // namespace kiln::ir
