// Jump threading: when a predecessor already decides a block's branch, it gets its own copy of the block, which jumps
// straight to the branch's target. The branch may be decided by constant phi operands or by a dominating branch.

#include <algorithm>

#include "ir/evaluate.hpp"
#include "ir/fold.hpp"
#include "opt/passes.hpp"
#include "opt/ssa/duplicator.hpp"

namespace kiln::opt {

namespace {

constexpr uint32_t most_copied = 12;  // instructions of one block, besides its phis
constexpr int most_dominators_searched = 12;

class Threader {
public:
    explicit Threader(Context& context)
        : context_(context),
          function_(context.function),

          duplicator_(context),
          was_copied_(context.arena.array<bool>(function_.blocks.size())) {}

    void run() {
        uint32_t budget = 64 + function_.blocks.size() * 4;
        for (BlockId block : context_.blocks()) {
            if (!is_candidate(block)) continue;
            block_ = block;
            for (uint32_t i = function_.blocks[block].predecessors.size(); i-- != 0;) {
                uint32_t cost = function_.blocks[block].insts.size() + function_.blocks[block].successors.size();
                if (cost <= budget && thread(i)) budget -= cost;
            }
        }
        duplicator_.finish();
    }

private:
    /// Loop headers are excluded: threading through one would make the loop irreducible.
    bool is_candidate(BlockId block) {
        const Block& merge = function_.blocks[block];
        if (merge.predecessors.size() < 2 || merge.successors.size() < 2) return false;
        if (merge.insts.size() - phis_of(function_, block).size() > most_copied) return false;
        const BlockOrder& order = context_.order();
        auto is_behind = [&](BlockId from) {
            return from < was_copied_.size() && order.position(from) >= order.position(block);
        };
        if (std::any_of(merge.predecessors.begin(), merge.predecessors.end(), is_behind)) return false;
        context_.dominators();  // before anything changes
        return true;
    }

    bool thread(uint32_t index) {
        index_ = index;
        BlockId from = function_.blocks[block_].predecessors[index];
        const Inst& last = function_.terminator(block_);
        std::optional<int64_t> selector = value_on_edge(last.a(), 3);
        if (!selector && last.op == Op::branch) selector = outcome_above(from, last.a());
        const bool leaves_more = selector ? is_tested_again(last) : is_merge_of_constants(from, last);
        if (!selector && !leaves_more && !is_merged_comparison(last)) return false;
        context_.needs_follow_up |= leaves_more;
        was_copied_[block_] = true;
        BlockId copy = duplicator_.copy_for_edge(from, block_);
        if (selector) keep_only_successor(function_, copy, chosen_successor(function_, copy, *selector));
        return true;
    }

    /// Whether the block only branches on a phi whose operand on this edge is a comparison. Duplicating the branch then
    /// avoids materialising that comparison as 0 or 1.
    bool is_merged_comparison(const Inst& last) const {
        const Block& merge = function_.blocks[block_];
        if (last.op != Op::branch || merge.predecessors.size() < 2) return false;
        if (merge.insts.size() - phis_of(function_, block_).size() > 2) return false;
        const Value flag = tested_by(last);
        return incoming(flag) != flag && function_[incoming(flag)].op == Op::compare;
    }

    /// Whether the edge comes from another merge, whose constants would decide the branch, as those of an inlined
    /// `CompareTo` do. The copy becomes part of that merge, and the next round threads it.
    bool is_merge_of_constants(BlockId from, const Inst& last) const {
        const Value flag = tested_by(last), merged = incoming(flag);
        if (merged == flag || function_[merged].op != Op::phi || function_[merged].block != from) return false;
        return function_.blocks[from].successors.size() == 1 &&
               std::ranges::any_of(function_.operands(merged), [&](Value each) { return function_.is_constant(each); });
    }

