// Makes safepoint polls and side exits cheaper in innermost counted loops: by removing them, or by strip mining.

#include "opt/loops/polls.hpp"

#include <algorithm>
#include <bit>

#include "opt/loops/exits.hpp"
#include "opt/loops/induction.hpp"
#include "opt/passes.hpp"

namespace kiln::opt {

namespace {

/// The most instructions to run between polls: about 3 ms if every tenth one misses all caches.
constexpr int64_t longest_stretch = 1 << 18;
constexpr uint32_t largest_stripped = 32;         // in a larger loop the cost of a poll is negligible,
constexpr uint32_t largest_mostly_skipped = 128;  // unless it is within this size and usually runs only
constexpr float longest_usual_iteration = 16;     // this many instructions
constexpr int32_t strip_margin = 0xFF;            // keeps a strip's limit a stride away from wrapping
constexpr float least_stripped_iterations = 16;
constexpr float most_iterations_polled_late = 1.5;

/// One iteration in instructions, where copying or zeroing a struct counts for one in every 16 bytes.
uint32_t work_of(const Function& function, const Loop& loop) {
    int64_t work = size_of(function, loop);
    for (BlockId block : loop.blocks) {
        for (Value value : function.blocks[block].insts) {
            if (function[value].op == Op::copy || function[value].op == Op::zero)
                work += function[value].layout().size / 16;
        }
    }
    return static_cast<uint32_t>(std::min(work, longest_stretch));
}

bool is_poll_costly(const Function& function, const Loop& loop, uint32_t size) {
    if (size <= largest_stripped) return true;
    float executed = 0;
    for (BlockId block : loop.blocks)
        executed += function.blocks[block].weight * static_cast<float>(function.blocks[block].insts.size());
    return size <= largest_mostly_skipped && executed <= longest_usual_iteration * function.blocks[loop.header].weight;
}

/// Whether the enclosing loop, if there is one, always polls before it reaches this one.
bool is_polled_outside(Context& context, const Loop& loop) {
    constexpr int most_searched = 32;
    BlockId block = loop.header;
    for (int i = 0; loop.parent && i < most_searched; ++i) {
        block = context.dominators().parent(block);
        if (!context.loops().contains(*loop.parent, block)) break;
        if (context.loops().of(block) == loop.parent && has_poll(context.function, block)) return true;
    }
    return loop.parent == nullptr;
}

/// Strip mining: wraps a loop in an outer loop that polls. The inner loop exits at the end of each strip, and the outer
/// one then repeats the original exit test.
class StripMiner : Builder {
public:
    StripMiner(Context& context, const Loop& loop, Induction& induction, const LoopTest& test)
        : Builder(context.function),
          context_(context),
          loop_(loop),
          induction_(induction),
          test_(test),
          preheader_(preheader_of(context, loop)),
          length_(static_cast<int32_t>(longest_stretch /
                                       std::bit_ceil(std::max(work_of(function, loop), largest_stripped)))) {}

    bool run() {
        bool rises = test_.right_stride == 0;
        Value counter = rises ? test_.left : test_.right, limit = rises ? test_.right : test_.left;
        BlockId latch = induction_.latch();
        if (induction_.is_inside(limit) || test_.gain() >= strip_margin || function[test_.branch].block != latch)
            return false;
        std::optional<SiteId> poll = remove_polls(context_, loop_);
        if (!poll) return false;
        site = *poll;

        uint32_t stay = function.blocks[latch].successors[0] == loop_.header ? 0 : 1;
        BlockId exit = function.blocks[latch].successors[1 - stay];
        BlockId retest = split_edge(function, exit, predecessor_index(function, exit, latch));
        BlockId outer = split_edge(function, loop_.header, predecessor_index(function, loop_.header, preheader_));
        BlockId again = function.add_block();

        reopen(outer);
        for (Value phi : phis_of(function, loop_.header)) carry(phi, outer);
        Value nearer = strip_limit(induction_.initial(*this, counter), limit, rises);
        append({.op = Op::jump});

        const Inst branch = function[test_.branch];
        reopen(latch);
        Condition condition = stay == 0 ? test_.condition : negate(test_.condition, Type::i32);
        Value goes_on = rises ? compare(condition, counter, nearer) : compare(condition, nearer, counter);
        append({.op = Op::branch, .operands = {goes_on}, .imm = branch.imm});

        reopen(retest);
        append({.op = Op::branch,
                .operands = {compare(negate(test_.condition, Type::i32), test_.left, test_.right)},
                .imm = certain - 1});
        function.add_edge(retest, again);

        block = again;
        append({.op = Op::poll});
        jump(outer);
        return true;
    }

private:
    /// Removes a block's terminator, keeping its edges, so that more can be appended.
    void reopen(BlockId at) {
        block = at;
        function.terminator(block) = {};
        function.blocks[block].insts.pop_back();
    }

