#include "api/dynamic/scalars.hpp"

#include <fmt/core.h>

#include <bit>
#include <cmath>
#include <cstring>

#include "support/unicode.hpp"

namespace kiln::api {
namespace {

static_assert(std::endian::native == std::endian::little, "a scalar is the first bytes of its bits");

bool counts_as_integer(kiln_kind kind) { return is_integer(kind) || kind == KILN_KIND_CHAR; }

double real_of(const kiln_value& value) { return value.kind == KILN_KIND_F32 ? value.as.f32 : value.as.f64; }

template <class Number>
uint64_t floating_bits(Number number, kiln_kind to) {
    if (to == KILN_KIND_F32) return std::bit_cast<uint32_t>(static_cast<float>(number));
    return std::bit_cast<uint64_t>(static_cast<double>(number));
}

bool integer_fits(uint64_t bits, bool is_negative, kiln_kind to) {
    const size_t unused = 64 - 8 * scalar_size(to);
    if (is_negative) return is_signed(to) && static_cast<int64_t>(bits) >= (INT64_MIN >> unused);
    return bits <= UINT64_MAX >> (unused + is_signed(to));
}

bool convert_real(double real, kiln_kind to, uint64_t& bits) {
    if (is_floating(to)) {
        bits = floating_bits(real, to);
        return to == KILN_KIND_F64 || std::isinf(static_cast<float>(real)) == std::isinf(real);
    }
    if (!is_integer(to) || std::trunc(real) != real || real < -0x1p63 || real >= 0x1p64) return false;
    bits = real < 0 ? static_cast<uint64_t>(static_cast<int64_t>(real)) : static_cast<uint64_t>(real);
    return integer_fits(bits, real < 0, to);
}

}  // namespace

size_t scalar_size(kiln_kind kind) {
    static constexpr uint8_t sizes[] = {0, 1, 2, 1, 1, 2, 2, 4, 4, 8, 8, 4, 8, sizeof(void*)};
    return sizes[kind];
}

uint64_t bits_of(const kiln_value& scalar) {
    switch (scalar.kind) {
    case KILN_KIND_BOOL: return scalar.as.u8 != 0;
    case KILN_KIND_I8: return static_cast<uint64_t>(int64_t{scalar.as.i8});
    case KILN_KIND_U8: return scalar.as.u8;
    case KILN_KIND_I16: return static_cast<uint64_t>(int64_t{scalar.as.i16});
    case KILN_KIND_CHAR:
    case KILN_KIND_U16: return scalar.as.u16;
    case KILN_KIND_I32: return static_cast<uint64_t>(int64_t{scalar.as.i32});
    case KILN_KIND_F32:
    case KILN_KIND_U32: return scalar.as.u32;
    default: return scalar.as.u64;
    }
}

kiln_value scalar_at(kiln_kind kind, const void* address) {
    kiln_value value{kind, 0, {}};
    std::memcpy(&value.as, address, scalar_size(kind));
    value.as.u64 = bits_of(value);
    return value;
}

bool convert_scalar(const kiln_value& value, kiln_kind to, uint64_t& bits) {
    bits = 0;
    if (value.kind == KILN_KIND_NULL) return to == KILN_KIND_POINTER;
    if (!is_scalar(value.kind)) return false;
    bits = bits_of(value);
    if (value.kind == to) return true;
    if (is_floating(value.kind)) return convert_real(real_of(value), to, bits);
    if (!counts_as_integer(value.kind)) return false;
    const bool is_negative = is_signed(value.kind) && static_cast<int64_t>(bits) < 0;
    if (!is_floating(to)) return counts_as_integer(to) && integer_fits(bits, is_negative, to);
    bits = is_negative ? floating_bits(static_cast<int64_t>(bits), to) : floating_bits(bits, to);
    return true;
}

const char* kind_name(kiln_kind kind) {
    static constexpr const char* names[] = {"null",   "bool",  "char",   "sbyte",  "byte",     "short",  "ushort",
                                            "int",    "uint",  "long",   "ulong",  "float",    "double", "pointer",
                                            "string", "bytes", "buffer", "object", "reference"};
    return names[kind];
}

std::string scalar_text(const kiln_value& scalar) {
    const uint64_t bits = bits_of(scalar);
    switch (scalar.kind) {
    case KILN_KIND_BOOL: return bits != 0 ? "true" : "false";
    case KILN_KIND_CHAR: return unicode::to_utf8(std::u16string(1, static_cast<char16_t>(bits)));
    case KILN_KIND_F32: return fmt::format("{}", scalar.as.f32);
    case KILN_KIND_F64: return fmt::format("{}", scalar.as.f64);
    case KILN_KIND_POINTER: return fmt::format("{:#x}", bits);
    default: return is_signed(scalar.kind) ? std::to_string(static_cast<int64_t>(bits)) : std::to_string(bits);
    }
}

}  // namespace kiln::api
