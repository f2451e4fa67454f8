#pragma once

#include "opt/analysis/alias.hpp"
#include "opt/loops/induction.hpp"

namespace kiln::opt {

/// Which loads may be hoisted from below a branch or a check.
enum class Speculation : uint8_t { none, fields };

enum class Motion : uint8_t {
    variant,
    invariant,  // but not safe to run before the loop
    movable,
    movable_if_non_null,  // a load, whose base then needs a guard
};

/// How safe it is to hoist from a point in the loop, from most to least.
enum class Safety : uint8_t {
    unreached,       // never runs once the guards have passed
    before_effects,  // the first iteration gets here before any side effect, so even a check may move
    unconditional,   // the first iteration always gets here, so loads and divisions may move
    same_class,      // conditional, but not on the class of an invariant object, so loads of its fields may move
    unknown,
};

/// What the plans for all the loops of a function share.
struct MotionTables {
    explicit MotionTables(Context& context);

    std::span<Motion> motions;
    std::span<BlockId> first_use;  // by address: 1 + the first block that checks or dereferences it; 0 if none
    std::span<Safety> safeties;
    std::span<bool> is_kept;  // by block: its branch looked as if it could become a guard, but cannot
};

/// Plans LICM and versioning for one loop: the instructions to hoist, and the checks and branches that guards replace.
class MotionPlan : public Induction {
public:
    MotionPlan(Context& context, const Loop& loop, MotionTables& tables);

    /// Plans for versioning. Returns whether that is profitable.
    bool plan_with_guards();
    /// Plans for LICM alone. Returns whether anything moves.
    bool plan_without_guards(Speculation speculation);

protected:
    static constexpr int64_t rare = certain / 16;  // a branch that goes one way no more often may become a guard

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

    Value pointer_behind(Value address) const;

    Context& context_;
    BlockId preheader_;
    ArenaVector<Step> steps_;
    LoopTest range_test_;

private:
    bool plan();
    std::optional<uint32_t> likely_successor(BlockId block) const;
    bool could_be_invariant(Value value, int depth) const;
    void survey();
    void survey_write(const Inst& inst, bool is_reached);
    void lower_safety(Safety to);
    bool is_hot() const;
    void add_step(Step::Kind kind, Value value, float cost = 0);
    Motion motion_of_operands(Value value) const;
    void plan_instruction(Value value);
    Motion own_motion(const Inst& inst) const;
    Motion motion_of_load(const Inst& load) const;
    bool is_non_null_before(Value address) const;
    bool is_worth_moving(const Inst& inst) const;
    bool plan_check(Value value);
    bool has_known_range(const Inst& check);
    bool may_test_class(Value condition) const;
    bool plan_exits(BlockId block);

    MotionTables& tables_;
    float entries_;
    bool may_guard_ = false;
    Speculation speculation_ = Speculation::fields;

    ArenaVector<Location> writes_;     // in the loop; the first sums up, as alias classes, those without an address
    float calls_ = 0;                  // the total weight of the calls in the loop
    float benefit_ = 0;                // instructions saved, by weight
    float cost_ = 0;                   // of the guards, in instructions
    bool has_tested_counter_ = false;  // some branch so far may keep an index in range
    Safety safety_ = Safety::unknown;
    float weight_ = 0;
};

}  // namespace kiln::opt
