// The X86 intrinsics that have no vector in their signatures.

#include <algorithm>

#include "importer/intrinsics/vector_call.hpp"
#include "ir/x86/mapping.hpp"
#include "os/x86_features.hpp"

namespace kiln::importer {

namespace {

using ir::x86::Instruction;

Value number(VectorCall& v, int64_t value) { return v.e.integer(v.result_type(), value); }
int64_t width(VectorCall& v) { return ir::width_of(v.result_type()); }

template <Op op>
bool unary(VectorCall& v) {
    return v.give(v.e.unary(op, v[0]));
}

template <Op op>
bool with_predecessor(VectorCall& v) {
    return v.give(v.e.binary(op, v[0], v.e.binary(Op::add, v[0], number(v, -1))));
}

template <Instruction op>
bool instruction(VectorCall& v) {
    auto size = static_cast<uint8_t>(op == Instruction::crc32 ? v.parameter(1)->size() : 0);
    const Value operands[] = {v[0], v[1]};
    return v.give(ir::x86::emit(v.e, op, v.result_type(), operands, size));
}

Value low_byte(Emitter& e, Value value) {
    return e.unary(Op::zext8, e.type_of(value) == ir::Type::i64 ? e.emit(Op::truncate, ir::Type::i32, value) : value);
}

/// The low `bits` of `value`, or all of it if it has no more.
Value keep_low(VectorCall& v, Value value, Value bits) {
    Emitter& e = v.e;
    Value kept = e.binary(Op::bit_and, value, e.unary(Op::bit_not, e.binary(Op::shl, number(v, -1), bits)));
    return e.select(e.compare(Condition::ult, bits, e.i32(static_cast<int32_t>(width(v)))), kept, value);
}

bool extract_field(VectorCall& v) {
    Emitter& e = v.e;
    Value start = low_byte(e, v[1]);
    Value is_inside = e.compare(Condition::ult, start, e.i32(static_cast<int32_t>(width(v))));
    Value shifted = e.select(is_inside, e.binary(Op::shr, v[0], start), number(v, 0));
    return v.give(keep_low(v, shifted, e.binary(Op::shr, v[1], e.i32(8))));
}

bool multiply(VectorCall& v) {
    if (v.shape().size() == 3) v.store(v.address(2), v.e.binary(Op::mul, v[0], v[1]));
    return v.give(v.e.binary(Op::umul_high, v[0], v[1]));
}

__extension__ using Wide = __int128;
__extension__ using UnsignedWide = unsigned __int128;

/// Divides `upper:lower` by `divisor`, each of `bits` bits. Returns the quotient or, with `tests_overflow`, whether it
/// overflows.
template <bool is_signed, bool tests_overflow>
uint64_t divide_wide(uint64_t lower, uint64_t upper, uint64_t divisor, uint64_t bits) {
    bool negative_dividend = is_signed && static_cast<int64_t>(upper) < 0;
    bool negative_divisor = is_signed && static_cast<int64_t>(divisor) < 0;
    UnsignedWide dividend =
        static_cast<UnsignedWide>(is_signed ? Wide{static_cast<int64_t>(upper)} : Wide{upper}) << bits | lower;
    if (divisor == 0) return 0;
    UnsignedWide size = (negative_dividend ? -dividend : dividend) / (negative_divisor ? -divisor : divisor);
    bool is_negative = negative_dividend != negative_divisor;
    if (tests_overflow) return size >= (UnsignedWide{1} << (bits - is_signed)) + is_negative;
    return static_cast<uint64_t>(is_negative ? -size : size);
}

template <bool is_signed>
bool divide_as(VectorCall& v) {
    Emitter& e = v.e;
    ir::Type type = e.type_of(v[0]);
    auto wide = [&](size_t index, bool with_sign) {
        return type == ir::Type::i64 ? v[index] : e.emit(with_sign ? Op::sext32 : Op::zext32, ir::Type::i64, v[index]);
    };
    e.trap_if(e.is_zero(v[2]), ir::Trap::divide_by_zero);
    Value arguments[] = {wide(0, false), wide(1, is_signed), wide(2, is_signed), e.i64(ir::width_of(type))};
    auto call = [&](auto function, ir::Type result) {
        return e.call_function(Op::call_pure, reinterpret_cast<const void*>(function), arguments, result);
    };
    e.trap_if(is_signed ? call(divide_wide<true, true>, ir::Type::i32) : e.compare(Condition::uge, v[1], v[2]),
              ir::Trap::overflow);
    Value quotient = call(divide_wide<is_signed, false>, type);
    Value results[] = {quotient, e.binary(Op::sub, v[0], e.binary(Op::mul, quotient, v[2]))};
    return give(v.call, e.assemble(v.call.result_type(), results));
}

bool divide(VectorCall& v) {
    return ir::is_signed(*lane_of(v.parameter(2))) ? divide_as<true>(v) : divide_as<false>(v);
}

#ifdef __x86_64__
void identify_processor(uint32_t* out, uint32_t leaf, uint32_t subleaf) {
    std::ranges::copy(read_cpuid(leaf, subleaf), out);
}

bool cpu_id(VectorCall& v) {
    v.e.call_function(Op::call_leaf, reinterpret_cast<const void*>(identify_processor), {{v.address(0), v[1], v[2]}});
    return give(v.call);
}

void relax() { __builtin_ia32_pause(); }

bool pause(VectorCall& v) {
    v.e.call_function(Op::call_leaf, reinterpret_cast<const void*>(relax), {});
    return give(v.call);
}
#endif

bool fence(VectorCall& v) {
    v.e.emit(Op::fence, ir::Type::none, ir::no_value, ir::no_value, ir::no_value, 0, 1);
    return give(v.call);
}

bool hint(VectorCall& v) { return give(v.call); }

constexpr VectorMethod methods[] = {
    {"LeadingZeroCount", "s", unary<Op::clz>},
    {"TrailingZeroCount", "s", unary<Op::ctz>},
    {"PopCount", "s", unary<Op::popcount>},
    {"BitScanForward", "s", unary<Op::ctz>},
    {"BitScanReverse", "s",
     [](VectorCall& v) { return v.give(v.e.binary(Op::bit_xor, v.e.unary(Op::clz, v[0]), number(v, width(v) - 1))); }},
    {"AndNot", "ss", [](VectorCall& v) { return v.give(v.e.binary(Op::bit_and, v.e.unary(Op::bit_not, v[0]), v[1])); }},
    {"ExtractLowestSetBit", "s",
     [](VectorCall& v) { return v.give(v.e.binary(Op::bit_and, v.e.unary(Op::neg, v[0]), v[0])); }},
    {"ResetLowestSetBit", "s", with_predecessor<Op::bit_and>},
    {"GetMaskUpToLowestSetBit", "s", with_predecessor<Op::bit_xor>},
    {"BitFieldExtract", "ss", extract_field},
    {"ZeroHighBits", "ss", [](VectorCall& v) { return v.give(keep_low(v, v[0], low_byte(v.e, v[1]))); }},
    {"ParallelBitDeposit", "ss", instruction<Instruction::pdep>},
    {"ParallelBitExtract", "ss", instruction<Instruction::pext>},
    {"Crc32", "ss", instruction<Instruction::crc32>},
    {"MultiplyNoFlags", "ss", multiply},
    {"MultiplyNoFlags", "ssp", multiply},
    {"DivRem", "sss", divide},
    {"StoreNonTemporal", "ps", [](VectorCall& v) { return v.store(v.address(0), v[1]); }},
    {"LoadFence", "", fence},
    {"StoreFence", "", fence},
    {"MemoryFence", "", fence},
    {"Prefetch0", "p", hint},
    {"Prefetch1", "p", hint},
    {"Prefetch2", "p", hint},
    {"PrefetchNonTemporal", "p", hint},
#ifdef __x86_64__
    {"Pause", "", pause},
    {"__cpuidex", "pss", cpu_id},
#endif
};

}  // namespace

bool expand_x86_scalar(VectorCall& v) { return expand_from(methods, v); }

std::span<const VectorMethod> x86_scalar_methods() { return methods; }

}  // namespace kiln::importer
