// A service's stub is called having pushed its second argument and then its first; it pops both and pushes the result.
// `dirty_card` is called having pushed the card's address, which it pops.

#include "backend/stubs.hpp"

#include "backend/x64/conventions.hpp"
#include "gc/heap.hpp"
#include "os/x86_features.hpp"
#include "support/error.hpp"

namespace kiln::backend {

using namespace x64;
using M = Mnemonic;
using Kind = CodeFrame::Kind;

// `call_generated_code` is written for these registers.
static_assert(thread_register == r15 && callable_register == rax && convention.integer_results[0] == rax);

namespace {

void require_processor() {
    __builtin_cpu_init();
    // Without it, `lzcnt` runs as `bsr` and gives another result. GCC has the answer cached; clang has no name for it.
#if defined(__clang__)
    const bool has_lzcnt = (read_cpuid(0x8000'0001, 0)[2] >> 5 & 1) != 0;
#else
    const bool has_lzcnt = __builtin_cpu_supports("lzcnt");
#endif
    const std::pair<const char*, bool> extensions[] = {
        {"AVX2", __builtin_cpu_supports("avx2")},     {"FMA", __builtin_cpu_supports("fma")},
        {"BMI1", __builtin_cpu_supports("bmi")},      {"BMI2", __builtin_cpu_supports("bmi2")},
        {"POPCNT", __builtin_cpu_supports("popcnt")}, {"LZCNT", has_lzcnt},
    };
    for (auto [name, present] : extensions) {
        if (!present) fail("kiln needs an x86-64-v3 processor, and this one lacks {}", name);
    }
}

constexpr auto& integer_arguments = abi::ScalarPlacer::sysv_integers;

Arg integer_in(Arg registers, size_t index) {
    return registers.plus(static_cast<int64_t>(offsetof(Registers, integers) + index * 8));
}

Arg float_in(Arg registers, size_t index) {
    return registers.plus(static_cast<int64_t>(offsetof(Registers, floats) + index * 8));
}

Arg xmm(size_t index, uint8_t size = 16) { return reg(static_cast<Register>(xmm0 + index), size); }

}  // namespace

class Stubs::Writer {
public:
    Writer(Stubs& stubs, const ir::Services& services) : stubs_(stubs), services_(services) {}

    void write(Dispatch dispatch) {
        write_unwind();
        write_traps();
        write_enter();
        write_dispatch(dispatch);
        write_services(false);
        write_services(true);
        write_dirty_card();
        write_cold_call();
        stubs_.code_ = code::OwnedBlock(a_.finish());
        for (auto [offset, label] : entries_) *offset = a_.offset_of(label);
    }

private:
    struct Entry {
        uint32_t* offset;
        Label label;
    };

    void begin(uint32_t& offset, Kind frame = Kind::prologue, uint8_t pushed_words = 0) {
        entries_.push_back(arena_, {&offset, a_.here()});
        a_.describe_frame(entries_.back().label, frame, pushed_words);
    }

    /// Aligns the stack for a call to C, below `room` bytes.
    void align_stack(int64_t room = 0) {
        a_.emit(M::and_, reg(rsp), imm(-16));
        if (room + home_space != 0) a_.emit(M::sub, reg(rsp), imm(room + home_space));
    }

    template <class Function>
    void call_with_thread(Function* function, size_t position = 0) {
        a_.emit(M::mov, reg(c_argument(position)), reg(thread_register));
        a_.emit(M::mov, reg(rax), address_of(function));
        a_.emit(M::call, reg(rax));
    }

    /// `above` is the distance from the stack pointer to the word above the return address.
    void set_exit(Register temporary, int64_t above) {
        a_.emit(M::lea, reg(temporary), at(rsp, above));
        a_.emit(M::mov, Thread::exit_stack, reg(temporary));
        a_.emit(M::mov, Thread::exit_frame, reg(rbp));
    }

    void unwind_if_pending() {
        a_.emit(M::cmp, Thread::pending, imm(0));
        a_.jump_if(Cc::ne, unwind_);
    }

    /// Moves the first `integers.size()` and `floats` values to or from the `Registers` at `base`.
    void transfer(bool load, Arg base, std::span<const Register> integers, size_t floats) {
        auto move = [&](M mnemonic, Arg value, Arg memory) {
            load ? a_.emit(mnemonic, value, memory) : a_.emit(mnemonic, memory, value);
        };
        for (size_t i = 0; i < integers.size(); ++i) move(M::mov, reg(integers[i]), integer_in(base, i));
        for (size_t i = 0; i < floats; ++i) move(M::vmovsd, xmm(i), float_in(base, i));
    }

    void write_unwind() {
        begin(stubs_.unwind_, Kind::frame_pointer);
        unwind_ = a_.here();
        // The return address below exit.stack must survive.
        a_.emit(M::mov, reg(rax), Thread::exit_stack);
        a_.emit(M::lea, reg(rsp), at(rax, -8));
        if (is_win64) {  // it returns a `Landing` through memory
            align_stack(sizeof(ir::Landing));
            a_.emit(M::lea, reg(c_argument(0)), at(rsp, home_space));
            call_with_thread(services_.unwind, 1);
            a_.emit(M::mov, reg(rbp), at(rax, offsetof(ir::Landing, frame)));
            return a_.emit(M::jmp, at(rax, offsetof(ir::Landing, code)));
        }
        align_stack();
        call_with_thread(services_.unwind);
        a_.emit(M::mov, reg(rbp), reg(rdx));
        a_.emit(M::jmp, reg(rax));
    }

    void write_traps() {
        Label common = a_.new_label();
        for (size_t trap = 0; trap < trap_count; ++trap) {
            begin(stubs_.traps_[trap]);
            a_.emit(M::mov, reg(c_argument(1), 4), imm(static_cast<int64_t>(trap)));
            a_.jump(common);
        }
        a_.bind(common);
        begin(stubs_.trap_tail_, Kind::frame_pointer);
        set_exit(rax, 8);
        align_stack();
        a_.emit(M::vzeroupper);
        call_with_thread(services_.trap);
        a_.jump(unwind_);
    }

    /// The stub by which C++ enters compiled code: a C function that takes the thread, the Callable and the Registers.
    void write_enter() {
        constexpr RegisterSet saved = callee_saved | bit(thread_register) | (is_win64 ? bit(rsi) | bit(rdi) : 0);
        constexpr int64_t first_vector = 6, vectors = is_win64 ? 10 : 0, pushed = 8 * std::popcount(saved);
        constexpr int64_t frame = pushed + 8 + 16 * vectors;
        constexpr Arg registers = at(rbp, -pushed - 8);
        begin(stubs_.enter_, Kind::border);
        a_.emit(M::push, reg(rbp));
        for (RegisterSet rest = saved; rest != 0; rest &= rest - 1) a_.emit(M::push, reg(lowest(rest)));
        a_.emit(M::sub, reg(rsp), imm(frame - pushed));
        a_.emit(M::lea, reg(rbp), at(rsp, frame));  // Windows' unwind data needs this order
        for (int64_t i = 0; i < vectors; ++i) a_.emit(M::vmovups, at(rsp, 16 * i, 0), xmm(first_vector + i));
        a_.emit(M::mov, registers, reg(c_argument(2)));
        a_.emit(M::mov, reg(thread_register), reg(c_argument(0)));
        a_.emit(M::mov, reg(callable_register), reg(c_argument(1)));
        a_.emit(M::mov, reg(r10), reg(c_argument(2)));
        a_.emit(M::mov, reg(rcx), at(r10, offsetof(Registers, stack_count)));
        a_.emit(M::test, reg(rcx), reg(rcx));
        Label stacked = a_.new_label();
        a_.jump_if(Cc::ne, stacked);

        Label call = a_.here();
        transfer(true, at(r10), integer_arguments, float_arguments);
        // The collector must not find the arguments here after the callee has dropped them.
        for (size_t i = 0; i < std::size(integer_arguments); ++i) a_.emit(M::mov, integer_in(at(r10), i), imm(0));
        a_.emit(M::call, at(callable_register));
        a_.emit(M::mov, reg(r10), registers);
        transfer(false, at(r10), convention.integer_results, ir::max_results);
        for (int64_t i = 0; i < vectors; ++i) a_.emit(M::vmovups, xmm(first_vector + i), at(rbp, 16 * i - frame, 0));
        a_.emit(M::lea, reg(rsp), registers.plus(8));
        for (RegisterSet rest = saved; rest != 0; rest &= ~bit(highest(rest))) a_.emit(M::pop, reg(highest(rest)));
        a_.emit(M::pop, reg(rbp));
        a_.emit(M::ret, imm(0));

        a_.bind(stacked);
        a_.emit(M::mov, reg(rsi), at(r10, offsetof(Registers, stack)));
        a_.emit(M::test, reg(rcx, 1), imm(1));
        Label next = a_.new_label();
        a_.jump_if(Cc::e, next);
        a_.emit(M::push, reg(rcx));  // for alignment
        a_.bind(next);
        a_.emit(M::push, indexed(rsi, rcx, 8, -8));
        a_.emit(M::dec, reg(rcx));
        a_.jump_if(Cc::ne, next);
        a_.jump(call);
    }

    void write_dispatch(Dispatch dispatch) {
        constexpr int64_t room = home_space + align_up(sizeof(Registers), 16) + 8;
        constexpr Arg registers = at(rsp, home_space);
        begin(stubs_.dispatch_);
        a_.emit(M::sub, reg(rsp), imm(room));
        transfer(false, registers, integer_arguments, float_arguments);
        set_exit(rcx, room + 8);
        a_.emit(M::mov, registers.plus(offsetof(Registers, stack)), reg(rcx));
        a_.emit(M::mov, registers.plus(offsetof(Registers, stack_count)), imm(0));
        a_.emit(M::mov, reg(c_argument(1)), reg(callable_register));
        a_.emit(M::lea, reg(c_argument(2)), registers);
        clear_dead_registers(a_);
        call_with_thread(dispatch);
        a_.emit(M::test, reg(rax), reg(rax));
        Label finished = a_.new_label();
        a_.jump_if(Cc::e, finished);
        transfer(true, registers, integer_arguments, float_arguments);
        a_.emit(M::add, reg(rsp), imm(room));
        a_.emit(M::jmp, at(callable_register));

        a_.bind(finished);
        unwind_if_pending();
        transfer(true, registers, convention.integer_results, ir::max_results);
        a_.emit(M::add, reg(rsp), imm(room));
        a_.emit(M::ret, imm(0));
    }

    void write_services(bool wide) {
        const Arg functions[service_count] = {address_of(services_.poll),     address_of(services_.poll),
                                              address_of(services_.allocate), address_of(services_.allocate_array),
                                              address_of(services_.lookup),   address_of(services_.initialize)};
        Label common = a_.new_label();
        for (size_t service = 0; service < service_count; ++service) {
            begin(stubs_.services_[wide][service]);
            a_.emit(M::push, reg(rax));
            if (static_cast<Service>(service) == Service::poll) return_if_pass_is_taken();
            a_.emit(M::mov, reg(rax), functions[service]);
            a_.jump(common);
        }
        a_.bind(common);
        begin(stubs_.service_tails_[wide], Kind::prologue, 1);
        write_service_call(wide ? 32 : 16);
    }

    /// `ir::PollPass::take` in machine code. The stack holds rax, then the return address and the service's arguments.
    void return_if_pass_is_taken() {
        Label refused = a_.new_label();
        a_.emit(M::sub, Thread::pass_count, imm(1));
        a_.jump_if(Cc::l, refused);
        a_.emit(M::mov, reg(rax), at(rsp, 16));
        a_.emit(M::cmp, reg(rax), Thread::pass_low);
        a_.jump_if(Cc::b, refused);
        a_.emit(M::cmp, reg(rax), Thread::pass_high);
        a_.jump_if(Cc::ae, refused);
        a_.emit(M::pop, reg(rax));
        a_.emit(M::ret, imm(8));
        a_.bind(refused);
    }

    /// The callee-saved registers go on the stack too, so that a collector finds every reference there.
    void write_service_call(uint8_t vector_size) {
        constexpr RegisterSet saved = integer_registers & ~bit(rax);
        constexpr int64_t arguments = 8 * (std::popcount(saved) + 2);
        constexpr int64_t vectors = std::popcount(vector_registers);
        for (RegisterSet rest = saved; rest != 0; rest &= rest - 1) a_.emit(M::push, reg(lowest(rest)));
        set_exit(rbx, arguments);
        a_.emit(M::sub, reg(rsp), imm(home_space + vectors * vector_size));
        a_.emit(M::and_, reg(rsp), imm(-32));
        for (int64_t i = 0; i < vectors; ++i)
            a_.emit(M::vmovups, at(rsp, home_space + i * vector_size, 0), xmm(i, vector_size));
        if (vector_size == 32) a_.emit(M::vzeroupper);
        a_.emit(M::mov, reg(c_argument(0)), reg(thread_register));
        a_.emit(M::mov, reg(c_argument(1)), at(rbx));
        a_.emit(M::mov, reg(c_argument(2)), at(rbx, 8));
        a_.emit(M::call, reg(rax));
        unwind_if_pending();
        a_.emit(M::mov, at(rbx, 8), reg(rax));
        for (int64_t i = 0; i < vectors; ++i)
            a_.emit(M::vmovups, xmm(i, vector_size), at(rsp, home_space + i * vector_size, 0));
        a_.emit(M::lea, reg(rsp), at(rbx, -arguments));
        for (RegisterSet rest = saved; rest != 0; rest &= ~bit(highest(rest))) a_.emit(M::pop, reg(highest(rest)));
        a_.emit(M::pop, reg(rax));
        a_.emit(M::ret, imm(8));
    }

    void write_dirty_card() {
        const gc::CardTable& cards = stubs_.cards();
        begin(stubs_.dirty_card_);
        a_.emit(M::push, reg(rax));
        a_.emit(M::mov, reg(rax), at(rsp, 16));
        a_.emit(M::mov, at(rax, 0, 1), imm(gc::CardTable::dirty));
        a_.emit(M::sub, reg(rax), a_.constant(reinterpret_cast<uint64_t>(cards.cards)));
        a_.emit(M::shr, reg(rax), imm(gc::CardTable::summary_shift));
        a_.emit(M::add, reg(rax), a_.constant(reinterpret_cast<uint64_t>(cards.summary)));
        a_.emit(M::mov, at(rax, 0, 1), imm(gc::CardTable::dirty));
        a_.emit(M::pop, reg(rax));
        a_.emit(M::ret, imm(8));
    }

    void write_cold_call() {
        Label sampled = a_.new_label();
        begin(stubs_.cold_call_);
        a_.emit(M::sub, Thread::cold_calls_left, imm(1));
        a_.jump_if(Cc::l, sampled);
        a_.emit(M::jmp, at(callable_register));
        a_.bind(sampled);
        a_.emit(M::mov, reg(r11), at(rsp));
        a_.emit(M::mov, Thread::cold_call, reg(r11));
        a_.emit(M::mov, Thread::cold_calls_left, imm(cold_calls_per_sample - 1));
        a_.emit(M::mov, Thread::limit, imm(-1));
        a_.emit(M::jmp, at(callable_register));
    }

    Stubs& stubs_;
    const ir::Services& services_;
    Arena arena_;
    Assembler a_{arena_, 2048};
    ArenaVector<Entry> entries_;
    Label unwind_;
};

Stubs::Stubs(const ir::Services& services, Dispatch dispatch) : cards_(&services.heap->cards()) {
    require_processor();
    Writer(*this, services).write(dispatch);
}

}  // namespace kiln::backend
