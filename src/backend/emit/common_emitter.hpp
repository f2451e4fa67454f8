#pragma once

#include <array>
#include <utility>
#include <vector>

#include "backend/emit/arg.hpp"
#include "backend/emit/locals.hpp"

namespace kiln::backend {

/// An instruction with its visible operands.
struct Operation {
    static constexpr size_t max_arguments = 4;

    const Instruction* instruction;
    std::array<Arg, max_arguments> args;

    int64_t immediate() const { return instruction->immediate; }
};

/// Turns allocated instructions into machine code: the walk over the blocks, and the code that goes out of line after
/// them. `Target` derives from it and encodes. fast_paths.hpp has the members that expand the runtime's operations.
template <class Target, class Assembler>
class CommonEmitter {
protected:
    /// A larger frame is checked against the limit before it is made, in leaves too.
    static constexpr int32_t unchecked_frame = 2048;
    /// No stack lies below this. The bottom of a larger frame may wrap round, and is then taken as 0.
    static constexpr int32_t lowest_stack = 64 << 10;
    static constexpr Instruction prologue_instruction{};

    /// The slow path of a macro.
    struct SlowPath {
        void (Target::*emit)(const SlowPath&);
        Operation operation;
        Label entry;
        Label resume;
        bool has_frame;
    };

    template <class... AssemblerArguments>
    CommonEmitter(Selection& selection, const Locals& locals, AssemblerArguments... arguments)
        : selection_(selection),
          machine_(selection.machine),
          arena_(machine_.arena),
          stubs_(selection.stubs),
          frame_(locals),
          a_(arena_, arguments...),
          labels_(arena_.array<Label>(machine_.blocks.size())),
          loop_ends_(arena_.array<Label>(machine_.blocks.size())) {}

    void emit_function() {
        for (Label& label : labels_) label = a_.new_label();
        for (uint32_t place = 0; place < machine_.layout.size(); ++place) emit_block(place);
        emit_slow_paths();
    }

    /// Of the code that the assembler has finished.
    CompiledCode describe(code::Block block) const {
        const ir::Function& function = selection_.function;
        CompiledCode code{.block = block, .code_size = a_.code_size()};
        code.return_sites = resolve(return_sites_);
        code.source_map = resolve(source_map_);
        for (const ir::Region& region : function.regions) {
            bool has_pad = region.pad != ir::no_block;
            code.pad_offsets.push_back(has_pad ? a_.offset_of(labels_[selection_.block_indices[region.pad]]) : 0);
        }
        if (function.filter_context_slot != ir::no_slot) {
            code.filter_context_offset = frame_.slot_offsets[function.filter_context_slot];
        }
        return code;
    }

    /// Returns the path, whose `resume` the caller binds.
    SlowPath slow_path(void (Target::*emit)(const SlowPath&), const Operation& operation) {
        slow_paths_.push_back(arena_, {emit, operation, a_.new_label(), a_.new_label(), has_frame_});
        return slow_paths_.back();
    }

    /// The code that throws for a `Macro::trap`. Neighbouring checks of one site share it.
    Label trap_label(const Instruction& instruction) {
        auto trap = static_cast<ir::Trap>(instruction.immediate);
        constexpr uint32_t searched = 4;
        for (uint32_t i = traps_.size(); i-- > 0 && i + searched >= traps_.size();) {
            const TrapPath& path = traps_[i];
            if (path.site == instruction.site && path.trap == trap && path.has_frame == has_frame_) return path.label;
        }
        traps_.push_back(arena_, {a_.new_label(), instruction.site, trap, has_frame_});
        return traps_.back().label;
    }

    void record_return(ir::SiteId site) { return_sites_.push_back(arena_, {a_.here(), site}); }

    void jump_to(uint32_t block) {
        if (block != next_block_) a_.jump(labels_[block]);
    }

    /// Ends a block that has two successors. `jump_if(label, is_negated)` emits the conditional jump.
    template <class JumpIf>
    void emit_branch(JumpIf jump_if) {
        Edge taken = block_->successors[0];
        Edge other = block_->successors[1];
        bool is_negated = taken.to == next_block_ || (other.to != next_block_ && other.weight > taken.weight);
        if (is_negated) std::swap(taken, other);
        jump_if(labels_[taken.to], is_negated);
        jump_to(other.to);
    }

