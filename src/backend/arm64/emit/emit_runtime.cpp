// Calls, and what the fast paths of the runtime's operations are written in.

#include <bit>

#include "backend/arm64/emit/emitter.hpp"
#include "backend/emit/fast_paths.hpp"
#include "support/error.hpp"

namespace kiln::backend::arm64 {

Arg Emitter::acquire(Arg memory) {
    load_acquire(reg(scratch), memory);
    return reg(scratch, memory.size);
}

Arg Emitter::load_pair(Arg to, Arg memory, Arg next) {
    a_.load(to, memory);
    a_.load(reg(scratch), next);
    return reg(scratch);
}

void Emitter::end_of_array(Arg to, Arg start, Arg count, uint32_t size, int64_t extra) {
    if (std::has_single_bit(size)) {
        a_->add(x(to), x(start), a64::Operand(x(count), a64::LSL, static_cast<unsigned>(std::countr_zero(size))));
    } else {
        a_.move_constant(to, size);
        a_->madd(x(to), x(count), x(to), x(start));
    }
    const bool is_aligned = size % 8 == 0;
    a_.compute_address(to, at(to.base, is_aligned ? extra & -8 : extra));
    if (!is_aligned) a_->and_(x(to), x(to), -8);
}

void Emitter::extract_bits(Arg to, Arg memory, unsigned shift, uint32_t mask) {
    KILN_CHECK(std::has_single_bit(mask + 1));
    if (memory.value != 0 || memory.index != no_register) {
        a_.compute_address(to, memory);
        memory.base = to.base;
    }
    a_->ubfx(x(to), integer_register(memory.base), shift, static_cast<unsigned>(std::popcount(mask)));
}

Arg Emitter::entry_of(const uint8_t* bytes, Arg index) {
    move(reg(scratch), address_of(bytes));
    return indexed(scratch, index.base, 1, 0, 1);
}

void Emitter::call_trap(ir::Trap trap) {
    if (!has_frame_) a_.push_frame();
    a_.call(stubs_.trap(trap));
}

void Emitter::call_service(Service service, ir::SiteId site, Arg result, Arg first, Arg second) {
    if (!has_frame_) a_.push_frame();
    // The runtime takes a poll below a frame pointer to be in that frame or its callees, and sp often equals fp.
    if (first.is(sp)) {
        a_.compute_address(reg(scratch), at(sp, -8));
    } else if (!first.is(scratch)) {
        move(reg(scratch), first);
    }
    if (second.kind != Arg::Kind::none) move(reg(address_scratch), second);
    a_.call(stubs_.service(service));
    record_return(site);
    if (result.is_register()) move(result, reg(scratch));
    if (!has_frame_) a_.pop_frame();
}

void Emitter::count_down(Arg memory, uint32_t amount, Label target) {
    move(reg(scratch), memory);
    a_->sub(x(reg(scratch)), x(reg(scratch)), amount);
    move(memory, reg(scratch));
    a_.jump_if(Cc::bit_set, target, reg(scratch), 63);
}

/// A loop does not grow the stack, so it need only notice a summons, which is the one limit with its top bit set.
void Emitter::emit_loop_poll(const Operation& operation) {
    const SlowPath path = slow_path(&Emitter::slow_loop_poll, operation);
    move(reg(scratch), Thread::limit);
    a_.jump_if(Cc::bit_set, path.entry, reg(scratch), 63);
    a_.bind(path.resume);
}

void Emitter::slow_loop_poll(const SlowPath& path) {
    call_service(Service::poll, path.operation.instruction->site, no_arg, reg(sp), no_arg);
}

void Emitter::slow_barrier(const SlowPath& path) {
    if (!has_frame_) a_.push_frame();
    move(reg(scratch), path.operation.args[0]);
    a_.call(stubs_.dirty_card());
    if (!has_frame_) a_.pop_frame();
}

void Emitter::emit_stack_allocate(const Operation& operation) {
    auto [bottom, top, size, unused] = operation.args;
    // A size that wraps round gives 0, which is below every limit.
    move(top, reg(sp));
    a_->subs(x(bottom), x(top), x(size));
    a_->csel(x(bottom), x(bottom), a64::xzr, a64::hs);
    a_->and_(x(bottom), x(bottom), -16);
    emit_poll({operation.instruction, {bottom}});
    move(reg(sp), bottom);
    if (frame_.stack_pointer_offset != 0) move(at(fp, frame_.stack_pointer_offset), bottom);
    a_.compute_address(bottom, at(bottom.base, frame_.outgoing_bytes));
    if (operation.immediate() == 0) return;
    const Label done = a_.new_label();
    a_.compute_address(top, at(top.base, frame_.outgoing_bytes));
    jump_if(ir::Condition::eq, top, bottom, done);
    const Label next = a_.here();
    a_->stp(a64::xzr, a64::xzr, a64::MemOperand(x(top), -16, a64::PreIndex));
    jump_if(ir::Condition::ne, top, bottom, next);
    a_.bind(done);
}

void Emitter::emit_call(Macro macro, const Operation& operation) {
    const auto* code = reinterpret_cast<const void*>(operation.immediate());
    const bool is_tail = macro == Macro::tail_call;
    if (is_tail) emit_epilogue();
    if (macro == Macro::call_self) {
        a_.call(labels_[0]);
    } else if (macro == Macro::call_cold) {
        a_.call(stubs_.cold_call());
    } else if (code != nullptr) {
        is_tail ? a_.jump(code) : a_.call(code);
    } else {
        a_.load(reg(scratch), at(callable_register));
        is_tail ? a_->br(integer_register(scratch)) : a_->blr(integer_register(scratch));
    }
    if (!is_tail) record_return(operation.instruction->site);
}

void Emitter::emit_foreign_call(Macro macro, const Operation& operation) {
    const a64::Register function = integer_register(convention.c_function);
    if (macro == Macro::call_leaf) return a_->blr(function);
    // A call leaves no return address on the stack, so `exit.stack` points just after a constant that holds it.
    const Label after[] = {a_.new_label()};
    a_.compute_address(reg(scratch), a_.table(after).plus(8));
    move(Thread::exit_frame, reg(fp));
    move(Thread::exit_stack, reg(scratch));
    if (macro == Macro::call_runtime) {
        move(reg(x0), reg(thread_register));
    } else {
        // A collector that sees the thread stopped must also see all that it wrote before.
        move(reg(scratch), reg(sp));
        a_.compute_address(reg(address_scratch), Thread::stopped_stack);
        store_release(at(address_scratch), reg(scratch));
    }
    a_->blr(function);
    a_.bind(after[0]);
    record_return(operation.instruction->site);
    if (macro == Macro::call_native) {
        move(Thread::stopped_stack, imm(0));
        emit_poll({operation.instruction}, true);
    }
    if (unwind_.index == no_index) unwind_ = a_.new_label();
    jump_if(ir::Condition::ne, Thread::pending, imm(0), unwind_);
}

}  // namespace kiln::backend::arm64
