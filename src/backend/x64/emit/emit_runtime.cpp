// Calls, and what the fast paths of the runtime's operations are written in.

#include <bit>

#include "backend/emit/fast_paths.hpp"
#include "backend/x64/emit/emitter.hpp"

namespace kiln::backend::x64 {

void Emitter::jump_if(ir::Condition condition, Arg a, Arg b, Label target) {
    a.is_register() && b.is_immediate() && b.value == 0 ? a_.emit(M::test, a, a) : a_.emit(M::cmp, a, b);
    a_.jump_if(flags_for(condition), target);
}

void Emitter::count_down(Arg memory, uint32_t amount, Label target) {
    a_.emit(M::sub, memory, imm(amount));
    a_.jump_if(Cc::l, target);
}

void Emitter::load_bucket(Arg table, const void* key) {
    if (selection_.options.lists_relocations) return a_.load_bucket(table, key);
    move(table, at(table.base, int64_t{8} * types::LookupTable::bucket_of(key)));
}

Arg Emitter::load_pair(Arg to, Arg memory, Arg next) {
    move(to, memory);
    return next;
}

void Emitter::end_of_array(Arg to, Arg start, Arg count, uint32_t size, int64_t extra) {
    Arg sum = indexed(start.base, count.base, static_cast<uint8_t>(size), extra);
    if (size > 8 || !std::has_single_bit(size)) {
        a_.emit(M::imul, to, count, imm(size));
        sum = indexed(start.base, to.base, 1, extra);
    }
    a_.emit(M::lea, to, sum);
    a_.emit(M::and_, to, imm(-8));
}

void Emitter::extract_bits(Arg to, Arg memory, unsigned shift, uint32_t mask) {
    a_.emit(M::lea, to, memory);
    a_.emit(M::shr, to, imm(shift));
    a_.emit(M::and_, to.sized(4), imm(mask));
}

Arg Emitter::entry_of(const uint8_t* bytes, Arg index) {
    a_.emit(M::add, index, a_.constant(reinterpret_cast<uint64_t>(bytes)));
    return at(index.base, 0, 1);
}

void Emitter::call_trap(ir::Trap trap) {
    if (!has_frame_) {
        a_.emit(M::push, reg(rbp));
        a_.emit(M::mov, reg(rbp), reg(rsp));
    }
    a_.call(stubs_.trap(trap));
}

void Emitter::call_service(Service service, ir::SiteId site, Arg result, Arg first, Arg second) {
    if (!has_frame_) {
        a_.emit(M::push, reg(rbp));
        a_.emit(M::mov, reg(rbp), reg(rsp));
    }
    a_.emit(M::push, second.kind != Arg::Kind::none ? second : reg(rax));
    a_.emit(M::push, first.is_immediate() ? a_.constant(first.value) : first);
    a_.call(stubs_.service(service, selection_.frame.uses_v256));
    record_return(site);
    result.is_register() ? a_.emit(M::pop, result) : a_.emit(M::add, reg(rsp), imm(8));
    if (!has_frame_) a_.emit(M::pop, reg(rbp));
}

void Emitter::slow_barrier(const SlowPath& path) {
    a_.emit(M::push, path.operation.args[0]);
    a_.call(stubs_.dirty_card());
}

void Emitter::emit_stack_allocate(const Operation& operation) {
    auto [bottom, count, size, unused] = operation.args;
    // A size that wraps round gives 0, which is below every limit.
    a_.emit(M::mov, bottom, reg(rsp));
    a_.emit(M::sub, bottom, size);
    a_.emit(M::sbb, count, count);
    a_.emit(M::andn, bottom, count, bottom);
    a_.emit(M::and_, bottom, imm(-16));
    emit_poll({operation.instruction, {bottom}});
    probe_to(bottom, count);
    a_.emit(M::mov, count, reg(rsp));
    a_.emit(M::mov, reg(rsp), bottom);
    if (frame_.stack_pointer_offset != 0) a_.emit(M::mov, at(rbp, frame_.stack_pointer_offset), bottom);
    if (operation.immediate() != 0) {
        Label done = a_.new_label();
        a_.emit(M::sub, count, bottom);
        a_.jump_if(Cc::e, done);
        a_.emit(M::vxorps, reg(scratch_vector), reg(scratch_vector), reg(scratch_vector));
        Label top = a_.here();
        a_.emit(M::vmovups, indexed(bottom.base, count.base, 1, frame_.outgoing_bytes - 16, 16), reg(scratch_vector));
        a_.emit(M::sub, count, imm(16));
        a_.jump_if(Cc::ne, top);
        a_.bind(done);
    }
    if (frame_.outgoing_bytes != 0) a_.emit(M::add, bottom, imm(frame_.outgoing_bytes));
}

void Emitter::emit_call(Macro macro, const Operation& operation) {
    const auto* code = reinterpret_cast<const void*>(operation.immediate());
    if (macro == Macro::tail_call) {
        emit_epilogue();
        return code != nullptr ? a_.jump(code) : a_.emit(M::jmp, at(callable_register));
    }
    clear_upper_halves();
    if (macro == Macro::call_self) {
        a_.call(labels_[0]);
    } else if (macro == Macro::call_cold) {
        a_.call(stubs_.cold_call());
    } else {
        code != nullptr ? a_.call(code) : a_.emit(M::call, at(callable_register));
    }
    record_return(operation.instruction->site);
}

void Emitter::emit_foreign_call(Macro macro, const Operation& operation) {
    clear_upper_halves();
    if (macro == Macro::call_leaf) return a_.emit(M::call, reg(r11));
    a_.emit(M::mov, Thread::exit_frame, reg(rbp));
    a_.emit(M::mov, Thread::exit_stack, reg(rsp));
    if (macro == Macro::call_runtime) {
        a_.emit(M::mov, reg(c_argument(0)), reg(thread_register));
        clear_dead_registers(a_);
    } else {
        if (!is_win64) a_.emit(M::mov, reg(rax, 4), imm(operation.instruction->condition));
        a_.emit(M::mov, Thread::stopped_stack, reg(rsp));
    }
    a_.emit(M::call, reg(r11));
    record_return(operation.instruction->site);
    if (macro == Macro::call_native) {
        a_.emit(M::mov, Thread::stopped_stack, imm(0));
        emit_poll({operation.instruction}, true);
    }
    a_.emit(M::cmp, Thread::pending, imm(0));
    a_.jump_if(Cc::ne, stubs_.unwind());
}

}  // namespace kiln::backend::x64
