// Loop-invariant motion, and loop versioning: tests before a loop, called guards, show that its checks and rarely taken
// invariant branches cannot fire, so it loses them. If a guard fails, an unchanged copy of the loop runs instead.

#include <algorithm>

#include "ir/fold.hpp"
#include "opt/alias.hpp"
#include "opt/duplicator.hpp"
#include "opt/induction.hpp"
#include "opt/passes.hpp"

namespace kiln::opt {

namespace {

constexpr uint32_t largest_versioned = 400;  // instructions
constexpr uint32_t most_writes = 24;         // that are told apart by address
constexpr uint32_t most_steps_searched = 64;
constexpr uint32_t deepest_nest = 6;  // below a loop that is still examined
constexpr float least_versioned_weight = 0.5F;
constexpr float least_hoisted_weight = 0.05F;
constexpr float least_share = 0.02F;  // of the iterations, for a block worth hoisting from
constexpr int64_t rare = certain / 16;

enum class Motion : uint8_t {
    variant,
    invariant,  // but unsafe before the loop
    movable,
    movable_if_non_null,  // a load, whose base then needs a guard
};

/// How much of what holds at a place in the loop also holds before it.
enum class Footing : uint8_t {
    unreached,  // once the guards have passed
    pristine,   // the first iteration comes here before it does anything visible
    certain,    // the first iteration comes here
    typed,      // an invariant object has the class here that it has before the loop
    unknown,
};

/// What all the loops of a function share.
struct Tables {
    explicit Tables(Context& context)
        : motions(context.arena.array<Motion>(context.function.insts.size())),
          first_use(context.arena.array<BlockId>(context.function.insts.size())),
          footings(context.arena.array<Footing>(context.function.blocks.size())),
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

    std::span<Motion> motions;
    std::span<BlockId> first_use;  // by address: a block after which it is not null, counted from one
    std::span<Footing> footings;
    std::span<bool> is_kept;  // by block: its branch was taken for a guard, wrongly
};

class Hoister final : Induction {
public:
    Hoister(Context& context, const Loop& loop, Tables& tables)
        : Induction(context, loop),
          context_(context),
          tables_(tables),
          preheader_(preheader_of(context, loop)),
          entries_(function_.blocks[preheader_].weight) {}

    /// Whether guards would pay.
    bool plan_with_guards() {
        may_guard_ = true;
        for (int attempt = 0; attempt < 3; ++attempt) {
            if (plan()) return cost_ > 0 && benefit_ > entries_ * (3 + 1.5F * cost_);
        }
        return false;
    }

    void hoist(Speculation speculation) {
        speculation_ = speculation;
        may_guard_ = false;
        plan();
        if (!steps_.empty()) apply();
    }

    void version(Duplicator& duplicator) {
        slow_entry_ = function_.add_block();
        BlockId slow_header = duplicator.copy_loop(loop_, preheader_, slow_entry_);
        append_to(function_, slow_entry_, {.op = Op::jump, .site = function_.terminator(preheader_).site});
        function_.blocks[slow_entry_].successors.push_back(context_.arena, slow_header);
        apply();
    }

private:
    struct Step {
        enum Kind : uint8_t { move, guard_check, guard_range, guard_pointer, guard_branch };
        Kind kind;
        Value value;
    };

    Motion motion_of(Value value) const {
        if (!is_inside(value)) return Motion::movable;
        return value < tables_.motions.size() ? tables_.motions[value] : Motion::variant;
    }

    bool is_available(Value value) const override { return motion_of(value) >= Motion::movable; }

    // Planning.

    /// Supposes that each lopsided branch will become a guard. Returns false, having learnt, if one cannot.
    bool plan() {
        steps_.clear();
        benefit_ = cost_ = 0;
        range_test_ = {};
        has_tested_counter_ = false;
        survey();
        bool is_sound = true;
        for (BlockId block : loop_.blocks) tables_.footings[block] = Footing::unreached;
        tables_.footings[loop_.header] = Footing::pristine;
        for (BlockId block : loop_.blocks) {
            footing_ = tables_.footings[block];
            if (footing_ == Footing::unreached) continue;
            weight_ = function_.blocks[block].weight;
            if (block != loop_.header && function_.blocks[block].predecessors.size() > 1)
                lower_footing(Footing::certain);
            for (Value value : function_.blocks[block].insts) plan_instruction(value);
            is_sound &= plan_exits(block);
        }
        return is_sound;
    }

    /// The successor that a guard would settle on, or none.
    std::optional<uint32_t> likely_successor(BlockId block) const {
        const Inst& last = function_.terminator(block);
        if (!may_guard_ || last.op != Op::branch || tables_.is_kept[block]) return std::nullopt;
        if (last.imm > rare && last.imm < certain - rare) return std::nullopt;
        uint32_t index = last.imm > rare ? 0 : 1;
        bool stays = loops_.contains(loop_, function_.blocks[block].successors[index]);
        return stays && could_be_invariant(last.a(), 6) ? std::optional(index) : std::nullopt;
    }

