#pragma once

#include <optional>

#include "backend/arm64/encode/assembler.hpp"
#include "backend/emit/common_emitter.hpp"

namespace kiln::backend::arm64 {

/// The frame pointer is at the bottom of the frame, since displacements reach much farther upward: above it are the
/// frame record, the `Locals` and the incoming arguments. Below it are whatever `stack_allocate` adds, and the outgoing
/// arguments.
class Emitter : CommonEmitter<Emitter, Assembler> {
public:
    Emitter(Selection& selection, Reach reach);

    /// Returns nothing if the code needs a longer `reach`.
    std::optional<CompiledCode> run();
    Reach reach() const { return a_.reach(); }

private:
    friend CommonEmitter;
    using Thread = arm64::Thread;

    static constexpr int32_t record_size = 16;  // fp and lr

    /// From the frame pointer to the first argument on the stack.
    int32_t incoming_offset() const { return frame_.extent; }
    static void forget_flags() {}
    /// An immediate stands for the zero register.
    static Arg stored_by(const Operation& store) { return store.args[1].is_immediate() ? reg(zr) : store.args[1]; }

    // emitter.cpp
    void emit_operation(const Operation& operation);
    void emit_word(const Operation& operation);
    void emit_idiom(Idiom idiom, const Operation& operation);
    void emit_macro(Macro macro, const Operation& operation);
    void jump_on(const Operation& operation, Label target, bool is_negated);
    void emit_jump_table(const Operation& operation);
    void emit_select_bits(const Operation& operation);
    void emit_unreachable() { a_->brk(0); }
    void emit_prologue();
    void emit_epilogue();
    void emit_pad_entry();

    // emit_moves.cpp
    void emit_move(const Move& move, bool keep_flags);
    void exchange(Register first, Register second);
    void load(Register to, Vreg from, ir::Type type);
    void load_constant(Register to, const VregInfo& info);
    void move_data(ir::Type type, Arg to, Arg from);
    void move(Arg to, Arg from);

    // emit_memory.cpp
    void load_acquire(Arg to, Arg memory);
    void store_release(Arg memory, Arg from);
    void emit_ordered(const Operation& operation);
    void slow_ordered(const SlowPath& path);
    void emit_atomic(const Operation& operation);
    void emit_exclusive_loop(const Operation& operation);
    /// Zeroes if there is no `from`.
    void transfer_block(Arg to, Arg from, int64_t size);
    void transfer_pieces(Arg to, Arg from, int64_t size);
    void emit_block_loop(const Operation& operation);

    // emit_runtime.cpp
    void jump_if(ir::Condition condition, Arg a, Arg b, Label target) { a_.jump_if(condition, a, b, target); }
    void count_down(Arg memory, uint32_t amount, Label target);
    void load_bucket(Arg table, const void* key) { a_.load_bucket(table, key); }
    Arg acquire(Arg memory);
    Arg load_pair(Arg to, Arg memory, Arg next);
    void compute_address(Arg to, Arg memory) { a_.compute_address(to, memory); }
    void end_of_array(Arg to, Arg start, Arg count, uint32_t size, int64_t extra);
    void extract_bits(Arg to, Arg memory, unsigned shift, uint32_t mask);
    Arg entry_of(const uint8_t* bytes, Arg index);
    void call_service(Service service, ir::SiteId site, Arg result, Arg first, Arg second);
    void call_trap(ir::Trap trap);
    void emit_loop_poll(const Operation& operation);
    void slow_loop_poll(const SlowPath& path);
    void slow_barrier(const SlowPath& path);
    void emit_stack_allocate(const Operation& operation);
    void emit_call(Macro macro, const Operation& operation);
    void emit_foreign_call(Macro macro, const Operation& operation);

    Label unwind_;  // a jump to that stub, if a conditional branch needs one
};

}  // namespace kiln::backend::arm64
