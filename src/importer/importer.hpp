#pragma once

#include <optional>
#include <vector>

#include "importer/environment.hpp"
#include "ir/function.hpp"

namespace kiln::importer {

/// Describes an on-stack replacement (OSR): the loop at which compiled code takes over an interpreted frame, and where
/// that frame keeps its variables.
struct Replacement {
    uint32_t il_offset;                      ///< of a `loop_entry`
    std::span<const uint32_t> slot_offsets;  ///< of the first `Outcome::stays_in_frame.size()` slots
    std::span<const uint8_t> stays_in_frame;
    /// Lets the OSR code deoptimise ("hand back") to the interpreter at a loop that has never run, so that the loop is
    /// profiled before it is compiled. The code then writes the variables back to the frame, and stores the loop's
    /// offset plus one in the last slot, which is otherwise 0.
    bool may_hand_back = false;

    /// Added to the offset in the last slot, if it is that of a side exit and not of a loop.
    static constexpr uint32_t side_exit = 1U << 30;
};

/// Where an interpreted frame keeps an argument or a local.
struct VariableHome {
    types::Type* type;
    uint32_t slot;
    uint32_t offset;  ///< in the slot
    bool is_address_kept;
    uint32_t packed_offset = 0;  ///< see `SideExits`
};

/// Makes compiled code test a flag in its loops and after its calls, and move to the interpreter once it is set.
/// OSR code hands back. Other code packs its variables into a block and calls `Helper::resume_interpreted`. The block
/// starts with the address for a struct result, and receives the results there.
struct SideExits {
    const void* is_retired;  ///< a 32-bit word
    const void* target;
    std::span<const uint32_t> points;  ///< `Outcome::resume_points`
    std::span<const VariableHome> variables;
    uint32_t packed_size;
    bool may_set_variables;  ///< a debugger may have given one a value that the CIL never does
};

/// A copy of a variable, which compiled code makes before a call for a debugger to read.
struct ShownVariable {
    uint32_t place;        ///< the call's site; in a `CompiledMethod`, the offset of its return address
    uint32_t inner_calls;  ///< how many calls of the same method are inlined in this one
    types::Method* method;
    types::Type* type;
    uint32_t variable;
    uint32_t offset;  ///< from `ir::Function::filter_context_slot`
    bool is_address;  ///< the copy is of its address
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
    /// True for the JIT: inline, and use profiles. False for the interpreter: emit profiling and OSR entry points.
    bool optimize = false;
    /// Puts off the inlining that pays only in hot code, except in loops. Calls there are counted, as cold ones are.
    bool is_quick = false;
    /// Imports this clause's filter instead of the method. Its parameters are the filter context and the exception.
    std::optional<uint32_t> filter_clause;
    /// Imports an OSR version that starts at a loop. Its one parameter is the interpreter frame's base.
    std::optional<Replacement> replacement;
    std::vector<InlineDecision>* inline_log = nullptr;
    /// For the interpreter: emits marks, with statements at these rising offsets. There may be none.
    std::optional<std::span<const uint32_t>> marks;
    const SideExits* exits = nullptr;
    /// Asks for the copies that `Environment::attention` calls for, and receives them by rising site.
    std::vector<ShownVariable>* shown = nullptr;
};

struct Outcome {
    /// For a method with OSR entry points: whether the address of each variable's slot may have escaped, so that OSR
    /// code must use it in place.
    std::span<const uint8_t> stays_in_frame;
    bool allocates_on_stack = false;  ///< if so, other slots may be in use too
    /// With `Request::is_quick`: about how many calls each run of the function makes, other than cold ones.
    uint32_t quick_calls = 0;

    // With `Request::marks`.
    std::span<const VariableHome> homes;
    std::span<const uint32_t> resume_points;  ///< rising CIL offsets
};

/// Throws `cil::InvalidProgram` for bad CIL, and `types::MissingAssembly`. A token that cannot be resolved for any
/// other reason becomes code that throws. The function and the outcome live in `arena`.
ir::Function& import(Environment& environment, const Request& request, Arena& arena, Outcome* outcome = nullptr);

/// For each argument and local, whether it is `Fate::dead` at this loop. The result lives in `arena`.
std::span<const bool> dead_variables(Environment& environment, types::Method* method, uint32_t il_offset, Arena& arena);

}  // namespace kiln::importer
