#pragma once

#include "opt/loops/loop_shape.hpp"

namespace kiln::opt {

/// The exit test of a counted loop. It runs on every iteration, and the loop continues only while `left condition
/// right`, a signed `lt` or `le` on `i32`s. Each side has a constant stride, and the gap between them shrinks by
/// `gain`.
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

/// Induction variable analysis, for a natural loop with one latch. A value is linear if every iteration adds the same
/// amount to it, with wrapping.
class Induction {
public:
    Induction(Context& context, const Loop& loop);

    /// Whether the value is, or can be, computed before the loop.
    virtual bool is_available(Value value) const { return !is_inside(value); }
    /// Returns an available value for use before the loop, hoisting it if need be.
    virtual Value provide(Value value) { return value; }

    bool is_inside(Value value) const { return loops_.contains(loop_, function_[value].block); }
    bool is_linear(Value value, int depth = 6) const;
    /// The stride of a linear value, if that is a small constant.
    std::optional<int64_t> constant_stride(Value value) const;
    LoopTest find_test() const;
    /// What a header phi is on entry, and on the next iteration.
    Value entering(Value phi) const { return function_.operands(phi)[1 - latch_index_]; }
    Value next(Value phi) const { return function_.operands(phi)[latch_index_]; }

    /// These emit code before the loop, for a linear value.
    Value initial(Builder& builder, Value value);
    Value stride(Builder& builder, Value value);

    /// Emits the number of times that the back edge is taken, as an `i64` below 2^32. The code branches to `failure` if
    /// a side of the test would wrap.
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
