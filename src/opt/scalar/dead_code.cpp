#include "ir/fold.hpp"
#include "opt/passes.hpp"

namespace kiln::opt {

namespace {

bool must_stay(const Function& function, const Inst& inst) {
    if (inst.op == Op::allocate) return false;
    if (inst.op == Op::allocate_array) return possible_bits(function, inst.b()) > UINT16_MAX;
    return has_any(inst.op, effect | throws | terminator) || inst.is_volatile;
}

/// The one value besides itself that a phi merges, or none.
Value sole_input(const Function& function, Value phi) {
    Value sole = no_value;
    for (Value operand : function.operands(phi)) {
        operand = resolve(function, operand);
        if (operand == phi || operand == sole) continue;
        if (sole != no_value) return no_value;
        sole = operand;
    }
    return sole;
}

void remove_trivial_phis(Context& context) {
    constexpr int most_rounds = 4;  // each round can remove the phis of one more enclosing loop
    Function& function = context.function;
    bool changed = true;
    for (int round = 0; changed && round < most_rounds; ++round) {
        changed = false;
        for (BlockId block : context.blocks()) {
            for (Value value : function.blocks[block].insts) {
                if (function[value].op == Op::nop) continue;
                if (function[value].op != Op::phi) break;
                if (Value sole = sole_input(function, value)) {
                    replace(function, value, sole);
                    changed = context.needs_simplifying = true;
                }
            }
        }
    }
}

/// Mark and sweep in one backward pass, which sees every use of a value before its definition. Uses by loop phis are
/// the exception, and go through a worklist.
class Sweeper {
public:
    explicit Sweeper(Context& context)
        : context_(context), function_(context.function), states_(context.arena.array<State>(function_.insts.size())) {}

    void run() {
        ArenaVector<BlockId> with_unused;
        std::span<const BlockId> blocks = context_.blocks();
        for (size_t i = blocks.size(); i-- != 0;) {
            context_.needs_cleaning |= function_.blocks[blocks[i]].insts.size() == 1;
            if (!is_all_used(blocks[i])) with_unused.push_back(context_.arena, blocks[i]);
        }
        while (!revived_.empty()) {
            Value value = revived_.back();
            revived_.pop_back();
            use_operands(value);
        }
        for (BlockId block : with_unused) sweep(block);
        context_.needs_cleaning |= !function_.regions.empty();
    }

private:
    enum class State : uint8_t { unseen, used, passed_over };

    void use_operands(Value user) {
        for (Value& operand : function_.operands(user)) {
            operand = resolve(function_, operand);
            if (std::exchange(states_[operand], State::used) == State::passed_over)
                revived_.push_back(context_.arena, operand);
        }
    }

    bool is_all_used(BlockId block) {
        bool all = true;
        std::span<const Value> insts = function_.blocks[block].insts.span();
        for (size_t i = insts.size(); i-- != 0;) {
            if (states_[insts[i]] == State::used || must_stay(function_, function_[insts[i]])) {
                use_operands(insts[i]);
            } else {
                states_[insts[i]] = State::passed_over;
                all = false;
            }
        }
        return all;
    }

    void sweep(BlockId block) {
        ArenaVector<Value>& insts = function_.blocks[block].insts;
        uint32_t kept = 0;
        for (Value value : insts) {
            if (states_[value] == State::passed_over)
                function_[value] = {};
            else
                insts[kept++] = value;
        }
        context_.needs_cleaning |= kept == 1;
        insts.truncate(kept);
    }

    Context& context_;
    Function& function_;
    std::span<State> states_;
    ArenaVector<Value> revived_;  // found to be used after they were passed over
};

}  // namespace

void remove_dead_code(Context& context) {
    remove_trivial_phis(context);
    Sweeper(context).run();
}

}  // namespace kiln::opt
