#include "opt/loops/loop_motion.hpp"

#include <algorithm>

#include "ir/fold.hpp"

namespace kiln::opt {

namespace {

constexpr uint32_t most_writes = 24;  // tracked by address; further ones only by alias class
constexpr uint32_t most_steps_searched = 64;
constexpr float least_share = 0.02F;  // of the iterations, for a block worth hoisting from

}  // namespace

MotionTables::MotionTables(Context& context)
    : motions(context.arena.array<Motion>(context.function.insts.size())),
      first_use(context.arena.array<BlockId>(context.function.insts.size())),
      safeties(context.arena.array<Safety>(context.function.blocks.size())),
      is_kept(context.arena.array<bool>(context.function.blocks.size())) {
    const Function& function = context.function;
    for (BlockId block : context.blocks()) {
        for (Value value : function.blocks[block].insts) {
            const Inst& inst = function[value];
            bool proves_non_null = inst.op == Op::check_null || inst.op == Op::load || inst.op == Op::store;
            if (proves_non_null && first_use[inst.a()] == 0) first_use[inst.a()] = block + 1;
        }
    }
}

MotionPlan::MotionPlan(Context& context, const Loop& loop, MotionTables& tables)
    : Induction(context, loop),
      context_(context),
      preheader_(preheader_of(context, loop)),
      tables_(tables),
      entries_(function_.blocks[preheader_].weight) {}

bool MotionPlan::plan_with_guards() {
    may_guard_ = true;
    for (int attempt = 0; attempt < 3; ++attempt) {
        if (plan()) return cost_ > 0 && benefit_ > entries_ * (3 + 1.5F * cost_);
    }
    return false;
}

bool MotionPlan::plan_without_guards(Speculation speculation) {
    speculation_ = speculation;
    may_guard_ = false;
    plan();
    return !steps_.empty();
}

/// Plans optimistically, assuming that each strongly biased branch will become a guard. If one cannot, this records
/// that in `is_kept` and returns false, and the caller tries again.
bool MotionPlan::plan() {
    steps_.clear();
    benefit_ = cost_ = 0;
    range_test_ = {};
    has_tested_counter_ = false;
    survey();
    bool is_sound = true;
    for (BlockId block : loop_.blocks) tables_.safeties[block] = Safety::unreached;
    tables_.safeties[loop_.header] = Safety::before_effects;
    for (BlockId block : loop_.blocks) {
        safety_ = tables_.safeties[block];
        if (safety_ == Safety::unreached) continue;
        weight_ = function_.blocks[block].weight;
        if (block != loop_.header && function_.blocks[block].predecessors.size() > 1)
            lower_safety(Safety::unconditional);
        for (Value value : function_.blocks[block].insts) plan_instruction(value);
        is_sound &= plan_exits(block);
    }
    return is_sound;
}

/// If the block's branch could become a guard, the successor that would remain.
std::optional<uint32_t> MotionPlan::likely_successor(BlockId block) const {
    const Inst& last = function_.terminator(block);
    if (!may_guard_ || last.op != Op::branch || tables_.is_kept[block]) return std::nullopt;
    if (last.imm > rare && last.imm < certain - rare) return std::nullopt;
    uint32_t index = last.imm > rare ? 0 : 1;
    bool stays = loops_.contains(loop_, function_.blocks[block].successors[index]);
    return stays && could_be_invariant(last.a(), 6) ? std::optional(index) : std::nullopt;
}

bool MotionPlan::could_be_invariant(Value value, int depth) const {
    if (!is_inside(value)) return true;
    const Inst& inst = function_[value];
    if (depth == 0 || (inst.op != Op::load && !is_movable(function_, inst))) return false;
    std::span<Value> operands = function_.operands(value);
    return std::all_of(operands.begin(), operands.end(), [&](Value of) { return could_be_invariant(of, depth - 1); });
}

/// Collects the writes and calls of the blocks that remain reachable once the guards have passed.
void MotionPlan::survey() {
    writes_.clear();
    writes_.push_back(context_.arena, {});
    calls_ = 0;
    for (BlockId block : loop_.blocks) tables_.safeties[block] = Safety::unreached;
    tables_.safeties[loop_.header] = Safety::unknown;
    for (BlockId block : loop_.blocks) {
        bool is_reached = !may_guard_ || tables_.safeties[block] != Safety::unreached;
        for (Value value : function_.blocks[block].insts) {
            if (value < tables_.motions.size()) tables_.motions[value] = Motion::variant;
            if (may_write(function_[value])) survey_write(function_[value], is_reached);
        }
        std::optional<uint32_t> likely = likely_successor(block);
        const ArenaVector<BlockId>& exits = function_.blocks[block].successors;
        for (uint32_t i = 0; is_reached && i < exits.size(); ++i) {
            if (likely.value_or(i) == i && loops_.contains(loop_, exits[i]))
                tables_.safeties[exits[i]] = Safety::unknown;
        }
    }
}

void MotionPlan::survey_write(const Inst& inst, bool is_reached) {
    if (!is_reached) {
        // Removing a call from the loop frees registers, and lets loads be hoisted.
        if (is_call(inst.op)) benefit_ += function_.blocks[loop_.header].weight;
        return;
    }
    if (is_call(inst.op)) calls_ += function_.blocks[inst.block].weight;
    Location location = location_written_by(function_, inst);
    if (location.size == 0 || writes_.size() > most_writes)
        writes_[0].classes |= location.classes;
    else
        writes_.push_back(context_.arena, location);
}

void MotionPlan::lower_safety(Safety to) { safety_ = std::max(safety_, to); }

bool MotionPlan::is_hot() const {
    return weight_ > entries_ && weight_ >= least_share * function_.blocks[loop_.header].weight;
}

void MotionPlan::add_step(Step::Kind kind, Value value, float cost) {
    steps_.push_back(context_.arena, {kind, value});
    benefit_ += weight_;
    cost_ += cost;
}

Motion MotionPlan::motion_of_operands(Value value) const {
    Motion motion = Motion::movable;
    for (Value operand : function_.operands(value)) motion = std::min(motion, motion_of(operand));
    return motion;
}

void MotionPlan::plan_instruction(Value value) {
    const Inst& inst = function_[value];
    if (inst.op == Op::phi || inst.op == Op::poll || has_any(inst.op, terminator)) return;
    if (is_unchecked_cast(function_, inst))
        return lower_safety(safety_ > Safety::unconditional ? Safety::unknown : safety_);
    if (has_any(inst.op, check_op)) {
        if (!plan_check(value)) lower_safety(Safety::same_class);
        return;
    }
    Motion motion = std::min(motion_of_operands(value), own_motion(inst));
    if (motion == Motion::movable && inst.op == Op::load) motion = motion_of_load(inst);
    if (value < tables_.motions.size())
        tables_.motions[value] = motion;
    else
        motion = Motion::variant;
    if (motion >= Motion::movable) {
        if (has_any(inst.op, throws) || is_worth_moving(inst)) {
            add_step(Step::move, value, motion == Motion::movable_if_non_null ? 0.25F : 0);
        }
    } else if (has_any(inst.op, throws) && inst.op != Op::allocate) {
        lower_safety(Safety::same_class);
    } else if (has_any(inst.op, effect) || inst.is_volatile) {
        lower_safety(Safety::unconditional);
    }
}

Motion MotionPlan::own_motion(const Inst& inst) const {
    if (is_movable(function_, inst)) return Motion::movable;
    if (has_any(inst.op, division_op)) return safety_ <= Safety::unconditional ? Motion::movable : Motion::invariant;
    if (inst.op == Op::lookup || has_any(inst.op, checked_op)) {
        return safety_ == Safety::before_effects ? Motion::movable : Motion::invariant;
    }
    if (inst.op != Op::load || inst.is_volatile) return Motion::variant;
    if (is_invariant(inst.space)) return Motion::movable;
    if (is_inside(inst.a()) && motion_of(inst.a()) == Motion::variant) return Motion::variant;
    Location read = location_read_by(function_, inst);
    auto overlaps = [&](const Location& written) { return may_overlap(function_, written, read); };
    return std::any_of(writes_.begin(), writes_.end(), overlaps) ? Motion::variant : Motion::movable;
}

Motion MotionPlan::motion_of_load(const Inst& load) const {
    if (safety_ <= Safety::unconditional) return Motion::movable;
    const Inst& base = function_[load.a()];
    if (load.space == Space::statics && base.op == Op::constant) return Motion::movable;
    bool is_of_object = (load.space == Space::field || is_invariant(load.space)) && base.op != Op::add;
    if (safety_ != Safety::same_class || !is_of_object || speculation_ == Speculation::none) return Motion::invariant;
    if (is_non_null_before(load.a())) return Motion::movable;
    return may_guard_ && is_hot() ? Motion::movable_if_non_null : Motion::invariant;
}

bool MotionPlan::is_non_null_before(Value address) const {
    if (is_usable_address(function_, address, 0)) return true;
    auto checks_it = [&](const Step& step) {
        return function_[step.value].op == Op::check_null && function_[step.value].a() == address;
    };
    if (steps_.size() <= most_steps_searched && std::any_of(steps_.begin(), steps_.end(), checks_it)) return true;
    BlockId use = address < tables_.first_use.size() ? tables_.first_use[address] : 0;
    return use != 0 && context_.dominators().dominates(use - 1, preheader_);
}

/// An instruction that is not worth hoisting for its own sake is still hoisted with one that uses it.
bool MotionPlan::is_worth_moving(const Inst& inst) const {
    bool is_free = inst.op == Op::compare || inst.op == Op::truncate ||
                   (inst.op == Op::add && inst.type == Type::i64 && function_.is_constant(inst.b()));
    bool is_costly = inst.op == Op::call_pure || inst.op == Op::sqrt || has_any(inst.op, division_op);
    // A hoisted value that lives across a call costs a callee-saved register, or a reload.
    return is_hot() && !is_free && (is_costly || calls_ < weight_ / 2);
}

bool MotionPlan::plan_check(Value value) {
    const Inst& check = function_[value];
    bool is_invariant = motion_of_operands(value) == Motion::movable;
    if (is_invariant && safety_ == Safety::before_effects) {
        add_step(Step::move, value);
        return true;
    }
    if (!may_guard_ || !is_hot()) return false;
    if (is_invariant) {
        add_step(Step::guard_check, value, 1);
    } else if (check.op == Op::check_address && pointer_behind(check.a()) != no_value) {
        add_step(Step::guard_pointer, value, 1);
    } else if (has_known_range(check)) {
        add_step(Step::guard_range, value, 2);
    } else {
        return false;
    }
    return true;
}

/// The loop-invariant pointer to which a varying address adds offsets, or none.
Value MotionPlan::pointer_behind(Value address) const {
    while (!is_available(address) && function_[address].op == Op::add) address = function_[address].a();
    if (is_available(address)) return address;
    return function_[address].op == Op::phi && is_linear(address) ? entering(address) : no_value;
}

/// Whether a guard can cover every index that this bounds check sees. The loop's limit must be available at this point,
/// since a load of it further on might depend on this very check.
bool MotionPlan::has_known_range(const Inst& check) {
    if (check.op != Op::check_bounds || function_[check.a()].type != Type::i32) return false;
    if (!is_available(check.b()) || !is_linear(check.a())) return false;
    if (has_tested_counter_ && !context_.dominators().dominates(check.block, latch())) return false;
    if (!range_test_) range_test_ = find_test();
    return static_cast<bool>(range_test_);
}

/// Whether a branch on this condition might prove the class of an invariant object: as a type test, or because it made
/// a later cast redundant. Loads of that object's fields must then stay below the branch.
bool MotionPlan::may_test_class(Value condition) const {
    const Inst& test = function_[condition];
    if (motion_of(condition) != Motion::variant || test.op == Op::bit_and || test.op == Op::bit_or) return true;
    if (test.op != Op::compare || function_[test.a()].type != Type::i64) return false;
    auto is_class = [&](Value side) { return motion_of(side) != Motion::variant && !function_.is_constant(side); };
    return is_equality(test.condition()) && (is_class(test.a()) || is_class(test.b()));
}

bool MotionPlan::plan_exits(BlockId block) {
    Value last = function_.blocks[block].insts.back();
    const ArenaVector<BlockId>& exits = function_.blocks[block].successors;
    std::optional<uint32_t> likely = likely_successor(block);
    bool is_sound = !likely || is_available(function_[last].a());
    if (!is_sound) tables_.is_kept[block] = true;
    if (likely && is_sound) {
        add_step(Step::guard_branch, last, 1);
    } else if (exits.size() > 1) {
        const Inst& test = function_[function_[last].a()];
        has_tested_counter_ |= test.op == Op::compare && is_linear(test.a()) && is_linear(test.b());
        lower_safety(may_test_class(function_[last].a()) ? Safety::unknown : Safety::same_class);
    }
    for (uint32_t i = 0; i < exits.size(); ++i) {
        if (likely.value_or(i) != i || exits[i] == loop_.header || !loops_.contains(loop_, exits[i])) continue;
        tables_.safeties[exits[i]] = std::max(tables_.safeties[exits[i]], safety_);
    }
    return is_sound;
}

}  // namespace kiln::opt