    /// The addresses of the block's successors but the last. Copies of a block share its table.
    Arg jump_table() {
        if (std::exchange(last_table_.block, block_) != block_) {
            std::span<Label> cases = arena_.array<Label>(block_->successors.size() - 1);
            for (size_t i = 0; i < cases.size(); ++i) cases[i] = labels_[block_->successors[i].to];
            last_table_.data = a_.table(cases);
        }
        return last_table_.data;
    }

    /// A spill slot always holds a whole word of an integer, so that an i32 can be read from it as an i64.
    static uint8_t home_size(ir::Type type) { return type == ir::Type::i32 ? 8 : size_of(type); }

    Arg home_of(Vreg vreg, uint8_t size) {
        const VregInfo& info = machine_.vregs[vreg];
        const Convention& convention = selection_.convention;
        switch (info.remat_op) {
        case ir::Op::constant: return a_.constant(&info.bits, home_size(info.type)).sized(size);
        case ir::Op::vector_constant:
            return a_.constant(reinterpret_cast<const void*>(info.bits), size_of(info.type)).sized(size);
        case ir::Op::param: return at(convention.frame_pointer, target().incoming_offset() + info.bits, size);
        case ir::Op::slot: return at(convention.frame_pointer, frame_.slot_offsets[info.bits], size);
        case ir::Op::thread: return at(convention.thread, 0, size);
        default: return at(convention.frame_pointer, frame_.spill_offsets[info.spill_slot], size);
        }
    }

    // fast_paths.hpp
    void emit_poll(const Operation& operation, bool after_native = false);
    void emit_barrier(const Operation& operation);
    void emit_allocate(const Operation& operation);
    void emit_allocate_array(const Operation& operation);
    void emit_lookup(const Operation& operation);
    void emit_initialize(const Operation& operation);

    Selection& selection_;
    MachineFunction& machine_;
    Arena& arena_;
    const Stubs& stubs_;
    const Locals frame_;
    Assembler a_;
    std::span<Label> labels_;

    const MachineBlock* block_ = nullptr;
    bool has_frame_ = false;
    Label first_frame_;  // on Windows: no code before it has a frame

private:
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

    Target& target() { return static_cast<Target&>(*this); }

    void note_frame() {
        if (host_abi == Abi::win64 && first_frame_.index == no_index) first_frame_ = a_.position();
    }

    void emit_block(uint32_t place) {
        auto [index, is_copy] = machine_.layout[place];
        const MachineBlock& block = *(block_ = &machine_.blocks[index]);
        next_block_ = place + 1 < machine_.layout.size() ? machine_.layout[place + 1].index : no_index;
        has_frame_ = block.has_frame;
        target().forget_flags();
        if (!is_copy && block.aligned_loop_end != no_index) {
            Label& end = loop_ends_[block.aligned_loop_end];
            if (end.index == no_index) end = a_.new_label();
            a_.align_loop(end);
        }
        if (!is_copy) a_.bind(labels_[index]);
        if (has_frame_) note_frame();
        if (block.makes_frame && selection_.options.source_map) source_map_.push_back(arena_, {labels_[index], 0});
        if (block.makes_frame) target().emit_prologue();
        if (block.makes_frame && selection_.options.counted_on_entry != 0) emit_entry_count();
        if (block.is_pad) target().emit_pad_entry();
        for (const Phi& phi : block.phis) store_if_due(phi.vreg, phi.reg);

        const Move* move = machine_.moves.data() + block.moves.first;
        const Move* moves_end = machine_.moves.data() + block.moves.end;
        for (Position position = block.instructions.first; position < block.instructions.end; ++position) {
            const Instruction& instruction = machine_.instructions[position];
            bool is_new_site = source_map_.empty() || source_map_.back().site != instruction.site;
            if (selection_.options.source_map && is_new_site) {
                source_map_.push_back(arena_, {a_.position(), instruction.site});
            }
            for (; move != moves_end && move->before == position; ++move) {
                if (move->is_spill() && machine_.vregs[move->to.vreg].stored_at_definition) continue;
                target().emit_move(*move, instruction.reads_flags);
                target().forget_flags();
            }
            if (instruction.opcode != static_cast<uint16_t>(Macro::jump)) emit_instruction(instruction);
        }
        if (block.successors.size() == 1) {
            for (const Move& exit_move : machine_.moves_in(block.exit_moves)) target().emit_move(exit_move, false);
            jump_to(block.successors[0].to);
        }
        if (!is_copy && loop_ends_[index].index != no_index) a_.bind(loop_ends_[index]);
    }

