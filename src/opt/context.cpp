#include "opt/context.hpp"

namespace kiln::opt {

const BlockOrder& Context::find_order() {
    remove_unreachable_blocks(function, order_.emplace(function));
    return *order_;
}

void Context::graph_changed() {
    order_.reset();
    dominators_.reset();
    loops_.reset();
    weighed_ = false;
    needs_cleaning = true;
}

void Context::weigh() {
    if (!weighed_) estimate_weights(function, loops());
    weighed_ = true;
}

void resolve_all(Context& context) {
    Function& function = context.function;
    for (BlockId block : context.blocks()) {
        ArenaVector<Value>& insts = function.blocks[block].insts;
        uint32_t kept = 0;
        for (Value value : insts) {
            if (function[value].op == Op::nop) continue;
            resolve_operands(function, value);
            insts[kept++] = value;
        }
        insts.truncate(kept);
    }
}

std::span<const Value> take_instructions(Function& function, BlockId block, ArenaVector<Value>& buffer) {
    ArenaVector<Value>& insts = function.blocks[block].insts;
    buffer.resize(function.arena, insts.size());
    std::memcpy(buffer.data(), insts.data(), insts.span().size_bytes());
    insts.clear();
    return buffer.span();
}

std::span<bool> blocks_reaching(const Function& function, ArenaVector<BlockId> goals) {
    std::span<bool> reaches = function.arena.array<bool>(function.blocks.size());
    for (BlockId goal : goals) reaches[goal] = true;
    while (!goals.empty()) {
        BlockId block = goals.back();
        goals.pop_back();
        for (BlockId from : function.blocks[block].predecessors) {
            if (!std::exchange(reaches[from], true)) goals.push_back(function.arena, from);
        }
    }
    return reaches;
}

Value as_loaded(Builder& builder, Value value, Access access) {
    switch (access) {
    case Access::i8: return builder.unary(Op::sext8, value);
    case Access::u8: return builder.unary(Op::zext8, value);
    case Access::i16: return builder.unary(Op::sext16, value);
    case Access::u16: return builder.unary(Op::zext16, value);
    default:
        return builder.type_of(value) == type_of(access) ? value : builder.emit(Op::bitcast, type_of(access), value);
    }
}

Value zero_of(Function& function, Type type) {
    static constexpr uint8_t zeros[size_of(Access::v256)] = {};
    return is_vector(type) ? function.vector_constant(type, zeros) : function.constant(type, 0);
}

}  // namespace kiln::opt
