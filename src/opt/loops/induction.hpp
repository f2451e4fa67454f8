#pragma once

#include "opt/loops/loop_shape.hpp"

namespace kiln::opt {

/// An exit test that every iteration passes: the loop goes on only while `left condition right`, a signed `lt` or `le`
/// on `i32`s. Each side changes by a constant, and the left gains on the right.
struct LoopTest {
    Value branch = no_value;
    Condition condition;
    Value left;
    Value right;
    int64_t left_stride;
    int64_t right_stride;

    explicit operator bool() const { return branch != no_value; }
    int64_t gain() const { return left_stride - right_stride; }
};

/// The values of a natural loop with one latch that change by the same amount, wrapping, on every iteration.
class Induction {
public:
    Induction(Context& context, const Loop& loop);

    /// Whether the value can be had before the loop.
    virtual bool is_available(Value value) const { return !is_inside(value); }
    /// Makes it so.
    virtual Value provide(Value value) { return value; }

    bool is_inside(Value value) const { return loops_.contains(loop_, function_[value].block); }
    bool is_linear(Value value, int depth = 6) const;
    /// Of a linear value; nothing if it is not a small constant.
    std::optional<int64_t> constant_stride(Value value) const;
    LoopTest find_test() const;
    /// What a header phi is on entry, and on the next iteration.
    Value entering(Value phi) const { return function_.operands(phi)[1 - latch_index_]; }
    Value next(Value phi) const { return function_.operands(phi)[latch_index_]; }

    /// These emit code before the loop, for a linear value.
    Value initial(Builder& builder, Value value);
    Value stride(Builder& builder, Value value);

    /// How often the test lets the loop go on, as an `i64` below 2^32. Leaves for `failure` where a side would wrap.
    Value count_repeats(PreheaderBuilder& builder, const LoopTest& test, BlockId failure);
    /// The same, where it is a constant.
    std::optional<int64_t> constant_repeats(const LoopTest& test) const;

    BlockId latch() const { return latch_; }

protected:
    Function& function_;
    const Loops& loops_;
    const Loop& loop_;

private:
    /// What is added to a header phi on each iteration, or none.
    Value step_of(Value phi) const;
    LoopTest test_in(BlockId block) const;
    std::optional<int64_t> constant_initial(Value value) const;

    const Dominators& dominators_;
    BlockId latch_;
    uint32_t latch_index_ = 0;
};

}  // namespace kiln::opt
