#include "backend/arm64/emit/emitter.hpp"

#include "backend/emit/fast_paths.hpp"

namespace kiln::backend::arm64 {

Emitter::Emitter(Selection& selection, Reach reach)
    : CommonEmitter(selection, Locals(selection, Locals::Side::above, record_size),
                    32 + size_t{selection.machine.instructions.size()} * 3, reach,
                    selection.options.lists_relocations) {}

std::optional<CompiledCode> Emitter::run() {
    emit_function();
    if (unwind_.index != no_index) {
        a_.bind(unwind_);
        a_.jump(stubs_.unwind());
    }
    const std::optional<code::Block> block = a_.finish();
    if (!block) return std::nullopt;
    CompiledCode code = describe(*block);
    code.relocations = a_.relocations(code.block);
    return code;
}

void Emitter::emit_operation(const Operation& operation) {
    const uint16_t opcode = operation.instruction->opcode;
    if (opcode < static_cast<uint16_t>(Macro::nothing)) return emit_idiom(static_cast<Idiom>(opcode), operation);
    emit_macro(static_cast<Macro>(opcode), operation);
}

void Emitter::emit_word(const Operation& operation) {
    constexpr int fields[] = {a64::Rd_offset, a64::Rn_offset, a64::Rm_offset, a64::Ra_offset};
    auto word = static_cast<uint32_t>(operation.immediate());
    for (size_t i = 0; i < Operation::max_arguments; ++i) {
        const Arg& arg = operation.args[i];
        word |= static_cast<uint32_t>(arg.is_register() ? arg.base % v0 : arg.value) << fields[i];
    }
    a_.append(word);
}

void Emitter::emit_idiom(Idiom idiom, const Operation& operation) {
    const auto& args = operation.args;
    switch (idiom) {
    case Idiom::word: return emit_word(operation);
    case Idiom::move:
        if (!args[0].is(args[1].base)) move(args[0], args[1]);
        return;
    case Idiom::address: return a_.compute_address(args[0], args[1]);
    case Idiom::load: return a_.load(args[0], args[1], operation.immediate() != 0);
    case Idiom::store: return a_.store(args[0], stored_by(operation));
    case Idiom::load_acquire:
    case Idiom::store_release: return emit_ordered(operation);
    case Idiom::atomic: return emit_atomic(operation);
    case Idiom::copy:
    case Idiom::zero: return transfer_block(args[0], args[1], operation.immediate());
    case Idiom::select_bits: return emit_select_bits(operation);
    }
}

void Emitter::emit_macro(Macro macro, const Operation& operation) {
    const auto& args = operation.args;
    switch (macro) {
    case Macro::nothing:
    case Macro::jump: return;
    case Macro::branch:
        return emit_branch([&](Label label, bool is_negated) { jump_on(operation, label, is_negated); });
    case Macro::jump_table: return emit_jump_table(operation);
    case Macro::ret: emit_epilogue(); return a_->ret();
    case Macro::unreachable: return emit_unreachable();
    case Macro::trap: return jump_on(operation, trap_label(*operation.instruction), false);
    case Macro::barrier: return emit_barrier(operation);
    case Macro::copy_loop:
    case Macro::zero_loop: return emit_block_loop(operation);
    case Macro::stack_allocate: return emit_stack_allocate(operation);
    case Macro::poll: return emit_loop_poll(operation);
    case Macro::allocate: return emit_allocate(operation);
    case Macro::allocate_array: return emit_allocate_array(operation);
    case Macro::call_service:
        return call_service(static_cast<Service>(operation.immediate()), operation.instruction->site, args[0], args[1],
                            args[2]);
    case Macro::lookup: return emit_lookup(operation);
    case Macro::initialize: return emit_initialize(operation);
    case Macro::call:
    case Macro::call_self:
    case Macro::call_cold:
    case Macro::tail_call: return emit_call(macro, operation);
    case Macro::call_leaf:
    case Macro::call_runtime:
    case Macro::call_native: return emit_foreign_call(macro, operation);
    }
}

void Emitter::jump_on(const Operation& operation, Label target, bool is_negated) {
    const auto condition = static_cast<Cc>(operation.instruction->condition);
    a_.jump_if(is_negated ? negate(condition) : condition, target, operation.args[0],
               static_cast<unsigned>(operation.args[1].value));
}

void Emitter::emit_jump_table(const Operation& operation) {
    auto [table, index, unused, unused_too] = operation.args;
    a_.jump_if(ir::Condition::uge, index, imm(std::ssize(block_->successors) - 1),
               labels_[block_->successors.back().to]);
    a_.compute_address(table, jump_table());
    a_.load(table, indexed(table.base, index.base, 8));
    a_->br(x(table));
}

/// Each of the three instructions overwrites a different operand.
void Emitter::emit_select_bits(const Operation& operation) {
    auto [result, mask, if_set, if_clear] = operation.args;
    auto bytes = [](Arg vector) { return vector_register(vector.base); };
    if (result.is(if_clear.base)) return a_->bit(bytes(result), bytes(if_set), bytes(mask));
    if (result.is(if_set.base)) return a_->bif(bytes(result), bytes(if_clear), bytes(mask));
    if (!result.is(mask.base)) move(result, mask);
    a_->bsl(bytes(result), bytes(if_set), bytes(if_clear));
}

void Emitter::emit_prologue() {
    if (frame_.size() > unchecked_frame) {
        has_frame_ = false;
        a_.compute_address(reg(scratch), at(sp, -frame_.size()));
        const a64::Register bottom = integer_register(scratch);
        if (frame_.size() > lowest_stack) a_->bic(bottom, bottom, a64::Operand(bottom, a64::ASR, 63));
        emit_poll({&prologue_instruction, {reg(scratch)}});
        has_frame_ = true;
    }
    a_.push_frame(frame_.extent);
    Arg place = at(fp, record_size);
    for (RegisterSet rest = frame_.saved; rest != 0; rest &= rest - 1, place = place.plus(8)) {
        a_.store(place, reg(lowest(rest)));
    }
    a_.compute_address(reg(sp), at(sp, -frame_.outgoing_bytes));
    if (frame_.stack_pointer_offset != 0) {
        move(reg(scratch), reg(sp));
        move(at(fp, frame_.stack_pointer_offset), reg(scratch));
    }
    if (frame_.size() <= unchecked_frame && selection_.frame.makes_managed_calls) emit_poll({&prologue_instruction});
}

void Emitter::emit_pad_entry() {
    if (frame_.stack_pointer_offset == 0) return a_.compute_address(reg(sp), at(fp, -frame_.outgoing_bytes));
    move(reg(scratch), at(fp, frame_.stack_pointer_offset));
    move(reg(sp), reg(scratch));
}

void Emitter::emit_epilogue() {
    if (!has_frame_) return;
    Arg place = at(fp, record_size);
    for (RegisterSet rest = frame_.saved; rest != 0; rest &= rest - 1, place = place.plus(8)) {
        a_.load(reg(lowest(rest)), place);
    }
    if (selection_.frame.allocates_stack || frame_.outgoing_bytes != 0) move(reg(sp), reg(fp));
    a_.pop_frame(frame_.extent);
}

}  // namespace kiln::backend::arm64
