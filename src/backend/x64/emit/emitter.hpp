#pragma once

#include "backend/emit/common_emitter.hpp"
#include "backend/x64/instructions.hpp"

namespace kiln::backend::x64 {

using M = Mnemonic;

inline Cc condition_of(const Operation& operation) { return static_cast<Cc>(operation.instruction->condition); }

/// Below the frame pointer come the `Locals`, whatever `stack_allocate` adds, and the outgoing arguments.
class Emitter : CommonEmitter<Emitter, Assembler> {
public:
    explicit Emitter(Selection& selection);
    CompiledCode run();

private:
    friend CommonEmitter;
    using Thread = x64::Thread;

    /// From the frame pointer to the first argument on the stack.
    static constexpr int32_t incoming_offset() { return 16; }
    void forget_flags() { tested_ = {}; }

    // emitter.cpp
    void emit_operation(const Operation& operation);
    void emit_plain(M mnemonic, const Operation& operation);
    void emit_macro(Macro macro, const Operation& operation);
    void emit_idiom(Idiom idiom, const Operation& operation);
    void emit_jump_table(const Operation& operation);
    void emit_unreachable() { a_.emit(M::int3); }
    void emit_prologue();
    void emit_epilogue();
    void probe_frame();
    void probe_to(Arg bottom, Arg temporary);
    void emit_pad_entry();
    void clear_upper_halves();

    // emit_moves.cpp
    void emit_move(const Move& move, bool keep_flags);
    void exchange(Register first, Register second);
    void load(Register to, Vreg from, ir::Type type, bool keep_flags);
    void load_constant(Register to, const VregInfo& info, bool keep_flags);
    void move_data(ir::Type type, Arg to, Arg from);

    // emit_arithmetic.cpp
    void emit_add(const Operation& operation);
    void emit_set(const Operation& operation);
    void emit_select(const Operation& operation);
    void emit_divide(const Operation& operation);
    void emit_fma(const Operation& operation);
    void emit_float_to_int(const Operation& operation);
    void emit_float_to_uint(const Operation& operation);
    void emit_uint_to_float(const Operation& operation);
    void saturate_signed(const SlowPath& path);
    void saturate_unsigned(const SlowPath& path);
    void convert_large_unsigned(const SlowPath& path);
    void compare_with_zero(Arg real);
    void emit_block_loop(const Operation& operation, bool copies);
    void emit_locked(const Operation& operation);

    // emit_runtime.cpp
    void move(Arg to, Arg from) { a_.emit(M::mov, to, from); }
    void jump_if(ir::Condition condition, Arg a, Arg b, Label target);
    void count_down(Arg memory, uint32_t amount, Label target);
    static Arg acquire(Arg memory) { return memory; }
    void load_bucket(Arg table, const void* key);
    Arg load_pair(Arg to, Arg memory, Arg next);
    void compute_address(Arg to, Arg memory) { a_.emit(M::lea, to, memory); }
    void end_of_array(Arg to, Arg start, Arg count, uint32_t size, int64_t extra);
    void extract_bits(Arg to, Arg memory, unsigned shift, uint32_t mask);
    Arg entry_of(const uint8_t* bytes, Arg index);
    void call_service(Service service, ir::SiteId site, Arg result, Arg first, Arg second);
    void call_trap(ir::Trap trap);
    void slow_barrier(const SlowPath& path);
    void emit_stack_allocate(const Operation& operation);
    void emit_call(Macro macro, const Operation& operation);
    void emit_foreign_call(Macro macro, const Operation& operation);

    /// The register whose value the zero flag describes, just after arithmetic.
    Arg tested_;
};

}  // namespace kiln::backend::x64
