#pragma once

#include <optional>
#include <vector>

#include "importer/environment.hpp"
#include "ir/function.hpp"

namespace kiln::importer {

/// Where an interpreted activation keeps its variables, when compiled code is to finish it.
struct Replacement {
    uint32_t il_offset;                      ///< of a `loop_entry`
    std::span<const uint32_t> slot_offsets;  ///< of the first `Outcome::stays_in_frame.size()` slots
    std::span<const uint8_t> stays_in_frame;
    /// Lets the code hand the activation back when it reaches a loop that has never run, so that the loop is profiled
    /// before it is compiled. It then leaves the variables in the frame, and one more than the loop's offset in the
    /// last of the slots, which is 0 otherwise.
    bool may_hand_back = false;
};

/// One call that was considered for inlining.
struct InlineDecision {
    types::Method* caller;
    types::Method* callee;
    uint32_t il_offset;
    uint32_t depth;
    const char* refusal;  ///< null if it was inlined
};

struct Request {
    types::Method* method = nullptr;
    /// For the JIT: inlines, and follows profiles. Else for the interpreter: counts, observes and offers loop entries.
    bool optimize = false;
    /// Imports this clause's filter instead, as a function of the filter context and the exception.
    std::optional<uint32_t> filter_clause;
    /// Starts at a loop instead, as a function of the interpreter frame's base.
    std::optional<Replacement> replacement;
    std::vector<InlineDecision>* inline_log = nullptr;
};

struct Outcome {
    /// Of a method with loop entries: for each slot that holds a variable, whether its address may be held elsewhere.
    std::span<const uint8_t> stays_in_frame;
    bool allocates_on_stack = false;  ///< so that other slots than those may be in use
};

/// Throws `cil::InvalidProgram` for bad CIL, and `types::MissingAssembly`. A token that cannot be resolved for any
/// other reason becomes code that throws. The function and the outcome live in `arena`.
ir::Function& import(Environment& environment, const Request& request, Arena& arena, Outcome* outcome = nullptr);

}  // namespace kiln::importer
