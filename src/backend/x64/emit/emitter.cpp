#include "backend/x64/emit/emitter.hpp"

#include <utility>

#include "support/error.hpp"

namespace kiln::backend::x64 {

namespace {

/// A larger frame is checked against the limit before it is made, in leaves too.
constexpr int32_t unchecked_frame = 2048;

constexpr Instruction prologue_instruction{};

}  // namespace

CompiledCode emit_code(Selection& selection) { return Emitter(selection).run(); }

Emitter::Emitter(Selection& selection)
    : selection_(selection),
      machine_(selection.machine),
      arena_(machine_.arena),
      stubs_(selection.stubs),
      frame_(selection),
      a_(arena_, 128 + size_t{machine_.instructions.size()} * 12),
      labels_(arena_.array<Label>(machine_.blocks.size())),
      loop_ends_(arena_.array<Label>(machine_.blocks.size())) {}

CompiledCode Emitter::run() {
    for (Label& label : labels_) label = a_.new_label();
    for (uint32_t place = 0; place < machine_.layout.size(); ++place) emit_block(place);
    emit_slow_paths();

    const ir::Function& function = selection_.function;
    CompiledCode code{.block = a_.finish(), .code_size = a_.code_size()};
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

std::vector<CodeSite> Emitter::resolve(const ArenaVector<PendingSite>& sites) const {
    std::vector<CodeSite> resolved;
    resolved.reserve(sites.size());
    for (auto [label, site] : sites) resolved.push_back({a_.offset_of(label), site});
    return resolved;
}

void Emitter::emit_block(uint32_t place) {
    auto [index, is_copy] = machine_.layout[place];
    const MachineBlock& block = *(block_ = &machine_.blocks[index]);
    next_block_ = place + 1 < machine_.layout.size() ? machine_.layout[place + 1].index : no_index;
    has_frame_ = block.has_frame;
    tested_ = {};
    if (!is_copy && block.aligned_loop_end != no_index) {
        Label& end = loop_ends_[block.aligned_loop_end];
        if (end.index == no_index) end = a_.new_label();
        a_.align_loop(end);
    }
    if (!is_copy) a_.bind(labels_[index]);
    if (block.makes_frame && selection_.options.source_map) source_map_.push_back(arena_, {labels_[index], 0});
    if (block.makes_frame) emit_prologue();
    if (block.is_pad) emit_pad_entry();
    for (const Phi& phi : block.phis) store_if_due(phi.vreg, phi.reg);

    const Move* move = machine_.moves.data() + block.moves.first;
    const Move* moves_end = machine_.moves.data() + block.moves.end;
    for (Position position = block.instructions.first; position < block.instructions.end; ++position) {
        const Instruction& instruction = machine_.instructions[position];
        bool is_new_site = source_map_.empty() || source_map_.back().site != instruction.site;
        if (selection_.options.source_map && is_new_site) source_map_.push_back(arena_, {a_.here(), instruction.site});
        for (; move != moves_end && move->before == position; ++move) {
            if (move->is_spill() && machine_.vregs[move->to.vreg].stored_at_definition) continue;
            emit_move(*move, instruction.reads_flags);
            tested_ = {};
        }
        if (instruction.opcode != static_cast<uint16_t>(Macro::jump)) emit_instruction(instruction);
    }
    if (block.successors.size() == 1) {
        for (const Move& exit_move : machine_.moves_in(block.exit_moves)) emit_move(exit_move, false);
        jump_to(block.successors[0].to);
    }
    if (!is_copy && loop_ends_[index].index != no_index) a_.bind(loop_ends_[index]);
}

void Emitter::emit_instruction(const Instruction& instruction) {
    Operation operation = decode(instruction);
    if (instruction.opcode < static_cast<uint16_t>(Macro::nothing)) {
        emit_plain(static_cast<M>(instruction.opcode), operation);
    } else {
        tested_ = {};
        emit_macro(static_cast<Macro>(instruction.opcode), operation);
    }
    if (machine_.spill_slots.empty()) return;
    for (const Operand& operand : machine_.operands_of(instruction)) {
        if (is_def(operand.role)) store_if_due(operand.vreg, operand.reg);
    }
}

Arg Emitter::memory_at(const Operand& operand) const {
    switch (static_cast<Form>(operand.form)) {
    case Form::slot: return at(rbp, frame_.slot_offsets[operand.vreg] + operand.immediate, operand.size);
    case Form::thread: return at(thread_register, operand.immediate, operand.size);
    case Form::incoming: return at(rbp, incoming_offset + operand.immediate, operand.size);
    case Form::outgoing: return at(rsp, operand.immediate, operand.size);
    default: return at(operand.reg, operand.immediate, operand.size);
    }
}

Emitter::Operation Emitter::decode(const Instruction& instruction) {
    Operation operation{&instruction};
    Arg* arg = operation.args.data();
    for (const Operand& operand : machine_.operands_of(instruction)) {
        switch (static_cast<Form>(operand.form)) {
        case Form::hidden: break;
        case Form::immediate: *arg++ = imm(operand.immediate); break;
        case Form::value:
            *arg++ = operand.reg != no_register ? reg(operand.reg, operand.size) : home_of(operand.vreg, operand.size);
            break;
        case Form::index:
            arg[-1].index = operand.reg;
            arg[-1].scale = operand.size;
            break;
        default: *arg++ = memory_at(operand); break;
        }
    }
    return operation;
}

void Emitter::emit_plain(M mnemonic, const Operation& operation) {
    auto [first, second, third, fourth] = operation.args;
    Arg tested = std::exchange(tested_, {});
    if (mnemonic == M::cmp && first.is_register() && second.kind == Arg::Kind::immediate && second.value == 0) {
        // Omit a test for zero if the arithmetic just before it has set the zero flag, and the next instruction needs
        // no other.
        auto wanted = static_cast<Cc>(operation.instruction[1].condition);
        if (tested.is(first.base) && tested.size == first.size && (wanted == Cc::e || wanted == Cc::ne)) return;
        return a_.emit(M::test, first, first);
    }
    a_.emit(mnemonic, first, second, third, fourth);
    if (mnemonic >= M::add && mnemonic <= M::xor_) tested_ = first;
}

void Emitter::emit_macro(Macro macro, const Operation& operation) {
    const auto& args = operation.args;
    switch (macro) {
    case Macro::nothing:
    case Macro::jump: return;
    case Macro::branch: return emit_branch(operation.condition());
    case Macro::jump_table: return emit_jump_table(operation);
    case Macro::ret: emit_epilogue(); return a_.emit(M::ret, imm(0));
    case Macro::unreachable: return a_.emit(M::int3);
    case Macro::trap: return emit_trap(operation);
    case Macro::add: return emit_add(operation);
    case Macro::set: return emit_set(operation);
    case Macro::select: return emit_select(operation);
    case Macro::divide: return emit_divide(operation);
    case Macro::fma: return emit_fma(operation);
    case Macro::float_to_int: return emit_float_to_int(operation);
    case Macro::float_to_uint: return emit_float_to_uint(operation);
    case Macro::uint_to_float: return emit_uint_to_float(operation);
    case Macro::widen:
        if (!args[0].is(args[1].base)) a_.emit(M::vmovaps, args[0].sized(16), args[1]);
        return;
    case Macro::barrier: return emit_barrier(operation);
    case Macro::copy_loop: return emit_block_loop(operation, true);
    case Macro::zero_loop: return emit_block_loop(operation, false);
    case Macro::move_vector: {
        ir::Type type = args[0].size == 16 ? ir::Type::v128 : args[0].size == 8 ? ir::Type::f64 : ir::Type::f32;
        move_data(type, reg(scratch_vector), args[1]);
        return move_data(type, args[0], reg(scratch_vector));
    }
    case Macro::fence: a_.emit(M::lock); return a_.emit(M::or_, at(rsp, 0, 4), imm(0));
    case Macro::locked: return emit_locked(operation);
    case Macro::stack_allocate: return emit_stack_allocate(operation);
    case Macro::poll: return emit_poll(operation);
    case Macro::allocate: return emit_allocate(operation);
    case Macro::allocate_array: return emit_allocate_array(operation);
    case Macro::call_service:
        return call_service(static_cast<Service>(operation.immediate()), operation.instruction->site, args[0], args[1],
                            args[2]);
    case Macro::lookup: return emit_lookup(operation);
    case Macro::initialize: return emit_initialize(operation);
    case Macro::call:
    case Macro::call_self:
    case Macro::tail_call: return emit_call(macro, operation);
    case Macro::call_leaf:
    case Macro::call_runtime:
    case Macro::call_native: return emit_foreign_call(macro, operation);
    }
}

void Emitter::jump_to(uint32_t block) {
    if (block != next_block_) a_.jump(labels_[block]);
}

void Emitter::emit_branch(Cc condition) {
    Edge taken = block_->successors[0];
    Edge other = block_->successors[1];
    if (taken.to == next_block_ || (other.to != next_block_ && other.weight > taken.weight)) {
        std::swap(taken, other);
        condition = negate(condition);
    }
    a_.jump_if(condition, labels_[taken.to]);
    jump_to(other.to);
}

void Emitter::emit_jump_table(const Operation& operation) {
    auto [table, index, unused, unused_too] = operation.args;
    size_t count = block_->successors.size() - 1;
    if (std::exchange(last_table_.block, block_) != block_) {
        std::span<Label> cases = arena_.array<Label>(count);
        for (size_t i = 0; i < count; ++i) cases[i] = labels_[block_->successors[i].to];
        last_table_.data = a_.table(cases);
    }
    a_.emit(M::cmp, index, imm(static_cast<int64_t>(count)));
    a_.jump_if(Cc::ae, labels_[block_->successors.back().to]);
    a_.emit(M::lea, table, last_table_.data);
    a_.emit(M::jmp, indexed(table.base, index.base, 8));
}

void Emitter::emit_prologue() {
    a_.emit(M::push, reg(rbp));
    a_.emit(M::mov, reg(rbp), reg(rsp));
    for (RegisterSet rest = frame_.saved; rest != 0; rest &= rest - 1) a_.emit(M::push, reg(lowest(rest)));
    int32_t rest = frame_.size - frame_.saved_bytes;
    if (frame_.size > unchecked_frame) {
        // With shrink-wrapping the prologue may run when any register is in use.
        a_.emit(M::push, reg(rax));
        a_.emit(M::lea, reg(rax), at(rbp, -frame_.size));
        emit_poll({&prologue_instruction, {reg(rax)}});
        a_.emit(M::pop, reg(rax));
    }
    if (rest != 0) a_.emit(M::sub, reg(rsp), imm(rest));
    if (frame_.stack_pointer_offset != 0) a_.emit(M::mov, at(rbp, frame_.stack_pointer_offset), reg(rsp));
    if (frame_.size <= unchecked_frame && selection_.frame.makes_managed_calls) emit_poll({&prologue_instruction});
}

void Emitter::emit_pad_entry() {
    if (frame_.stack_pointer_offset != 0) {
        a_.emit(M::mov, reg(rsp), at(rbp, frame_.stack_pointer_offset));
    } else {
        a_.emit(M::lea, reg(rsp), at(rbp, -frame_.size));
    }
}

/// Emits `vzeroupper`. SSE code is slow while the upper halves of the ymm registers are dirty, and no value is live in
/// them across a call.
void Emitter::clear_upper_halves() {
    if (selection_.frame.uses_ymm) a_.emit(M::vzeroupper);
}

void Emitter::emit_epilogue() {
    clear_upper_halves();
    if (!has_frame_) return;
    if (selection_.frame.allocates_stack) {
        a_.emit(M::lea, reg(rsp), at(rbp, -frame_.saved_bytes));
    } else if (frame_.size != frame_.saved_bytes) {
        a_.emit(M::add, reg(rsp), imm(frame_.size - frame_.saved_bytes));
    }
    for (RegisterSet rest = frame_.saved; rest != 0; rest &= ~bit(highest(rest))) a_.emit(M::pop, reg(highest(rest)));
    a_.emit(M::pop, reg(rbp));
}

}  // namespace kiln::backend::x64
