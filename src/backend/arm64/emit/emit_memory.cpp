// Ordered and atomic accesses, and copying and zeroing blocks.

#include <algorithm>
#include <bit>
#include <optional>

#include "backend/arm64/emit/emitter.hpp"
#include "os/arm_features.hpp"

namespace kiln::backend::arm64 {

namespace {

using A = a64::Assembler;

/// The forms of an instruction for a byte, a halfword, and a whole register.
template <class... Registers>
struct BySize {
    using Member = void (A::*)(const Registers&..., const a64::MemOperand&);

    void operator()(Assembler& a, const Registers&... registers, Arg memory) const {
        const Member form = memory.size == 1 ? byte : memory.size == 2 ? halfword : whole;
        (a.operator->().operator->()->*form)(registers..., a64::MemOperand(integer_register(memory.base)));
    }

    Member byte, halfword, whole;
};

using Transfer = BySize<a64::Register>;
using Update = BySize<a64::Register, a64::Register>;

constexpr Transfer ldar{&A::ldarb, &A::ldarh, &A::ldar};
constexpr Transfer ldapr{&A::ldaprb, &A::ldaprh, &A::ldapr};
constexpr Transfer ldaxr{&A::ldaxrb, &A::ldaxrh, &A::ldaxr};
constexpr Transfer stlr{&A::stlrb, &A::stlrh, &A::stlr};
constexpr Update stlxr{&A::stlxrb, &A::stlxrh, &A::stlxr};
constexpr Update ldaddal{&A::ldaddalb, &A::ldaddalh, &A::ldaddal};
constexpr Update swpal{&A::swpalb, &A::swpalh, &A::swpal};
constexpr Update casal{&A::casalb, &A::casalh, &A::casal};

constexpr int64_t pair_size = 32;

void compare_found(Assembler& a, Arg found, Arg expected, uint8_t size) {
    a->cmp(x(found),
           size < 4 ? a64::Operand(x(expected), size == 1 ? a64::UXTB : a64::UXTH) : a64::Operand(x(expected)));
}

bool loads(const Operation& ordered) { return static_cast<Idiom>(ordered.instruction->opcode) == Idiom::load_acquire; }

}  // namespace

/// `ldapr` does not wait for an earlier `stlr`, which acquire order does not require.
void Emitter::load_acquire(Arg to, Arg memory) {
    (arm_features().rcpc ? ldapr : ldar)(a_, x(to.sized(memory.size)), memory);
}

void Emitter::store_release(Arg memory, Arg from) { stlr(a_, x(from.sized(memory.size)), memory); }

/// These instructions can fault at a misaligned address, so that takes a plain access and a barrier.
void Emitter::emit_ordered(const Operation& operation) {
    const Arg memory = operation.args[loads(operation) ? 1 : 0];
    std::optional<SlowPath> misaligned;
    if (operation.immediate() != 0) {
        misaligned = slow_path(&Emitter::slow_ordered, operation);
        a_->and_(integer_register(scratch), integer_register(memory.base), memory.size - 1);
        a_.jump_if(Cc::not_zero, misaligned->entry, reg(scratch));
    }
    loads(operation) ? load_acquire(operation.args[0], memory) : store_release(memory, stored_by(operation));
    if (misaligned) a_.bind(misaligned->resume);
}

void Emitter::slow_ordered(const SlowPath& path) {
    const Operation& operation = path.operation;
    if (loads(operation)) {
        a_.load(operation.args[0], operation.args[1]);
        a_->dmb(a64::InnerShareable, a64::BarrierReads);
    } else {
        a_->dmb(a64::InnerShareable, a64::BarrierAll);
        a_.store(operation.args[0], stored_by(operation));
    }
}

/// An LSE instruction that both acquires and releases is a full fence, unless it fails and so stores nothing.
void Emitter::emit_atomic(const Operation& operation) {
    if (!arm_features().atomics) return emit_exclusive_loop(operation);
    auto [result, memory, value, expected] = operation.args;
    switch (static_cast<ir::Op>(operation.immediate())) {
    case ir::Op::atomic_add: return ldaddal(a_, x(value), x(result), memory);
    case ir::Op::atomic_exchange: return swpal(a_, x(value), x(result), memory);
    default: break;
    }
    const Label done = a_.new_label();
    move(result, expected);
    casal(a_, x(result), x(value), memory);
    compare_found(a_, result, expected, memory.size);
    a_.jump_if(Cc::eq, done);
    a_->dmb(a64::InnerShareable, a64::BarrierAll);
    a_.bind(done);
}

/// Without the barrier, a later access could pass the store.
void Emitter::emit_exclusive_loop(const Operation& operation) {
    auto [result, memory, value, expected] = operation.args;
    const Arg failed = reg(address_scratch, 4);
    const Label done = a_.new_label();
    const Label retry = a_.here();
    ldaxr(a_, x(result), memory);
    if (expected.is_register()) {
        compare_found(a_, result, expected, memory.size);
        a_.jump_if(Cc::ne, done);
    } else if (static_cast<ir::Op>(operation.immediate()) == ir::Op::atomic_add) {
        a_->add(x(reg(scratch, value.size)), x(result), x(value));
        value.base = scratch;
    }
    stlxr(a_, x(failed), x(value), memory);
    a_.jump_if(Cc::not_zero, retry, failed);
    a_.bind(done);
    a_->dmb(a64::InnerShareable, a64::BarrierAll);
}

void Emitter::transfer_block(Arg to, Arg from, int64_t size) {
    // Every piece must be in reach without a scratch register, and many should be in reach of a pair.
    auto rebase = [&](Arg& memory, Register spare) {
        const bool pairs = memory.value % 16 == 0;
        const bool is_near = memory.value >= -256 && memory.value + size <= (pairs ? 1024 : 256);
        if (is_near && (pairs || size <= pair_size)) return;
        a_.compute_address(reg(spare), memory);
        memory = at(spare);
    };
    rebase(to, scratch);
    if (from.kind != Arg::Kind::none) {
        rebase(from, address_scratch);
    } else if (size > pair_size) {
        a_->movi(vector_register(v31), 0);
    } else {
        for (int64_t offset = 0; offset < size;) {
            const auto width = static_cast<uint8_t>(std::bit_floor<uint64_t>(std::min<int64_t>(size - offset, 8)));
            a_.store(to.plus(offset).sized(width), reg(zr));
            offset += width;
        }
        return;
    }
    transfer_pieces(to, from, size);
}

/// Each aligned word of a vector access is atomic, so no reference is torn. For zeroing, v31 must be zero.
void Emitter::transfer_pieces(Arg to, Arg from, int64_t size) {
    const bool copies = from.kind != Arg::Kind::none;
    for (int64_t offset = 0; offset < size;) {
        const int64_t left = size - offset;
        const auto width = static_cast<uint8_t>(std::bit_floor<uint64_t>(std::min<int64_t>(left, 16)));
        const int count = left >= pair_size ? 2 : 1;
        for (int i = 0; copies && i < count; ++i) a_.load(reg(v31 - i), from.plus(offset + i * 16).sized(width));
        for (int i = 0; i < count; ++i) a_.store(to.plus(offset + i * 16).sized(width), reg(copies ? v31 - i : v31));
        offset += int64_t{width} * count;
    }
}

void Emitter::emit_block_loop(const Operation& operation) {
    auto [count, to, from, unused] = operation.args;
    const bool copies = from.is_register();
    auto advancing = [](Register base) { return a64::MemOperand(integer_register(base), pair_size, a64::PostIndex); };
    a_.move_constant(count, operation.immediate() / pair_size);
    move(reg(scratch), to);
    copies ? move(reg(address_scratch), from) : a_->movi(vector_register(v31), 0);
    const Label top = a_.here();
    if (copies) a_->ldp(a64::q30, a64::q31, advancing(address_scratch));
    a_->stp(copies ? a64::q30 : a64::q31, a64::q31, advancing(scratch));
    a_->sub(x(count), x(count), 1);
    a_.jump_if(Cc::not_zero, top, count);
    transfer_pieces(at(scratch), copies ? at(address_scratch) : no_arg, operation.immediate() % pair_size);
}

}  // namespace kiln::backend::arm64
