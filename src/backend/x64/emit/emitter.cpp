#include "backend/x64/emit/emitter.hpp"

#include <utility>

#include "backend/emit/fast_paths.hpp"

namespace kiln::backend::x64 {

constexpr int64_t stack_page = 4096;

Emitter::Emitter(Selection& selection)
    : CommonEmitter(selection, Locals(selection, Locals::Side::below, 0),
                    128 + size_t{selection.machine.instructions.size()} * 12) {}

CompiledCode Emitter::run() {
    emit_function();
    if (first_frame_.index != no_index) a_.describe_frame(first_frame_, CodeFrame::Kind::frame_pointer);
    CompiledCode code = describe(a_.finish());
    if (selection_.options.lists_relocations) code.relocations = a_.relocations(code.block);
    return code;
}

void Emitter::emit_operation(const Operation& operation) {
    const uint16_t opcode = operation.instruction->opcode;
    if (opcode < static_cast<uint16_t>(Macro::nothing)) return emit_plain(static_cast<M>(opcode), operation);
    forget_flags();
    if (opcode >= static_cast<uint16_t>(Idiom::add)) return emit_idiom(static_cast<Idiom>(opcode), operation);
    emit_macro(static_cast<Macro>(opcode), operation);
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

void Emitter::emit_idiom(Idiom idiom, const Operation& operation) {
    const auto& args = operation.args;
    switch (idiom) {
    case Idiom::add: return emit_add(operation);
    case Idiom::set: return emit_set(operation);
    case Idiom::select: return emit_select(operation);
    case Idiom::divide: return emit_divide(operation);
    case Idiom::fma: return emit_fma(operation);
    case Idiom::float_to_int: return emit_float_to_int(operation);
    case Idiom::float_to_uint: return emit_float_to_uint(operation);
    case Idiom::uint_to_float: return emit_uint_to_float(operation);
    case Idiom::widen:
        if (!args[0].is(args[1].base)) a_.emit(M::vmovaps, args[0].sized(16), args[1]);
        return;
    case Idiom::move_vector: {
        ir::Type type = args[0].size == 16 ? ir::Type::v128 : args[0].size == 8 ? ir::Type::f64 : ir::Type::f32;
        move_data(type, reg(scratch_vector), args[1]);
        return move_data(type, args[0], reg(scratch_vector));
    }
    case Idiom::fence: a_.emit(M::lock); return a_.emit(M::or_, at(rsp, 0, 4), imm(0));
    case Idiom::locked: return emit_locked(operation);
    }
}

void Emitter::emit_macro(Macro macro, const Operation& operation) {
    const auto& args = operation.args;
    switch (macro) {
    case Macro::nothing:
    case Macro::jump: return;
    case Macro::branch:
        return emit_branch([&](Label label, bool is_negated) {
            a_.jump_if(is_negated ? negate(condition_of(operation)) : condition_of(operation), label);
        });
    case Macro::jump_table: return emit_jump_table(operation);
    case Macro::ret: emit_epilogue(); return a_.emit(M::ret, imm(0));
    case Macro::unreachable: return emit_unreachable();
    case Macro::trap: return a_.jump_if(condition_of(operation), trap_label(*operation.instruction));
    case Macro::barrier: return emit_barrier(operation);
    case Macro::copy_loop: return emit_block_loop(operation, true);
    case Macro::zero_loop: return emit_block_loop(operation, false);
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
    case Macro::call_cold:
    case Macro::tail_call: return emit_call(macro, operation);
    case Macro::call_leaf:
    case Macro::call_runtime:
    case Macro::call_native: return emit_foreign_call(macro, operation);
    }
}

void Emitter::emit_jump_table(const Operation& operation) {
    auto [table, index, unused, unused_too] = operation.args;
    size_t count = block_->successors.size() - 1;
    a_.emit(M::cmp, index, imm(static_cast<int64_t>(count)));
    a_.jump_if(Cc::ae, labels_[block_->successors.back().to]);
    a_.emit(M::lea, table, jump_table());
    a_.emit(M::jmp, indexed(table.base, index.base, 8));
}

void Emitter::emit_prologue() {
    a_.emit(M::push, reg(rbp));
    a_.emit(M::mov, reg(rbp), reg(rsp));
    for (RegisterSet rest = frame_.saved; rest != 0; rest &= rest - 1) a_.emit(M::push, reg(lowest(rest)));
    int32_t rest = frame_.size() - frame_.saved_bytes;
    if (frame_.size() > unchecked_frame) {
        // With shrink-wrapping the prologue may run when any register is in use.
        a_.emit(M::push, reg(rax));
        a_.emit(M::lea, reg(rax), at(rbp, -frame_.size()));
        if (frame_.size() > lowest_stack) {
            const Label is_address = a_.new_label();
            jump_if(ir::Condition::ult, reg(rax), reg(rbp), is_address);
            a_.emit(M::xor_, reg(rax, 4), reg(rax, 4));
            a_.bind(is_address);
        }
        emit_poll({&prologue_instruction, {reg(rax)}});
        probe_frame();
        a_.emit(M::pop, reg(rax));
    }
    if (rest != 0) a_.emit(M::sub, reg(rsp), imm(rest));
    if (frame_.stack_pointer_offset != 0) a_.emit(M::mov, at(rbp, frame_.stack_pointer_offset), reg(rsp));
    if (frame_.size() <= unchecked_frame && selection_.frame.makes_managed_calls) emit_poll({&prologue_instruction});
}

/// Windows grows a stack only when its pages are touched in order. Uses rax.
void Emitter::probe_frame() {
    if (!is_win64) return;
    a_.emit(M::xor_, reg(rax, 4), reg(rax, 4));
    Label next = a_.here();
    a_.emit(M::sub, reg(rax), imm(stack_page));
    a_.emit(M::test, indexed(rsp, rax, 1), reg(rax));
    a_.emit(M::cmp, reg(rax), imm(-frame_.size()));
    a_.jump_if(Cc::g, next);
}

/// Likewise, from the stack pointer down to `bottom`.
void Emitter::probe_to(Arg bottom, Arg temporary) {
    if (!is_win64) return;
    a_.emit(M::mov, temporary, reg(rsp));
    Label next = a_.here();
    a_.emit(M::test, at(temporary.base), temporary);
    a_.emit(M::sub, temporary, imm(stack_page));
    a_.emit(M::cmp, temporary, bottom);
    a_.jump_if(Cc::ae, next);
    a_.emit(M::test, at(bottom.base), bottom);
}

void Emitter::emit_pad_entry() {
    if (frame_.stack_pointer_offset != 0) {
        a_.emit(M::mov, reg(rsp), at(rbp, frame_.stack_pointer_offset));
    } else {
        a_.emit(M::lea, reg(rsp), at(rbp, -frame_.size()));
    }
}

/// Emits `vzeroupper`. SSE code is slow while the upper halves of the ymm registers are dirty, and no value is live in
/// them across a call.
void Emitter::clear_upper_halves() {
    if (selection_.frame.uses_v256) a_.emit(M::vzeroupper);
}

void Emitter::emit_epilogue() {
    clear_upper_halves();
    if (!has_frame_) return;
    if (selection_.frame.allocates_stack) {
        a_.emit(M::lea, reg(rsp), at(rbp, -frame_.saved_bytes));
    } else if (frame_.size() != frame_.saved_bytes) {
        a_.emit(M::add, reg(rsp), imm(frame_.size() - frame_.saved_bytes));
    }
    for (RegisterSet rest = frame_.saved; rest != 0; rest &= ~bit(highest(rest))) a_.emit(M::pop, reg(highest(rest)));
    a_.emit(M::pop, reg(rbp));
}

}  // namespace kiln::backend::x64
