#pragma once

#include <map>
#include <tuple>

#include "importer/body.hpp"
#include "importer/merge.hpp"

namespace kiln::importer {

using Stack = ArenaVector<Item>;

/// Builds the control-flow graph of one method or inlinee. It turns branches and exception clauses into IR blocks and
/// regions, and chooses which CIL block to import next. Unreachable CIL is never imported.
///
/// Some CIL is duplicated, with a `Context` for each copy. A `finally` is copied once for each `leave` target and once
/// for exceptions. The inner loops around an OSR entry are copied so that the loops stay properly nested.
class Flow {
public:
    Flow(Emitter& emitter, const Body& body, Stack& stack);

    /// Each of these continues the emitter's current path.
    void start();
    void start_in_loop(uint32_t offset);
    void start_filter(uint32_t clause);

    /// Resumes the emitter at the next block, with its stack. False when none is left.
    bool enter_next();
    uint32_t block() const { return current_->index; }
    ir::RegionId region() const { return region_; }
    bool is_in_try() const { return region_ != outer_region_; }
    /// Whether this block runs exactly once and dominates all the remaining blocks.
    bool dominates_rest() const { return dominates_rest_; }
    bool is_in_handler() const;
    bool is_in_loop() const { return body_.blocks[current_->index].loop_depth != 0; }

    // Each of these ends the current path.
    void go(uint32_t offset);
    void branch(Value condition, uint32_t taken, uint32_t not_taken);
    void jump_table(Value index, const cil::Instruction& instruction);
    void leave(uint32_t offset);
    void end_finally();

    /// The exception of the innermost `catch`.
    Value caught_exception();

private:
    struct Context;

    struct Target {
        Context* context;
        uint32_t index;
        ir::BlockId block = ir::no_block;
        float weight = 0;
        bool is_queued = false;
        bool is_entered = false;
        bool has_direct_edge = false;
        ArenaVector<Arrival> arrivals;
        std::span<Item> homes;
    };

    struct ClauseState {
        ir::RegionId region = ir::no_region;
        Value exception = ir::no_value;  ///< the slot that holds the caught exception
    };

    struct Context {
        enum class Kind : uint8_t { whole, loop, filter, normal_finally, exceptional_finally };

        Kind kind;
        Context* parent;
        uint32_t begin, end;  ///< offsets
        uint32_t first_block;
        std::span<Target*> targets;
        uint32_t clause = 0;                                       ///< of a finally
        uint32_t leave_target = 0;                                 ///< of a normal finally
        Value exception = ir::no_value, caught_by = ir::no_value;  ///< slots of an exceptional finally

        bool contains(uint32_t offset) const { return offset >= begin && offset < end; }
    };

    Context* add_context(Context::Kind kind, Context* parent, uint32_t begin, uint32_t end);
    Target& target_at(Context* context, uint32_t offset);
    void enqueue(Target& target);
    void arrive(Target& target, std::span<const Item> items);
    void require_room(const Target& target, std::span<const Item> items);
    bool has_all_arrivals(const Target& target) const;
    int depth_change(const Target& target) const;
    /// Emits a terminator whose successors lead to `targets`.
    template <class Terminate>
    void fan_out(std::span<Target* const> targets, std::span<const float> weights, Terminate terminate);
    float estimate(std::span<Target* const> targets, std::span<float> likelihoods);

    Context* owner_of(Context* context, uint32_t clause) const;
    ir::RegionId region_at(Context* context, uint32_t offset, uint32_t first_clause = 0);
    ir::RegionId region_of(Context* context, uint32_t clause);
    void fill_pad(Context* context, uint32_t clause, ir::BlockId pad, Type* caught_type);
    Context* finally_for(Context* owner, uint32_t clause, uint32_t leave_target);
    void continue_leave(Context* context, uint32_t first_clause, uint32_t from, uint32_t to);

    Emitter& e_;
    const Body& body_;
    Stack& stack_;
    ir::RegionId outer_region_;
    ir::RegionId region_;
    /// Scales the method's profile counts to block weights.
    float scale_;
    Target* current_ = nullptr;
    ArenaVector<Target*> queue_;                                              ///< a heap, lowest offset first
    std::map<std::pair<Context*, uint32_t>, ClauseState> clauses_;            ///< by owner and clause
    std::map<std::tuple<Context*, uint32_t, uint32_t>, Context*> finallies_;  ///< by the arguments of `finally_for`
    bool starts_in_loop_ = false;
    bool dominates_rest_ = false;
};

}  // namespace kiln::importer
