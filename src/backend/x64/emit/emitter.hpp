#pragma once

#include <array>

#include "backend/x64/instructions.hpp"

namespace kiln::backend::x64 {

using M = Mnemonic;

/// The frame layout, as offsets from the frame pointer. From there down come the saved registers, the spills, the
/// slots, whatever `stack_allocate` adds, and the outgoing arguments.
struct Frame {
    Frame(const Selection& selection);

    RegisterSet saved = 0;
    int32_t saved_bytes = 0;
    int32_t size = 0;                  // down to the stack pointer
    int32_t outgoing_bytes = 0;        // a multiple of 16
    int32_t stack_pointer_offset = 0;  // where it is saved for landing pads, if `stack_allocate` moves it
    std::span<int32_t> spill_offsets;
    std::span<int32_t> slot_offsets;
};

/// Turns allocated instructions into machine code.
class Emitter {
public:
    explicit Emitter(Selection& selection);
    CompiledCode run();

private:
    static constexpr size_t max_arguments = 4;

    /// An instruction with its visible operands.
    struct Operation {
        const Instruction* instruction;
        std::array<Arg, max_arguments> args;

        Cc condition() const { return static_cast<Cc>(instruction->condition); }
        int64_t immediate() const { return instruction->immediate; }
    };

    /// The slow path of a macro, emitted out of line after all the blocks.
    struct SlowPath {
        void (Emitter::*emit)(const SlowPath&);
        Operation operation;
        Label entry;
        Label resume;
        bool has_frame;
    };

    struct TrapPath {
        Label label;
        ir::SiteId site;
        ir::Trap trap;
        bool has_frame;
    };

    struct PendingSite {
        Label label;
        ir::SiteId site;
    };

    // emitter.cpp
    void emit_block(uint32_t place);
    void emit_instruction(const Instruction& instruction);
    void emit_plain(M mnemonic, const Operation& operation);
    void emit_macro(Macro macro, const Operation& operation);
    Operation decode(const Instruction& instruction);
    Arg memory_at(const Operand& operand) const;
    void emit_branch(Cc condition);
    void emit_jump_table(const Operation& operation);
    void jump_to(uint32_t block);
    void emit_prologue();
    void emit_epilogue();
    void emit_pad_entry();
    void clear_upper_halves();
    std::vector<CodeSite> resolve(const ArenaVector<PendingSite>& sites) const;

    // emit_moves.cpp
    void emit_move(const Move& move, bool keep_flags);
    void store_if_due(Vreg vreg, Register reg);
    void exchange(Register first, Register second);
    void load(Register to, Vreg from, ir::Type type, bool keep_flags);
    void load_constant(Register to, const VregInfo& info, bool keep_flags);
    void move_data(ir::Type type, Arg to, Arg from);
    Arg home_of(Vreg vreg, uint8_t size);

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
    /// Returns the path, whose `resume` the caller binds.
    SlowPath slow_path(void (Emitter::*emit)(const SlowPath&), const Operation& operation);
    void emit_slow_paths();
    void emit_trap(const Operation& operation);
    void emit_poll(const Operation& operation, bool after_native = false);
    void emit_barrier(const Operation& operation);
    void emit_allocate(const Operation& operation);
    void emit_allocate_array(const Operation& operation);
    void emit_lookup(const Operation& operation);
    void emit_initialize(const Operation& operation);
    void emit_stack_allocate(const Operation& operation);
    void emit_call(Macro macro, const Operation& operation);
    void emit_foreign_call(Macro macro, const Operation& operation);
    void call_service(Service service, ir::SiteId site, Arg result, Arg first, Arg second);
    template <Service service>
    void slow_poll(const SlowPath& path);
    void slow_barrier(const SlowPath& path);
    void slow_allocate(const SlowPath& path);
    void slow_lookup(const SlowPath& path);
    void slow_initialize(const SlowPath& path);
    void record_return(ir::SiteId site) { return_sites_.push_back(arena_, {a_.here(), site}); }

    Selection& selection_;
    MachineFunction& machine_;
    Arena& arena_;
    const target::Stubs& stubs_;
    Frame frame_;
    Assembler a_;
    std::span<Label> labels_;
    std::span<Label> loop_ends_;  // by block
    ArenaVector<SlowPath> slow_paths_;
    ArenaVector<TrapPath> traps_;
    ArenaVector<PendingSite> return_sites_;
    ArenaVector<PendingSite> source_map_;

    /// Copies of a block share its table.
    struct {
        const MachineBlock* block = nullptr;
        Arg data;
    } last_table_;

    const MachineBlock* block_ = nullptr;
    uint32_t next_block_ = no_index;
    bool has_frame_ = false;
    /// The register whose value the zero flag describes, just after arithmetic.
    Arg tested_;
};

}  // namespace kiln::backend::x64
