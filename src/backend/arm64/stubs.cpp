// A service's stub takes its arguments in x16 and x17, and leaves its result in x16. `dirty_card` takes the card's
// index in x16.

#include "backend/stubs.hpp"

#include <bit>
#include <cstddef>

#include "backend/arm64/encode/assembler.hpp"
#include "gc/heap.hpp"

namespace kiln::backend {

using namespace arm64;

// `call_generated_code` is written for these registers.
static_assert(thread_register == x28 && callable_register == x9);

namespace {

constexpr int32_t record_size = 16;  // fp and lr

enum class Direction : uint8_t { save, restore };

}  // namespace

class Stubs::Writer {
public:
    Writer(Stubs& stubs, const ir::Services& services) : stubs_(stubs), services_(services) {}

    void write(Dispatch dispatch) {
        write_unwind();
        write_traps();
        write_enter();
        write_dispatch(dispatch);
        write_services();
        write_dirty_card();
        write_cold_call();
        stubs_.code_ = code::OwnedBlock(a_.finish().value());
    }

private:
    void begin(uint32_t& offset) { offset = a_.offset_of(a_.here()); }

    template <class Function>
    void call_with_thread(Function* function) {
        a_->mov(a64::x0, integer_register(thread_register));
        a_.move_constant(reg(scratch), address_of(function).value);
        a_->blr(integer_register(scratch));
    }

    /// Of the caller, whose frame pointer and return address the stub's own frame record holds.
    void set_exit() {
        a_.load(reg(scratch), at(fp));
        a_.compute_address(reg(address_scratch), at(fp, record_size));
        a_.store(Thread::exit_frame, reg(scratch));
        a_.store(Thread::exit_stack, reg(address_scratch));
    }

    void unwind_if_pending() { a_.jump_if(ir::Condition::ne, Thread::pending, imm(0), unwind_); }

    /// Moves the registers to or from consecutive places, and returns the place after those.
    Arg transfer(Direction direction, RegisterSet registers, Arg place) {
        for (; registers != 0; registers &= registers - 1, place = place.plus(place.size)) {
            const Arg value = reg(lowest(registers), place.size);
            direction == Direction::save ? a_.store(place, value) : a_.load(value, place);
        }
        return place;
    }

    /// Moves the first `count` registers of each bank to or from a `Registers`.
    void transfer_values(Direction direction, Arg registers, unsigned count) {
        transfer(direction, registers_from(x0, count), registers.plus(offsetof(Registers, integers)));
        transfer(direction, registers_from(v0, count), registers.plus(offsetof(Registers, floats)));
    }

    void write_unwind() {
        begin(stubs_.unwind_);
        unwind_ = a_.here();
        call_with_thread(services_.unwind);
        a_->mov(a64::x29, a64::x1);
        a_->br(a64::x0);
    }

    void write_traps() {
        Label common = a_.new_label();
        for (size_t trap = 0; trap < trap_count; ++trap) {
            begin(stubs_.traps_[trap]);
            a_.move_constant(reg(x1), static_cast<int64_t>(trap));
            a_.jump(common);
        }
        a_.bind(common);
        begin(stubs_.trap_tail_);
        a_.push_frame();
        set_exit();
        call_with_thread(services_.trap);
        a_.jump(unwind_);
    }

    /// After an exception the call returns with only fp and the thread intact.
    void write_enter() {
        constexpr RegisterSet saved = callee_saved | bit(thread_register) | floats_kept_by_c;
        constexpr int32_t size = record_size + 8 * std::popcount(saved) + 16;
        constexpr Register registers = x9 + 1, count = x9 + 2, words = x9 + 3;
        begin(stubs_.enter_);
        a_.push_frame(size);
        const Arg kept_registers = transfer(Direction::save, saved, at(fp, record_size));
        a_.store(kept_registers, reg(x2));
        a_->mov(integer_register(thread_register), a64::x0);
        a_->mov(integer_register(callable_register), a64::x1);
        a_->mov(integer_register(registers), a64::x2);
        a_.load(reg(count), at(registers, offsetof(Registers, stack_count)));
        Label stacked = a_.new_label();
        a_.jump_if(Cc::not_zero, stacked, reg(count));

        Label call = a_.here();
        transfer_values(Direction::restore, at(registers), register_arguments);
        // The collector must not find the arguments here after the callee has dropped them.
        for (size_t i = 0; i < register_arguments; ++i) {
            a_.store(at(registers, static_cast<int64_t>(offsetof(Registers, integers) + i * 8)), reg(zr));
        }
        a_.load(reg(scratch), at(callable_register));
        a_->blr(integer_register(scratch));
        a_.load(reg(registers), kept_registers);
        transfer_values(Direction::save, at(registers), ir::max_results);
        transfer(Direction::restore, saved, at(fp, record_size));
        a_->mov(a64::sp, a64::x29);
        a_.pop_frame(size);
        a_->ret();

        a_.bind(stacked);
        a_.load(reg(words), at(registers, offsetof(Registers, stack)));
        a_->sub(a64::x0, a64::x29, a64::Operand(integer_register(count), a64::LSL, 3));
        a_->and_(a64::sp, a64::x0, -16);
        Label next = a_.here();
        a_->sub(integer_register(count), integer_register(count), 1);
        a_.load(reg(x0), indexed(words, count, 8));
        a_.store(indexed(sp, count, 8), reg(x0));
        a_.jump_if(Cc::not_zero, next, reg(count));
        a_.jump(call);
    }