    bool could_be_invariant(Value value, int depth) const {
        if (!is_inside(value)) return true;
        const Inst& inst = function_[value];
        if (depth == 0 || (inst.op != Op::load && !is_movable(function_, inst))) return false;
        std::span<Value> operands = function_.operands(value);
        return std::all_of(operands.begin(), operands.end(),
                           [&](Value of) { return could_be_invariant(of, depth - 1); });
    }

    /// Finds what the blocks that would remain write.
    void survey() {
        writes_.clear();
        writes_.push_back(context_.arena, {});
        calls_ = 0;
        for (BlockId block : loop_.blocks) tables_.footings[block] = Footing::unreached;
        tables_.footings[loop_.header] = Footing::unknown;
        for (BlockId block : loop_.blocks) {
            bool is_reached = !may_guard_ || tables_.footings[block] != Footing::unreached;
            for (Value value : function_.blocks[block].insts) {
                if (value < tables_.motions.size()) tables_.motions[value] = Motion::variant;
                if (may_write(function_[value])) survey_write(function_[value], is_reached);
            }
            std::optional<uint32_t> likely = likely_successor(block);
            const ArenaVector<BlockId>& exits = function_.blocks[block].successors;
            for (uint32_t i = 0; is_reached && i < exits.size(); ++i) {
                if (likely.value_or(i) == i && loops_.contains(loop_, exits[i]))
                    tables_.footings[exits[i]] = Footing::unknown;
            }
        }
    }

