// `ArmBase` and `Crc32`, which work on general registers.

#include "importer/intrinsics/arm/neon.hpp"
#include "os/thread.hpp"

namespace kiln::importer::neon {

namespace {

constexpr uint32_t wide_bit = 1U << 31;

bool is_wide(VectorCall& v, size_t index) { return v.parameter(index)->size() == 8; }

bool give_count(VectorCall& v, Value count) {
    return v.give(is_wide(v, 0) ? v.e.emit(Op::truncate, ir::Type::i32, count) : count);
}

Value unary(VectorCall& v, uint32_t word) {
    const Value operand = v[0];
    return ir::arm::emit(v.e, {word | (is_wide(v, 0) ? wide_bit : 0)}, {&operand, 1}, v.e.type_of(operand));
}

template <uint32_t word>
bool checksum(VectorCall& v) {
    const auto size = static_cast<uint32_t>(ir::log2_size(lane_of(v.parameter(1)).value_or(Lane::u8)));
    return v.give(
        ir::arm::emit(v.e, {word | size << 10 | (is_wide(v, 1) ? wide_bit : 0)}, {{v[0], v[1]}}, ir::Type::i32));
}

bool multiply_high(VectorCall& v) {
    return v.give(v.e.binary(lane_of(v.parameter(0)) == Lane::i64 ? Op::mul_high : Op::umul_high, v[0], v[1]));
}

bool yield(VectorCall& v) {
    v.e.call_function(Op::call_leaf, reinterpret_cast<const void*>(pause_processor), {});
    return give(v.call);
}

constexpr uint32_t rbit = 0x5AC00000, cls = 0x5AC01400, crc32 = 0x1AC04000, crc32c = 0x1AC05000;

constexpr VectorMethod methods[] = {
    {"LeadingZeroCount", "s", [](VectorCall& v) { return give_count(v, v.e.unary(Op::clz, v[0])); }},
    {"LeadingSignCount", "s", [](VectorCall& v) { return give_count(v, unary(v, cls)); }},
    {"ReverseElementBits", "s", [](VectorCall& v) { return v.give(unary(v, rbit)); }},
    {"MultiplyHigh", "ss", multiply_high},
    {"ComputeCrc32", "ss", checksum<crc32>},
    {"ComputeCrc32C", "ss", checksum<crc32c>},
    {"Yield", "", yield},
};

}  // namespace

bool expand_scalar(VectorCall& v) { return expand_from(methods, v); }

}  // namespace kiln::importer::neon
