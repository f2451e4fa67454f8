#include <bit>
#include <utility>

#include "backend/x64/emit/emitter.hpp"

namespace kiln::backend::x64 {

namespace {

constexpr Arg scratch = reg(scratch_vector);

M for_size(M single, const Arg& real) { return real.size == 8 ? for_doubles(single) : single; }

}  // namespace

void Emitter::emit_add(const Operation& operation) {
    auto [sum, a, b, unused] = operation.args;
    if (b.is(sum.base)) std::swap(a, b);
    if (!a.is(sum.base)) {
        if (b.kind == Arg::Kind::immediate) return a_.emit(M::lea, sum, at(a.base, b.value));
        if (b.is_register()) return a_.emit(M::lea, sum, indexed(a.base, b.base, 1));
        a_.emit(M::mov, sum, a);
    }
    a_.emit(M::add, sum, b);
    tested_ = sum;
}

void Emitter::emit_set(const Operation& operation) {
    Arg result = operation.args[0];
    Cc condition = condition_of(operation);
    if (condition < Cc::float_equal) {
        a_.set_if(condition, result.sized(1));
    } else {
        Label unordered = a_.new_label();
        a_.set_if(condition == Cc::float_equal ? Cc::np : Cc::p, result.sized(1));
        a_.jump_if(Cc::p, unordered);
        a_.set_if(condition == Cc::float_equal ? Cc::e : Cc::ne, result.sized(1));
        a_.bind(unordered);
    }
    a_.emit(M::movzx, result, result.sized(1));
}

void Emitter::emit_select(const Operation& operation) {
    Arg result = operation.args[0];
    Arg other = operation.args[1];
    Cc condition = operation.instruction->exchanged ? negate(condition_of(operation)) : condition_of(operation);
    if (result.base < xmm0 && condition < Cc::float_equal) return a_.move_if(condition, result, other);
    Label keep = a_.new_label();
    a_.jump_if(negate(condition), keep);
    ir::Type type = machine_.vregs[machine_.operands_of(*operation.instruction)[0].vreg].type;
    move_data(type, result, other);
    a_.bind(keep);
    if (type == ir::Type::i32) a_.emit(M::mov, result, result);
}

void Emitter::emit_divide(const Operation& operation) {
    Arg divisor = operation.args[0];
    if (operation.immediate() != 0) {
        a_.emit(divisor.size == 8 ? M::cqo : M::cdq);
        a_.emit(M::idiv, divisor);
    } else {
        a_.emit(M::xor_, reg(rdx, 4), reg(rdx, 4));
        a_.emit(M::div, divisor);
    }
}

void Emitter::emit_fma(const Operation& operation) {
    auto [result, addend, a, b] = operation.args;
    auto into_addend = static_cast<M>(operation.immediate() >> 16);
    auto into_factor = static_cast<M>(operation.immediate() & 0xFFFF);
    if (!addend.is(result.base)) {
        if (b.is(result.base)) return a_.emit(into_factor, result, a, addend);
        if (a.is(result.base) && b.is_register()) return a_.emit(into_factor, result, b, addend);
        if (a.is(result.base)) {
            Arg factor = scratch.sized(a.size);
            a_.emit(M::vmovaps, factor, a);
            a = factor;
        }
        a_.emit(M::vmovaps, result, addend);
    }
    a_.emit(into_addend, result, a, b);
}

void Emitter::compare_with_zero(Arg real) {
    a_.emit(M::vxorps, scratch, scratch, scratch);
    a_.emit(for_size(M::vucomiss, real), real, scratch);
}

/// `cvttsd2si` gives the smallest integer for NaN and for values out of range, so that result takes a slow path that
/// saturates.
void Emitter::emit_float_to_int(const Operation& operation) {
    SlowPath path = slow_path(&Emitter::saturate_signed, operation);
    a_.emit(for_size(M::vcvttss2si, operation.args[1]), operation.args[0], operation.args[1]);
    a_.emit(M::cmp, operation.args[0], imm(1));
    a_.jump_if(Cc::o, path.entry);
    a_.bind(path.resume);
}

void Emitter::saturate_signed(const SlowPath& path) {
    Arg result = path.operation.args[0];
    Label not_a_number = a_.new_label();
    compare_with_zero(path.operation.args[1]);
    a_.jump_if(Cc::p, not_a_number);
    a_.jump_if(Cc::b, path.resume);
    a_.emit(M::not_, result);
    a_.jump(path.resume);
    a_.bind(not_a_number);
    a_.emit(M::xor_, result, result);
}

void Emitter::emit_float_to_uint(const Operation& operation) {
    SlowPath path = slow_path(&Emitter::saturate_unsigned, operation);
    Arg wide = operation.args[0].sized(8);
    a_.emit(for_size(M::vcvttss2si, operation.args[1]), wide, operation.args[1]);
    a_.emit(M::cmp, wide, a_.constant(operation.args[0].size == 8 ? uint64_t{INT64_MAX} : UINT32_MAX));
    a_.jump_if(Cc::a, path.entry);
    a_.bind(path.resume);
}

void Emitter::saturate_unsigned(const SlowPath& path) {
    auto [result, real, unused, unused_too] = path.operation.args;
    a_.emit(M::xor_, result, result);
    compare_with_zero(real);
    a_.jump_if(Cc::be, path.resume);
    if (result.size == 8) {
        float single = 0x1p63F;
        Arg half_range = real.size == 8 ? a_.constant(std::bit_cast<uint64_t>(0x1p63)) : a_.constant(&single, 4);
        a_.emit(for_size(M::vsubss, real), scratch, real, half_range);
        a_.emit(for_size(M::vcvttss2si, real), result, scratch);
        a_.emit(M::bts, result, imm(63));
        a_.jump_if(Cc::ae, path.resume);
    }
    a_.emit(M::or_, result, imm(-1));
}

void Emitter::emit_uint_to_float(const Operation& operation) {
    auto [result, temporary, value, unused] = operation.args;
    SlowPath path = slow_path(&Emitter::convert_large_unsigned, operation);
    a_.emit(M::vxorps, result, result, result);
    a_.emit(M::test, value, value);
    a_.jump_if(Cc::s, path.entry);
    a_.emit(for_size(M::vcvtsi2ss, result), result, result, value);
    a_.bind(path.resume);
}

/// Converts an unsigned integer with its top bit set: halves it, keeping the lost bit for rounding, converts that and
/// doubles the result.
void Emitter::convert_large_unsigned(const SlowPath& path) {
    auto [result, half, value, unused] = path.operation.args;
    a_.emit(M::lea, half, indexed(value.base, value.base, 1));
    a_.emit(M::and_, half, imm(2));
    a_.emit(M::or_, half, value);
    a_.emit(M::shr, half, imm(1));
    a_.emit(for_size(M::vcvtsi2ss, result), result, result, half);
    a_.emit(for_size(M::vaddss, result), result, result, result);
}

/// Goes down from the end, 32 bytes at a time; the last step may overlap the one before.
void Emitter::emit_block_loop(const Operation& operation, bool copies) {
    constexpr int64_t step = 32;
    auto [offset, to, from, unused] = operation.args;
    auto transfer = [&, to = to, from = from](Register index) {
        for (int64_t part = 0; part < step; part += 16) {
            if (copies) a_.emit(M::vmovups, scratch, indexed(from.base, index, 1, part, 16));
            a_.emit(M::vmovups, indexed(to.base, index, 1, part, 16), scratch);
        }
    };
    if (!copies) a_.emit(M::vxorps, scratch, scratch, scratch);
    a_.emit(M::mov, offset, imm(operation.immediate() - step));
    Label top = a_.here();
    transfer(offset.base);
    a_.emit(M::sub, offset, imm(step));
    a_.jump_if(Cc::g, top);
    transfer(no_register);
}

void Emitter::emit_locked(const Operation& operation) {
    auto mnemonic = static_cast<M>(operation.immediate());
    Arg place = operation.args[0];
    Arg value = operation.args[1];
    if (place.is_register()) std::swap(place, value);
    if (mnemonic != M::xchg) a_.emit(M::lock);
    a_.emit(mnemonic, place, value);
}

}  // namespace kiln::backend::x64