    /// Whether a phi is constant on this edge, and decides a successor's branch too, which the next round threads.
    bool is_tested_again(const Inst& last) const {
        const Value flag = tested_by(last);
        if (incoming(flag) == flag || !function_.is_constant(incoming(flag))) return false;
        return std::ranges::any_of(function_.blocks[block_].successors.span(), [&](BlockId next) {
            const Inst& test = function_.terminator(next);
            if (test.op != Op::branch) return false;
            const Value tested = tested_by(test);
            return tested == flag ||
                   (function_[tested].op == Op::phi && std::ranges::count(function_.operands(tested), flag) != 0);
        });
    }

    Value tested_by(const Inst& last) const {
        const Inst& test = function_[last.a()];
        return test.op == Op::compare && function_.is_constant(test.b()) ? test.a() : last.a();
    }

    Value incoming(Value value) const {
        const Inst& inst = function_[value];
        return inst.op == Op::phi && inst.block == block_ ? function_.operands(value)[index_] : value;
    }

    std::optional<int64_t> value_on_edge(Value value, int depth) const {
        const Inst& inst = function_[incoming(value)];
        if (inst.op == Op::constant) return inst.imm;
        if (depth == 0 || function_[value].block != block_ || incoming(value) != value) return std::nullopt;
        if (inst.op == Op::load && inst.imm == 0 && inst.space == Space::invariant) {
            const Inst& object = function_[incoming(inst.a())];
            return object.op == Op::allocate ? value_on_edge(object.a(), 0) : std::nullopt;
        }
        if (!has_any(inst.op, scalar_op) || info(inst.op).arity > 2) return std::nullopt;
        std::optional<int64_t> a = value_on_edge(inst.a(), depth - 1);
        std::optional<int64_t> b = inst.b() != no_value ? value_on_edge(inst.b(), depth - 1) : 0;
        Value left = incoming(inst.a());
        bool tests_null = inst.op == Op::compare && is_equality(inst.condition()) && b == 0;
        if (tests_null && function_[left].type == Type::i64 && is_usable_address(function_, left, 0)) a = 1;
        if (!a || !b) return std::nullopt;
        const bool has_address = function_.addresses.may_include(*a) || function_.addresses.may_include(*b);
        if (has_address && !(inst.op == Op::compare && is_equality(inst.condition()))) return std::nullopt;
        return evaluate(inst, function_[left].type, *a, *b);
    }

    /// The value of `condition` when `known` has `outcome`, if they are the same test or opposite ones.
    std::optional<int64_t> implied(Value known, bool outcome, Value condition) const {
        if (known == incoming(condition)) return outcome;
        const Inst& first = function_[known];
        const Inst& second = function_[condition];
        if (first.op != Op::compare || second.op != Op::compare) return std::nullopt;
        if (first.a() != incoming(second.a()) || first.b() != incoming(second.b())) return std::nullopt;
        if (first.condition() == second.condition()) return outcome;
        if (first.condition() == negate(second.condition(), function_[first.a()].type)) return !outcome;
        return std::nullopt;
    }

    std::optional<int64_t> outcome_above(BlockId from, Value condition) const {
        BlockId to = block_;
        for (int step = 0; step < most_dominators_searched; ++step) {
            const ArenaVector<BlockId>& exits = function_.blocks[from].successors;
            const Inst& last = function_.terminator(from);
            if (to != no_block && last.op == Op::branch && exits[0] != exits[1]) {
                if (auto outcome = implied(last.a(), exits[0] == to, condition)) return outcome;
            }
            // A copied block no longer dominates what follows it.
            bool is_old = from < was_copied_.size();
            const ArenaVector<BlockId>& entries = function_.blocks[from].predecessors;
            to = entries.size() == 1 && !(is_old && was_copied_[from]) ? from : no_block;
            from = to != no_block ? entries[0] : is_old ? context_.dominators().parent(from) : no_block;
            if (from == no_block) break;
        }
        return std::nullopt;
    }

    Context& context_;
    Function& function_;

    Duplicator duplicator_;
    std::span<bool> was_copied_;
    BlockId block_ = no_block;
    uint32_t index_ = 0;  // of the edge into it
};

}  // namespace

void thread_jumps(Context& context) {
    if (context.blocks().size() > 3) Threader(context).run();
}

}  // namespace kiln::opt
