#pragma once

// What the order of `pipeline` must satisfy, and why. The compiler checks it.

#include "opt/pipeline.hpp"

namespace kiln::opt {

enum class Order : uint8_t {
    always_before,   // every run of the first pass precedes every run of the second
    prepares_for,    // some run of the first precedes every run of the second
    is_followed_by,  // some run of the second follows every run of the first
};

struct Constraint {
    std::string_view first;
    Order order;
    std::string_view second;
    std::string_view reason;
};

/// Breaking one of these miscompiles programs.
inline constexpr Constraint needed_for_correctness[] = {
    {"version", Order::always_before, "casts", "only the marks keep a speculated load below an unchecked cast"},
    {"hoist", Order::always_before, "casts", "only the marks keep a speculated load below an unchecked cast"},
    {"unroll", Order::always_before, "barriers", "it may move a poll to just after an allocation"},
    {"polls", Order::always_before, "barriers", "it adds and moves polls, after which a new object may be old"},
    {"hoist", Order::always_before, "barriers", "it may move a lookup, which is a safepoint"},
    {"rehoist", Order::always_before, "barriers", "it may move a lookup, which is a safepoint"},
    {"clean", Order::always_before, "weights", "the back end needs the weights of the final graph"},
};

/// Breaking one of these only makes the code slower, or the compiler.
inline constexpr Constraint needed_for_speed[] = {
    {"clean", Order::prepares_for, "promote", "a landing pad that is dead would still keep stores to its variables"},
    {"promote", Order::prepares_for, "simplify", "the importer leaves variables in slots, not in SSA values"},
    {"thread", Order::is_followed_by, "simplify", "the copied blocks have phis with one input, and constants to fold"},
    {"simplify", Order::prepares_for, "escape", "an object escapes unless the loads of its type and length are folded"},
    {"thread", Order::always_before, "escape", "an object that reaches a phi escapes, and threading removes phis"},
    {"escape", Order::is_followed_by, "promote", "it only moves objects to slots; promotion makes scalars of them"},
    {"escape", Order::always_before, "unroll", "a loop that allocates is not unrolled"},
    {"untangle", Order::always_before, "invert", "inversion copies the header, so that must be the loop's real test"},
    {"invert", Order::always_before, "hoist", "the body of an inverted loop is sure to run, so its checks can move"},
    {"invert", Order::always_before, "vectorize", "only a loop of one block is vectorised"},
    {"choose-exits", Order::always_before, "escape", "an object escapes through a side exit that needs it"},
    {"invert", Order::always_before, "exits", "only a loop whose test is at its bottom is strip-mined"},
    {"exits", Order::always_before, "unroll", "a loop with a side exit is neither unrolled nor vectorised"},
    {"unroll", Order::always_before, "version", "a loop that is about to vanish needs no guards and no slow copy"},
    {"unroll", Order::is_followed_by, "simplify", "the loop remains until the exit test of the last copy is folded"},
    {"unroll", Order::is_followed_by, "promote", "indices into arrays in the frame have become constants"},
    {"version", Order::always_before, "hoist", "a load cannot move above the checks that versioning removes"},
    {"version", Order::always_before, "vectorize", "a loop that contains a check is not vectorised"},
    {"version", Order::always_before, "range-tests", "a guard removes a bounds check; merging only makes it cheaper"},
    {"casts", Order::always_before, "select", "a mark counts as an effect, which keeps its branch"},
    {"casts", Order::always_before, "vectorize", "a mark counts as an effect, which keeps its loop scalar"},
    {"simplify", Order::prepares_for, "divide", "range analysis turns signed divisions into cheaper unsigned ones"},
    {"divide", Order::is_followed_by, "simplify", "a quotient and a remainder then share one multiplication"},
    {"select", Order::always_before, "vectorize", "if-conversion makes one block of a loop with a small branch"},
    {"vectorize", Order::is_followed_by, "rehoist", "it broadcasts loop invariants inside the vector loop"},
    {"vectorize", Order::always_before, "polls", "the vector loop needs strip mining too"},
    {"polls", Order::is_followed_by, "dead-code", "strip mining leaves the old exit test unused"},
};

constexpr bool is_met(const Constraint& constraint, std::span<const Pass> passes) {
    struct Runs {
        int first = -1;
        int last = -1;
    };
    auto runs_of = [&](std::string_view name) {
        Runs runs;
        for (int i = 0; i < std::ssize(passes); ++i) {
            if (passes[i].name == name) runs = {runs.first < 0 ? i : runs.first, i};
        }
        return runs;
    };
    Runs a = runs_of(constraint.first), b = runs_of(constraint.second);
    if (a.first < 0 || b.first < 0) return false;
    if (constraint.order == Order::always_before) return a.last < b.first;
    return constraint.order == Order::prepares_for ? a.first < b.first : a.last < b.last;
}

/// The index of the first constraint that `pipeline` breaks, which a failed assertion shows; -1 if there is none.
constexpr int first_broken(std::span<const Constraint> constraints) {
    for (int i = 0; i < std::ssize(constraints); ++i) {
        if (!is_met(constraints[i], pipeline)) return i;
    }
    return -1;
}

static_assert(first_broken(needed_for_correctness) == -1);
static_assert(first_broken(needed_for_speed) == -1);
static_assert(pipeline[0].when != When::follow_up && std::end(pipeline)[-1].name == "weights");

}  // namespace kiln::opt
