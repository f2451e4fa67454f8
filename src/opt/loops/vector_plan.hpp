#pragma once

#include "opt/loops/induction.hpp"

namespace kiln::opt {

inline uint32_t size_of(Type type) { return ir::size_of(access_of(type)); }

/// Decides whether a loop of one block can be vectorised, and in lanes of what size.
class VectorPlan : public Induction {
public:
    /// A unit-stride access. Its address is a base plus a scaled index, which may be an extended i32.
    struct Stream {
        Value access;
        Value extension;  // the `zext32` or `sext32`, if there is one
    };

    VectorPlan(Context& context, const Loop& loop)
        : Induction(context, loop), body(function_.blocks[loop.header].insts.span()), arena_(context.arena) {}

    /// Fills in the members.
    bool is_possible();

    std::span<const Value> body;
    LoopTest test;
    Value counter = no_value;
    ArenaVector<Stream> streams;
    ArenaVector<Value> reductions;  // their phis
    uint32_t widest = 0;            // in bytes, of a lane
    bool is_narrow = false;         // lanes are shorter than the i32s that the scalar loop computes

private:
    bool survey(Value value);
    std::optional<int64_t> address_stride(Value value, Value& extension) const;
    Value link_toward(Value phi, Value value, Op op) const;
    bool accept_reduction(Value phi);
    bool accept(Value value);
    bool is_lane_wise(const Inst& inst) const;

    Arena& arena_;
    ArenaVector<Value> accepted_;
};

}  // namespace kiln::opt
