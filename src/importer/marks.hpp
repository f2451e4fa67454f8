#pragma once

#include "importer/flow.hpp"
#include "importer/variables.hpp"

namespace kiln::importer {

/// Emits what lets a running method be stopped, or leave its compiled code: `Request::marks` for the interpreter, and
/// `Request::exits` for the JIT. It serves the root method only, and is told of each instruction in turn.
class Marks {
public:
    Marks(Emitter& emitter, const Body& body, Variables& variables, const Flow& flow, const Stack& stack);

    void before(uint32_t il_offset);
    void after(const cil::Instruction& instruction);

    /// See `Outcome::resume_points`.
    std::span<const uint32_t> resume_points();

private:
    void start_block();
    void mark(ir::Mark kind, uint32_t il_offset);
    void offer_exit(const IlBlock& block, uint32_t il_offset);
    void emit_exit(uint32_t il_offset, bool is_optional);
    void hand_back(uint32_t il_offset);
    void call_interpreter(uint32_t il_offset);
    bool is_needed(uint32_t variable, uint32_t il_offset) const;
    bool can_leave(uint32_t il_offset) const;
    void survey();

    Emitter& e_;
    const Body& body_;
    Variables& variables_;
    const Flow& flow_;
    const Stack& stack_;
    bool follows_call_ = false;
    std::span<bool> blocks_after_calls_;
    ArenaVector<uint32_t> resume_points_;

    // For the JIT.
    const Lifetimes* lifetimes_ = nullptr;
    Attention attention_ = Attention::none;
    std::span<const NamedLocal> named_;
    std::span<bool> is_stored_;  ///< by variable, so far in the current block
    Value packed_ = ir::no_value;
    bool takes_raw_address_ = false;
    uint32_t last_stack_allocation_ = 0;
};

}  // namespace kiln::importer