    void carry(Value phi, BlockId outer) {
        Inst carried{.op = Op::phi, .type = type_of(phi)};
        const Value inputs[] = {induction_.entering(phi), induction_.next(phi)};
        function.set_operands(carried, inputs);
        Value value = append(carried);
        function.operands(phi)[predecessor_index(function, loop_.header, outer)] = value;
    }

    /// The counter's limit for one strip. If the addition wraps, each strip is a single iteration, which is still
    /// correct.
    Value strip_limit(Value start, Value limit, bool rises) {
        Value end = binary(Op::add, start, i32(rises ? length_ : -length_));
        end = rises ? binary(Op::bit_and, end, i32(~strip_margin)) : binary(Op::bit_or, end, i32(strip_margin));
        return select(compare(rises ? Condition::lt : Condition::gt, end, limit), end, limit);
    }

    Context& context_;
    const Loop& loop_;
    Induction& induction_;
    LoopTest test_;
    BlockId preheader_;
    int32_t length_;  // of a strip, as a distance of the counter
};

/// For a loop that seldom repeats, such as the search of a hash bucket.
bool poll_only_on_repeating(Context& context, const Loop& loop) {
    Function& function = context.function;
    const BlockId latch = latch_of(context, loop);
    if (latch == no_block || !is_polled_outside(context, loop)) return false;
    const std::optional<SiteId> site = remove_polls(context, loop);
    if (!site) return false;
    const BlockId again = split_edge(function, loop.header, predecessor_index(function, loop.header, latch));
    place_before_terminator(function, again, function.add({.op = Op::poll, .site = *site}));
    return true;
}

/// Whether the loop ends on comparing a 32-bit counter in any way, as a `foreach` over a list does without a sign.
bool tests_a_counter(Context& context, const Loop& loop, const Induction& induction) {
    const Function& function = context.function;
    const auto is_counter = [&](Value value) {
        return function[value].type == Type::i32 && induction.is_inside(value) && induction.is_linear(value);
    };
    return std::ranges::any_of(loop.blocks, [&](BlockId block) {
        const Inst& last = function.terminator(block);
        if (last.op != Op::branch || function[last.a()].op != Op::compare) return false;
        const auto is_outside = [&](BlockId next) { return !context.loops().contains(loop, next); };
        const Inst& comparison = function[last.a()];
        return std::ranges::any_of(function.blocks[block].successors.span(), is_outside) &&
               (is_counter(comparison.a()) || is_counter(comparison.b()));
    });
}

/// Whether the loop's header only tests for its side exit, and that is a single block.
bool can_move_exit(const Function& function, BlockId header) {
    const auto is_of_exit = [&](Value value) {
        const Inst& inst = function[value];
        return inst.op == Op::phi || inst.op == Op::poll || inst.op == Op::branch || is_exit_flag(inst);
    };
    if (!ends_in_exit(function, header)) return false;
    const Block& exit = function.blocks[function.blocks[header].successors[0]];
    return exit.successors.empty() && exit.predecessors.size() == 1 &&
           std::ranges::all_of(function.blocks[header].insts.span(), is_of_exit);
}

/// Moves the side exit from the header of a loop that has just been strip-mined to the start of each strip.
void move_exit_out(Function& function, BlockId header, BlockId latch) {
    const uint32_t entry = function.blocks[header].predecessors[0] == latch ? 1 : 0;
    const BlockId outer = function.blocks[header].predecessors[entry], exit = function.blocks[header].successors[0];
    for (Value value : function.blocks[exit].insts) {
        for (Value& operand : function.operands(value)) {
            if (function[operand].op == Op::phi && function[operand].block == header)
                operand = function.operands(operand)[entry];
        }
    }
    Inst branch = function.terminator(header);
    const Inst flag = function[branch.a()];
    remove_exit(function, header);
    function.terminator(outer) = {};
    function.blocks[outer].insts.pop_back();
    branch.operands[0] = append_to(function, outer, flag);
    append_to(function, outer, branch);
    function.add_edge(outer, exit);
    std::swap(function.blocks[outer].successors[0], function.blocks[outer].successors[1]);
}

/// Whether an innermost loop may run for so long that it needs a side exit. If it is also counted, this moves the exit
/// between its strips.
bool place_exit_if_lasting(Context& context, const Loop& loop) {
    Function& function = context.function;
    const float entries = function.blocks[preheader_of(context, loop)].weight;
    if (function.blocks[loop.header].weight < least_iterations_with_exit * entries) return false;
    if (latch_of(context, loop) == no_block) return true;
    Induction induction(context, loop);
    const LoopTest test = induction.find_test();
    if (loop.parent != nullptr) return !test && !tests_a_counter(context, loop, induction);
    if (!test) return true;
    if (induction.constant_repeats(test).value_or(longest_stretch) * work_of(function, loop) < longest_stretch)
        return false;
    if (can_move_exit(function, loop.header) && StripMiner(context, loop, induction, test).run())
        move_exit_out(function, loop.header, induction.latch());
    return true;
}

/// Whether no counter bounds the loop. An exit would keep an interpreter's `switch` from being copied into each case.
bool needs_optional_exit(Context& context, const Loop& loop) {
    const auto is_switch = [&](BlockId block) { return context.function.terminator(block).op == Op::jump_table; };
    if (std::ranges::any_of(loop.blocks, is_switch) || latch_of(context, loop) == no_block) return false;
    return !tests_a_counter(context, loop, Induction(context, loop));
}

}  // namespace

void thin_exits(Context& context) {
    Function& function = context.function;
    const auto has_exit = [&](BlockId block) { return ends_in_exit(function, block); };
    if (std::ranges::none_of(context.blocks(), has_exit)) return;
    add_preheaders(context);
    context.weigh();
    for (const Loop* loop : context.loops().all()) {
        if (!loop->is_natural || !loop->is_innermost || has_calls(function, *loop)) continue;
        if (std::ranges::none_of(loop->blocks, has_exit)) continue;
        const bool may_last = place_exit_if_lasting(context, *loop);
        for (BlockId block : loop->blocks) {
            if (!has_exit(block)) continue;
            if (!may_last || (is_optional_exit(function, block) && !needs_optional_exit(context, *loop)))
                remove_exit(function, block);
        }
    }
    context.graph_changed();
    context.needs_follow_up = true;
}

bool has_poll(const Function& function, BlockId block) {
    const ArenaVector<Value>& insts = function.blocks[block].insts;
    return std::any_of(insts.begin(), insts.end(), [&](Value value) { return function[value].op == Op::poll; });
}

bool has_calls(const Function& function, const Loop& loop) {
    for (BlockId block : loop.blocks) {
        for (Value value : function.blocks[block].insts) {
            Op op = function[value].op;
            if (has_any(op, call_op | service_op) && op != Op::poll && op != Op::stack_allocate) return true;
        }
    }
    return false;
}

std::optional<SiteId> remove_polls(Context& context, const Loop& loop) {
    Function& function = context.function;
    Value removed = no_value;
    for (BlockId block : loop.blocks) {
        ArenaVector<Value>& insts = function.blocks[block].insts;
        for (uint32_t i = insts.size(); i-- != 0;) {
            if (function[insts[i]].op != Op::poll) continue;
            removed = insts[i];
            insts.erase(i);
        }
    }
    if (removed == no_value) return std::nullopt;
    if (!is_polled_outside(context, loop)) place_before_terminator(function, preheader_of(context, loop), removed);
    return function[removed].site;
}

void remove_stray_polls(Context& context) {
    Function& function = context.function;
    // A cycle through a handler is not among the loops.
    if (!function.may_have(Op::poll) || !function.regions.empty()) return;
    const Loops* loops = context.has_loops() ? &context.loops() : nullptr;
    if (loops != nullptr && !std::ranges::all_of(loops->all(), &Loop::is_natural)) return;
    for (BlockId block : context.blocks()) {
        // Every cycle through a block of a loop passes its header.
        const Loop* loop = loops != nullptr ? loops->of(block) : nullptr;
        if (loop != nullptr && (block == loop->header || !has_poll(function, loop->header))) continue;
        ArenaVector<Value>& insts = function.blocks[block].insts;
        for (uint32_t i = insts.size(); i-- != 0;) {
            if (function[insts[i]].op == Op::poll) insts.erase(i);
        }
    }
}

void thin_polls(Context& context) {
    add_preheaders(context);
    context.weigh();
    Function& function = context.function;
    bool changed = false;
    for (const Loop* loop : context.loops().all()) {
        if (!loop->is_natural || !loop->is_innermost || has_calls(function, *loop)) continue;
        float iterations = function.blocks[loop->header].weight / function.blocks[preheader_of(context, *loop)].weight;
        Induction induction(context, *loop);
        LoopTest test = induction.find_test();
        uint32_t size = work_of(function, *loop);
        if (test && induction.constant_repeats(test).value_or(longest_stretch) * size < longest_stretch) {
            remove_polls(context, *loop);
        } else if (iterations <= most_iterations_polled_late) {
            changed |= poll_only_on_repeating(context, *loop);
        } else if (test && is_poll_costly(function, *loop, size) && iterations >= least_stripped_iterations &&
                   function.blocks[loop->header].weight >= least_stripped_iterations) {
            changed |= StripMiner(context, *loop, induction, test).run();
        }
    }
    if (!changed) return;
    context.graph_changed();
    context.needs_follow_up = true;
}

}  // namespace kiln::opt
