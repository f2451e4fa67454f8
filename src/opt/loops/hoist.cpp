// Loop-invariant code motion (LICM), and loop versioning. Versioning puts guards before a loop, which prove that its
// checks cannot fail and that its rarely taken invariant branches are not taken, and then removes those. If a guard
// fails, an unchanged copy of the loop runs instead.

#include <algorithm>

#include "opt/loops/loop_motion.hpp"
#include "opt/passes.hpp"
#include "opt/ssa/duplicator.hpp"

namespace kiln::opt {

namespace {

constexpr uint32_t largest_versioned = 400;  // instructions
constexpr uint32_t deepest_nest = 6;         // a loop with more levels of loops inside it is left alone
constexpr float least_versioned_weight = 0.5F;
constexpr float least_hoisted_weight = 0.05F;

/// Carries out a plan.
class Hoister final : public MotionPlan {
public:
    using MotionPlan::MotionPlan;

    void hoist(Speculation speculation) {
        if (plan_without_guards(speculation)) apply();
    }

    void version(Duplicator& duplicator) {
        slow_entry_ = function_.add_block();
        BlockId slow_header = duplicator.copy_loop(loop_, preheader_, slow_entry_);
        append_to(function_, slow_entry_, {.op = Op::jump, .site = function_.terminator(preheader_).site});
        function_.blocks[slow_entry_].successors.push_back(context_.arena, slow_header);
        apply();
    }

private:
    void apply() {
        before_.emplace(function_, preheader_);
        for (const Step& step : steps_) apply(step);
        before_->finish();
        for (BlockId block : loop_.blocks) {
            ArenaVector<Value>& insts = function_.blocks[block].insts;
            auto has_left = [&](Value value) { return function_[value].block != block; };
            insts.truncate(static_cast<uint32_t>(std::remove_if(insts.begin(), insts.end(), has_left) - insts.begin()));
        }
        for (const Step& step : steps_) {
            if (step.kind != Step::guard_branch) continue;
            const Inst& branch = function_[step.value];
            keep_only_successor(function_, branch.block, branch.imm > rare ? 0 : 1);
        }
        context_.needs_simplifying |= steps_.size() > 1;
    }

    void require(Condition condition, Value a, Value b) {
        before_->require(before_->compare(condition, a, b), slow_entry_);
    }

    Value provide(Value value) override {
        if (!is_inside(value)) return value;
        for (size_t i = 0; i < function_.operands(value).size(); ++i) provide(function_.operands(value)[i]);
        if (motion_of(value) == Motion::movable_if_non_null)
            require(Condition::ne, function_[value].a(), before_->i64(0));
        function_[value].block = before_->block;
        // The flag may depend on a check that stays in the loop.
        if (function_[value].op != Op::load) function_[value].non_null = false;
        function_.blocks[before_->block].insts.push_back(context_.arena, value);
        return value;
    }

    void apply(const Step& step) {
        const Inst inst = function_[step.value];
        switch (step.kind) {
        case Step::move: provide(step.value); return;
        case Step::guard_branch:
            return require(inst.imm > rare ? Condition::ne : Condition::eq, provide(inst.a()), before_->i32(0));
        case Step::guard_check: guard_check(inst); break;
        case Step::guard_range: guard_range(inst); break;
        case Step::guard_pointer:
            require(Condition::uge, provide(pointer_behind(inst.a())), before_->i64(null_page_size));
            break;
        }
        function_[step.value] = {};
    }

    void guard_check(const Inst& check) {
        Value a = provide(check.a());
        switch (check.op) {
        case Op::check_null: return require(Condition::ne, a, before_->i64(0));
        case Op::check_address: return require(Condition::uge, a, before_->i64(null_page_size));
        case Op::check_bounds: return require(Condition::ult, a, provide(check.b()));
        default: return require(Condition::eq, a, before_->i32(0));
        }
    }

    /// A linear index is in range on every iteration if it is on the first and on the last, computed without wrapping.
    void guard_range(const Inst& check) {
        Builder& build = *before_;
        if (repeats_ == no_value) repeats_ = count_repeats(*before_, range_test_, slow_entry_);
        Value length = provide(check.b());
        Value first = initial(build, check.a());
        Value step = build.emit(Op::sext32, Type::i64, stride(build, check.a()));
        BlockId tester = function_[range_test_.branch].block;
        bool follows_test = tester != check.block && context_.dominators().dominates(tester, check.block);
        Value travel = build.binary(Op::mul, build.offset(repeats_, follows_test ? -1 : 0), step);
        Value last = build.binary(Op::add, build.emit(Op::zext32, Type::i64, first), travel);
        // When the index rises, the last test covers the first.
        if (!function_.is_constant(step) || function_[step].imm < 0) require(Condition::ult, first, length);
        require(Condition::ult, last, build.emit(Op::zext32, Type::i64, length));
    }

    std::optional<PreheaderBuilder> before_;
    BlockId slow_entry_ = no_block;
    Value repeats_ = no_value;
};

void hoist_invariants(Context& context, Speculation speculation) {
    add_preheaders(context);
    context.weigh();
    MotionTables tables(context);
    std::span<uint32_t> heights = context.arena.array<uint32_t>(context.function.blocks.size());
    for (const Loop* loop : context.loops().all()) {
        uint32_t height = heights[loop->header];
        if (loop->parent) heights[loop->parent->header] = std::max(heights[loop->parent->header], height + 1);
        if (context.function.blocks[loop->header].weight < least_hoisted_weight) continue;
        if (loop->is_natural && height <= deepest_nest) Hoister(context, *loop, tables).hoist(speculation);
    }
}

}  // namespace

void hoist_speculatively(Context& context) { hoist_invariants(context, Speculation::fields); }

void hoist_without_speculation(Context& context) { hoist_invariants(context, Speculation::none); }

void remove_cast_marks(Context& context) {
    Function& function = context.function;
    if (!std::exchange(function.has_unchecked_casts, false)) return;
    for (BlockId block : context.blocks()) {
        ArenaVector<Value>& insts = function.blocks[block].insts;
        auto is_mark = [&](Value value) { return is_unchecked_cast(function, function[value]); };
        insts.truncate(static_cast<uint32_t>(std::remove_if(insts.begin(), insts.end(), is_mark) - insts.begin()));
    }
    context.needs_cleaning = true;
}

void version_loops(Context& context) {
    add_preheaders(context);
    context.weigh();
    Function& function = context.function;
    MotionTables tables(context);
    Duplicator duplicator(context);
    for (const Loop* loop : context.loops().all()) {
        if (!loop->is_natural || !loop->is_innermost || function.blocks[loop->header].weight < least_versioned_weight)
            continue;
        if (size_of(function, *loop) > largest_versioned) continue;
        Hoister hoister(context, *loop, tables);
        if (hoister.plan_with_guards()) hoister.version(duplicator);
    }
    duplicator.finish();
}

}  // namespace kiln::opt
