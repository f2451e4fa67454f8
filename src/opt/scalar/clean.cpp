#include <algorithm>

#include "opt/passes.hpp"

namespace kiln::opt {

namespace {

class Cleaner {
public:
    explicit Cleaner(Context& context) : context_(context), function_(context.function) {}

    void run() {
        for (BlockId block : context_.blocks()) fold_terminator(block);
        refresh();
        remove_dead_pads();
        refresh();
        std::span<const BlockId> blocks = context_.blocks();
        for (size_t i = blocks.size(); i-- != 0;) {
            if (function_.blocks[blocks[i]].insts.empty()) continue;
            if (changed_) fold_terminator(blocks[i]);
            bypass_if_empty(blocks[i]);
        }
        for (BlockId block : blocks) {
            while (absorb_successor(block)) changed_ = true;
        }
        refresh();
        if (replaced_) resolve_all(context_);
        context_.needs_cleaning = false;
    }

private:
    void refresh() {
        if (changed_) context_.graph_changed();
        changed_ = false;
    }

    void fold_terminator(BlockId block) {
        const Inst& last = function_.terminator(block);
        if (last.op != Op::branch && last.op != Op::jump_table) return;
        const ArenaVector<BlockId>& successors = function_.blocks[block].successors;
        if (function_.is_constant(last.a())) {
            keep_only_successor(function_, block, chosen_successor(function_, block, function_[last.a()].imm));
        } else if (std::all_of(successors.begin(), successors.end(), [&](BlockId to) { return to == successors[0]; })) {
            keep_only_successor(function_, block, 0);
        } else {
            return;
        }
        changed_ = true;
    }

    /// Whether the landing pad only rethrows, as is left of a `finally` that called an empty `Dispose`.
    bool only_resumes(const Region& region) const {
        const ArenaVector<Value>& insts = function_.blocks[region.pad].insts;
        if (region.kind != Region::Kind::cleanup || insts.size() != 4) return false;
        if (function_[insts[2]].op != Op::call_runtime || function_[insts[3]].op != Op::unreachable) return false;
        std::span<Value> call = function_.operands(insts[2]);
        auto is_received = [&](Value value) {
            return function_[value].op == Op::load && function_[function_[value].a()].op == Op::thread;
        };
        return call.size() == 3 && call[1] == insts[0] && call[2] == insts[1] && is_received(call[1]) &&
               is_received(call[2]);
    }

    void remove_dead_pads() {
        if (function_.regions.empty()) return;
        std::span<bool> can_throw = context_.arena.array<bool>(function_.regions.size());
        for (BlockId block : context_.blocks()) {
            for (Value value : function_.blocks[block].insts) {
                if (!has_any(function_[value].op, throws)) continue;
                RegionId region = function_.sites[function_[value].site].region;
                for (; region != no_region && !can_throw[region]; region = function_.regions[region].parent) {
                    can_throw[region] = true;
                }
            }
        }
        for (uint32_t i = 0; i < function_.regions.size(); ++i) {
            if (function_.regions[i].pad == no_block || (can_throw[i] && !only_resumes(function_.regions[i]))) continue;
            function_.regions[i].pad = no_block;
            changed_ = context_.needs_promoting = context_.needs_simplifying = true;
        }
    }

    bool is_preheader(BlockId block, BlockId target) const {
        const BlockOrder& order = context_.order();
        const ArenaVector<BlockId>& entries = function_.blocks[target].predecessors;
        auto is_behind = [&](BlockId from) { return order.position(from) >= order.position(target); };
        return !is_behind(block) && std::any_of(entries.begin(), entries.end(), is_behind);
    }

    void bypass_if_empty(BlockId block) {
        Block& empty = function_.blocks[block];
        if (empty.insts.size() != 1 || function_.terminator(block).op != Op::jump || empty.predecessors.empty()) return;
        BlockId target = empty.successors[0];
        ArenaVector<BlockId>& entries = function_.blocks[target].predecessors;
        if (target == block || (context_.keeps_preheaders && is_preheader(block, target))) return;
        if (!phis_of(function_, target).empty()) {
            // Each phi operand needs its own edge, and parallel edges must carry equal operands.
            bool is_parallel = predecessor_index(function_, target, empty.predecessors[0]) != entries.size();
            if (empty.predecessors.size() != 1 || is_parallel) return;
        }
        entries[predecessor_index(function_, target, block)] = empty.predecessors[0];
        for (BlockId from : empty.predecessors.span().subspan(1)) entries.push_back(context_.arena, from);
        for (BlockId from : empty.predecessors) {
            ArenaVector<BlockId>& exits = function_.blocks[from].successors;
            *std::find(exits.begin(), exits.end(), block) = target;
        }
        function_.terminator(block) = {};
        empty = {};
        changed_ = true;
    }

    bool absorb_successor(BlockId block) {
        Block& first = function_.blocks[block];
        if (first.successors.size() != 1 || first.successors[0] == block) return false;
        BlockId next = first.successors[0];
        Block& second = function_.blocks[next];
        if (second.predecessors.size() != 1) return false;
        function_.terminator(block) = {};
        first.insts.pop_back();
        for (Value value : second.insts) {
            if (function_[value].op == Op::phi) {
                replace(function_, value, function_.operands(value)[0]);
                replaced_ = true;
            } else {
                function_[value].block = block;
                first.insts.push_back(context_.arena, value);
            }
        }
        first.successors = second.successors;
        for (BlockId to : first.successors) {
            function_.blocks[to].predecessors[predecessor_index(function_, to, next)] = block;
        }
        second = {};
        return true;
    }

    Context& context_;
    Function& function_;
    bool changed_ = false;
    bool replaced_ = false;
};

}  // namespace

void clean_graph(Context& context) { Cleaner(context).run(); }

void clean_graph_and_preheaders(Context& context) {
    context.keeps_preheaders = false;
    Cleaner(context).run();
}

}  // namespace kiln::opt