    void write_dispatch(Dispatch dispatch) {
        constexpr Arg registers = at(sp);
        begin(stubs_.dispatch_);
        a_.push_frame();
        a_.compute_address(reg(sp), at(sp, -static_cast<int64_t>(align_up(sizeof(Registers), 16))));
        transfer_values(Direction::save, registers, register_arguments);
        set_exit();
        a_.store(registers.plus(offsetof(Registers, stack)), reg(address_scratch));
        a_.store(registers.plus(offsetof(Registers, stack_count)), reg(zr));
        a_->mov(a64::x1, integer_register(callable_register));
        a_->mov(a64::x2, a64::sp);
        call_with_thread(dispatch);
        Label finished = a_.new_label();
        a_.jump_if(Cc::zero, finished, reg(x0));
        a_->mov(integer_register(callable_register), a64::x0);
        transfer_values(Direction::restore, registers, register_arguments);
        leave();
        a_.load(reg(scratch), at(callable_register));
        a_->br(integer_register(scratch));

        a_.bind(finished);
        unwind_if_pending();
        transfer_values(Direction::restore, registers, ir::max_results);
        leave();
        a_->ret();
    }

    void leave() {
        a_->mov(a64::sp, a64::x29);
        a_.pop_frame();
    }

    void write_services() {
        const Arg functions[service_count] = {address_of(services_.poll),     address_of(services_.poll),
                                              address_of(services_.allocate), address_of(services_.allocate_array),
                                              address_of(services_.lookup),   address_of(services_.initialize)};
        Label common = a_.new_label();
        for (size_t service = 0; service < service_count; ++service) {
            begin(stubs_.services_[0][service]);
            if (static_cast<Service>(service) == Service::poll) return_if_pass_is_taken();
            a_.push_frame();
            a_.move_constant(reg(lr), functions[service].value);
            a_.jump(common);
        }
        a_.bind(common);
        begin(stubs_.service_tails_[0]);
        write_service_call();
    }

    /// `ir::PollPass::take` in machine code.
    void return_if_pass_is_taken() {
        const Arg count = reg(address_scratch);
        Label refused = a_.new_label();
        a_.load(count, Thread::pass_count);
        a_->subs(x(count), x(count), 1);
        a_.store(Thread::pass_count, count);
        a_.jump_if(Cc::lt, refused);
        a_.jump_if(ir::Condition::ult, reg(scratch), Thread::pass_low, refused);
        a_.jump_if(ir::Condition::uge, reg(scratch), Thread::pass_high, refused);
        a_->ret();
        a_.bind(refused);
    }

    /// Calls the function in lr. The callee-saved registers go on the stack too, so that a collector finds every
    /// reference there.
    void write_service_call() {
        constexpr int64_t integer_bytes = align_up(8 * std::popcount(integer_registers), 16);
        constexpr Arg integers = at(sp), vectors = at(sp, integer_bytes, 16);
        a_.compute_address(reg(sp), at(sp, -integer_bytes - 16 * std::popcount(vector_registers)));
        transfer(Direction::save, integer_registers, integers);
        transfer(Direction::save, vector_registers, vectors);
        a_->mov(a64::x0, integer_register(thread_register));
        a_->mov(a64::x1, integer_register(scratch));
        a_->mov(a64::x2, integer_register(address_scratch));
        set_exit();
        a_->blr(a64::x30);
        unwind_if_pending();
        a_->mov(integer_register(scratch), a64::x0);
        transfer(Direction::restore, integer_registers, integers);
        transfer(Direction::restore, vector_registers, vectors);
        leave();
        a_->ret();
    }

    void write_dirty_card() {
        const gc::CardTable& cards = stubs_.cards();
        auto mark = [&](const uint8_t* bytes) {
            a_.move_constant(reg(address_scratch), address_of(bytes).value);
            a_.store(indexed(address_scratch, scratch, 1, 0, 1), reg(lr));
        };
        begin(stubs_.dirty_card_);
        a_.push_frame();
        a_.move_constant(reg(lr), gc::CardTable::dirty);
        mark(cards.cards);
        a_->lsr(integer_register(scratch), integer_register(scratch), gc::CardTable::summary_shift);
        mark(cards.summary);
        a_.pop_frame();
        a_->ret();
    }

    void write_cold_call() {
        Label go_on = a_.new_label();
        begin(stubs_.cold_call_);
        a_.load(reg(scratch), Thread::cold_calls_left);
        a_->subs(x(reg(scratch)), x(reg(scratch)), 1);
        a_.store(Thread::cold_calls_left, reg(scratch));
        a_.jump_if(Cc::ge, go_on);
        a_.store(Thread::cold_call, reg(lr));
        a_.move_constant(reg(scratch), cold_calls_per_sample - 1);
        a_.store(Thread::cold_calls_left, reg(scratch));
        a_.move_constant(reg(scratch), -1);
        a_.store(Thread::limit, reg(scratch));
        a_.bind(go_on);
        a_.load(reg(scratch), at(callable_register));
        a_->br(integer_register(scratch));
    }

    Stubs& stubs_;
    const ir::Services& services_;
    Arena arena_;
    Assembler a_{arena_, 512, {}};
    Label unwind_;
};

Stubs::Stubs(const ir::Services& services, Dispatch dispatch) : cards_(&services.heap->cards()) {
    Writer(*this, services).write(dispatch);
}

}  // namespace kiln::backend
