#pragma once

#include <optional>

#include "ir/builder.hpp"
#include "ir/edit.hpp"
#include "ir/graph.hpp"
#include "opt/optimizer.hpp"

namespace kiln::opt {

using namespace ir;

/// What the passes share: the function, its analyses, and the work that one pass leaves for another.
class Context {
public:
    Context(Function& target, const Options& settings) : function(target), arena(target.arena), options(settings) {}

    /// The analyses are cached until `graph_changed`. Computing the order also removes unreachable blocks.
    const BlockOrder& order() { return order_ ? *order_ : find_order(); }
    const Dominators& dominators() { return dominators_ ? *dominators_ : dominators_.emplace(function, order()); }
    const Loops& loops() { return loops_ ? *loops_ : loops_.emplace(function, order()); }
    std::span<const BlockId> blocks() { return order().blocks(); }
    void graph_changed();

    bool has_loops() { return order().has_cycle(); }

    /// Sets the blocks' weights, unless they are up to date.
    void weigh();

    Function& function;
    Arena& arena;
    const Options& options;
    bool needs_simplifying = true;
    bool needs_promoting = true;
    bool needs_cleaning = true;
    bool needs_follow_up = false;   // runs the `When::follow_up` rows after this pass
    bool keeps_preheaders = false;  // `clean` keeps empty preheaders, which the next loop pass would add again

private:
    const BlockOrder& find_order();

    std::optional<BlockOrder> order_;
    std::optional<Dominators> dominators_;
    std::optional<Loops> loops_;
    bool weighed_ = false;
};

/// Replaces all uses lazily: `value` becomes a `nop` that forwards to `replacement`. The pass must resolve every use
/// before it ends.
inline void replace(Function& function, Value value, Value replacement) {
    function[value] = {.operands = {replacement}};
}

inline Value resolve(const Function& function, Value value) {
    while (function[value].op == Op::nop && function[value].a() != no_value) value = function[value].a();
    return value;
}

inline void resolve_operands(const Function& function, Value value) {
    for (Value& operand : function.operands(value)) {
        if (function[operand].op == Op::nop) operand = resolve(function, operand);
    }
}

/// Resolves every operand, and takes the `nop`s out of the blocks.
void resolve_all(Context& context);

/// Empties `block` and returns its instructions, for a pass that rebuilds the block by appending them or replacements.
std::span<const Value> take_instructions(Function& function, BlockId block, ArenaVector<Value>& buffer);

inline bool has_divisions(const Function& function) {
    return function.may_have(Op::div) || function.may_have(Op::udiv) || function.may_have(Op::rem) ||
           function.may_have(Op::urem);
}

inline bool has_allocations(const Function& function) {
    return function.may_have(Op::allocate) || function.may_have(Op::allocate_array);
}

/// By block: whether it is one of `goals`, or has a path to one. Uses the storage of `goals` as its worklist.
std::span<bool> blocks_reaching(const Function& function, ArenaVector<BlockId> goals);

/// An address as a base value plus a constant.
struct Offset {
    Value base;
    int64_t bytes;
};

inline Offset split_offset(const Function& function, Value value, int64_t bytes = 0) {
    while (function[value].op == Op::add && function.is_constant(function[value].b())) {
        bytes = static_cast<int64_t>(static_cast<uint64_t>(bytes) + function[function[value].b()].imm);
        value = function[value].a();
    }
    return {value, bytes};
}

/// Whether the instruction is pure and safe to speculate: it may run anywhere that its operands are defined.
inline bool is_movable(const Function& function, const Inst& inst) {
    if (inst.op == Op::call_pure) return inst.signature().results.size() == 1;
    if (!has_any(inst.op, division_op)) return inst.op != Op::nop && !has_any(inst.op, impure);
    const Inst& divisor = function[inst.b()];
    return is_float(inst.type) || (divisor.op == Op::constant && divisor.imm > 0);
}

/// Store-to-load forwarding: converts a stored `value` to what a load of the same size with `access` would give.
Value as_loaded(Builder& builder, Value value, Access access);

Value zero_of(Function& function, Type type);

}  // namespace kiln::opt