    void emit_instruction(const Instruction& instruction) {
        target().emit_operation(decode(instruction));
        if (machine_.spill_slots.empty()) return;
        for (const Operand& operand : machine_.operands_of(instruction)) {
            if (is_def(operand.role)) store_if_due(operand.vreg, operand.reg);
        }
    }

    void store_if_due(Vreg vreg, Register from) {
        const VregInfo& info = machine_.vregs[vreg];
        if (info.stored_at_definition) target().move_data(info.type, home_of(vreg, 0), reg(from));
    }

    Arg memory_at(const Operand& operand) {
        const Convention& convention = selection_.convention;
        Arg place = at(operand.reg, operand.immediate, operand.size);
        switch (static_cast<Form>(operand.form)) {
        case Form::slot: place.base = convention.frame_pointer; return place.plus(frame_.slot_offsets[operand.vreg]);
        case Form::incoming: place.base = convention.frame_pointer; return place.plus(target().incoming_offset());
        case Form::thread: place.base = convention.thread; return place;
        case Form::outgoing: place.base = convention.stack_pointer; return place;
        default: return place;
        }
    }

    Operation decode(const Instruction& instruction) {
        Operation operation{&instruction};
        Arg* arg = operation.args.data();
        for (const Operand& operand : machine_.operands_of(instruction)) {
            switch (static_cast<Form>(operand.form)) {
            case Form::hidden: break;
            case Form::immediate: *arg++ = imm(operand.immediate); break;
            case Form::value:
                *arg++ =
                    operand.reg != no_register ? reg(operand.reg, operand.size) : home_of(operand.vreg, operand.size);
                break;
            case Form::index:
                arg[-1].index = operand.reg;
                arg[-1].scale = operand.size;
                arg[-1].extension = static_cast<Extension>(operand.immediate);
                break;
            default: *arg++ = memory_at(operand); break;
            }
        }
        return operation;
    }

    void emit_slow_paths() {
        auto begin = [&](Label label, ir::SiteId site, bool has_frame) {
            a_.bind(label);
            note_frame();
            has_frame_ = has_frame;
            if (selection_.options.source_map) source_map_.push_back(arena_, {label, site});
        };
        for (const TrapPath& path : traps_) {
            begin(path.label, path.site, path.has_frame);
            target().call_trap(path.trap);
            record_return(path.site);
        }
        // A return address must lie inside the code.
        if (slow_paths_.empty() && !traps_.empty()) target().emit_unreachable();
        for (const SlowPath& path : slow_paths_) {
            begin(path.entry, path.operation.instruction->site, path.has_frame);
            (target().*path.emit)(path);
            a_.jump(path.resume);
        }
    }

    std::vector<CodeSite> resolve(const ArenaVector<PendingSite>& sites) const {
        std::vector<CodeSite> resolved;
        resolved.reserve(sites.size());
        for (auto [label, site] : sites) resolved.push_back({a_.offset_of(label), site});
        return resolved;
    }

    // fast_paths.hpp
    void emit_entry_count();
    void claim(const Operation& operation, Arg limit, Label full);
    template <Service service>
    void slow_poll(const SlowPath& path);
    void slow_allocate(const SlowPath& path);
    void slow_lookup(const SlowPath& path);
    void slow_initialize(const SlowPath& path);

    std::span<Label> loop_ends_;  // by block
    ArenaVector<SlowPath> slow_paths_;
    ArenaVector<TrapPath> traps_;
    ArenaVector<PendingSite> return_sites_;
    ArenaVector<PendingSite> source_map_;
    struct {
        const MachineBlock* block = nullptr;
        Arg data;
    } last_table_;
    uint32_t next_block_ = no_index;
};

}  // namespace kiln::backend
