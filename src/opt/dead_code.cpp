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
    constexpr int most_rounds = 4;  // each round frees the phis of one more enclosing loop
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

}  // namespace

void remove_dead_code(Context& context) {
    remove_trivial_phis(context);
    Function& function = context.function;
    std::span<bool> live = context.arena.array<bool>(function.insts.size());
    ArenaVector<Value> pending;
    auto mark = [&](Value value) {
        if (live[value]) return;
        live[value] = true;
        pending.push_back(context.arena, value);
    };
    for (BlockId block : context.blocks()) {
        for (Value value : function.blocks[block].insts) {
            if (must_stay(function, function[value])) mark(value);
            while (!pending.empty()) {
                Value user = pending.back();
                pending.pop_back();
                for (Value& operand : function.operands(user)) mark(operand = resolve(function, operand));
            }
        }
    }
    for (BlockId block : context.blocks()) {
        ArenaVector<Value>& insts = function.blocks[block].insts;
        uint32_t kept = 0;
        for (Value value : insts) {
            if (live[value])
                insts[kept++] = value;
            else
                function[value] = {};
        }
        context.needs_cleaning |= kept == 1 || !function.regions.empty();
        insts.truncate(kept);
    }
}

}  // namespace kiln::opt
