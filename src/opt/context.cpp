#include "opt/context.hpp"

namespace kiln::opt {

const BlockOrder& Context::order() {
    if (!order_) remove_unreachable_blocks(function, order_.emplace(function));
    return *order_;
}

const Dominators& Context::dominators() { return dominators_ ? *dominators_ : dominators_.emplace(function, order()); }

const Loops& Context::loops() { return loops_ ? *loops_ : loops_.emplace(function, order()); }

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