    void survey_write(const Inst& inst, bool is_reached) {
        if (!is_reached) {
            // Losing a call frees registers, and lets loads move.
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

    void lower_footing(Footing to) { footing_ = std::max(footing_, to); }

    bool is_hot() const { return weight_ > entries_ && weight_ >= least_share * function_.blocks[loop_.header].weight; }

    void add_step(Step::Kind kind, Value value, float cost = 0) {
        steps_.push_back(context_.arena, {kind, value});
        benefit_ += weight_;
        cost_ += cost;
    }

    Motion motion_of_operands(Value value) const {
        Motion motion = Motion::movable;
        for (Value operand : function_.operands(value)) motion = std::min(motion, motion_of(operand));
        return motion;
    }

    void plan_instruction(Value value) {
        const Inst& inst = function_[value];
        if (inst.op == Op::phi || inst.op == Op::poll || has_any(inst.op, terminator)) return;
        if (is_unchecked_cast(function_, inst))
            return lower_footing(footing_ > Footing::certain ? Footing::unknown : footing_);
        if (inst.op >= Op::check_null && inst.op <= Op::trap_if) {
            if (!plan_check(value)) lower_footing(Footing::typed);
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
            lower_footing(Footing::typed);
        } else if (has_any(inst.op, effect) || inst.is_volatile) {
            lower_footing(Footing::certain);
        }
    }

    Motion own_motion(const Inst& inst) const {
        if (is_movable(function_, inst)) return Motion::movable;
        if (inst.op >= Op::div && inst.op <= Op::urem)
            return footing_ <= Footing::certain ? Motion::movable : Motion::invariant;
        if (inst.op == Op::lookup || (inst.op >= Op::checked_add && inst.op <= Op::checked_mul)) {
            return footing_ == Footing::pristine ? Motion::movable : Motion::invariant;
        }
        if (inst.op != Op::load || inst.is_volatile) return Motion::variant;
        if (is_invariant(inst.space)) return Motion::movable;
        if (is_inside(inst.a()) && motion_of(inst.a()) == Motion::variant) return Motion::variant;
        Location read = location_read_by(function_, inst);
        auto overlaps = [&](const Location& written) { return may_overlap(function_, written, read); };
        return std::any_of(writes_.begin(), writes_.end(), overlaps) ? Motion::variant : Motion::movable;
    }

    Motion motion_of_load(const Inst& load) const {
        if (footing_ <= Footing::certain) return Motion::movable;
        const Inst& base = function_[load.a()];
        if (load.space == Space::statics && base.op == Op::constant) return Motion::movable;
        bool is_of_object = (load.space == Space::field || is_invariant(load.space)) && base.op != Op::add;
        if (footing_ != Footing::typed || !is_of_object || speculation_ == Speculation::none) return Motion::invariant;
        if (is_non_null_before(load.a())) return Motion::movable;
        return may_guard_ && is_hot() ? Motion::movable_if_non_null : Motion::invariant;
    }

    bool is_non_null_before(Value address) const {
        if (is_usable_address(function_, address, 0)) return true;
        auto checks_it = [&](const Step& step) {
            return function_[step.value].op == Op::check_null && function_[step.value].a() == address;
        };
        if (steps_.size() <= most_steps_searched && std::any_of(steps_.begin(), steps_.end(), checks_it)) return true;
        BlockId use = address < tables_.first_use.size() ? tables_.first_use[address] : 0;
        return use != 0 && context_.dominators().dominates(use - 1, preheader_);
    }

    /// What is left inside may still be moved for the sake of something that uses it.
    bool is_worth_moving(const Inst& inst) const {
        bool is_free = inst.op == Op::compare || inst.op == Op::truncate ||
                       (inst.op == Op::add && inst.type == Type::i64 && function_.is_constant(inst.b()));
        bool is_costly = inst.op == Op::call_pure || inst.op == Op::sqrt || (inst.op >= Op::div && inst.op <= Op::urem);
        // Across a call, a value costs a register that the callee saves, or a load.
        return is_hot() && !is_free && (is_costly || calls_ < weight_ / 2);
    }

    bool plan_check(Value value) {
        const Inst& check = function_[value];
        bool is_invariant = motion_of_operands(value) == Motion::movable;
        if (is_invariant && footing_ == Footing::pristine) {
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

    /// The value before the loop from which a changing address is reached by adding, or none.
    Value pointer_behind(Value address) const {
        while (!is_available(address) && function_[address].op == Op::add) address = function_[address].a();
        if (is_available(address)) return address;
        return function_[address].op == Op::phi && is_linear(address) ? entering(address) : no_value;
    }

    /// Only a test whose limit is available here will do: a load further on may depend on this very check.
    bool has_known_range(const Inst& check) {
        if (check.op != Op::check_bounds || function_[check.a()].type != Type::i32) return false;
        if (!is_available(check.b()) || !is_linear(check.a())) return false;
        if (has_tested_counter_ && !context_.dominators().dominates(check.block, latch())) return false;
        if (!range_test_) range_test_ = find_test();
        return static_cast<bool>(range_test_);
    }

    /// Whether the condition could establish the class of an invariant object, itself or for a cast that it made
    /// needless.
    bool may_test_class(Value condition) const {
        const Inst& test = function_[condition];
        if (motion_of(condition) != Motion::variant || test.op == Op::bit_and || test.op == Op::bit_or) return true;
        if (test.op != Op::compare || function_[test.a()].type != Type::i64) return false;
        auto is_class = [&](Value side) { return motion_of(side) != Motion::variant && !function_.is_constant(side); };
        return test.condition() <= Condition::ne && (is_class(test.a()) || is_class(test.b()));
    }

    bool plan_exits(BlockId block) {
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
            lower_footing(may_test_class(function_[last].a()) ? Footing::unknown : Footing::typed);
        }
        for (uint32_t i = 0; i < exits.size(); ++i) {
            if (likely.value_or(i) != i || exits[i] == loop_.header || !loops_.contains(loop_, exits[i])) continue;
            tables_.footings[exits[i]] = std::max(tables_.footings[exits[i]], footing_);
        }
        return is_sound;
    }

    // Changing the loop.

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
        // That may have held only under a check that stays behind.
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

    /// A linear index that is in range at first, and at last when worked out without wrapping, is so throughout.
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

    Context& context_;
    Tables& tables_;
    BlockId preheader_;
    float entries_;
    bool may_guard_ = false;
    Speculation speculation_ = Speculation::fields;

    ArenaVector<Location> writes_;  // the first has only classes
    float calls_ = 0;               // their weight
    ArenaVector<Step> steps_;
    float benefit_ = 0;  // instructions saved, by weight
    float cost_ = 0;     // of the guards, in instructions
    LoopTest range_test_;
    bool has_tested_counter_ = false;  // some branch so far may keep an index in range
    Footing footing_ = Footing::unknown;
    float weight_ = 0;

    std::optional<PreheaderBuilder> before_;
    BlockId slow_entry_ = no_block;
    Value repeats_ = no_value;
};

}  // namespace

void hoist_invariants(Context& context, Speculation speculation) {
    add_preheaders(context);
    context.weigh();
    Tables tables(context);
    std::span<uint32_t> heights = context.arena.array<uint32_t>(context.function.blocks.size());
    for (const Loop* loop : context.loops().all()) {
        uint32_t height = heights[loop->header];
        if (loop->parent) heights[loop->parent->header] = std::max(heights[loop->parent->header], height + 1);
        if (context.function.blocks[loop->header].weight < least_hoisted_weight) continue;
        if (loop->is_natural && height <= deepest_nest) Hoister(context, *loop, tables).hoist(speculation);
    }
}

void forget_casts(Context& context) {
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
    Tables tables(context);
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
