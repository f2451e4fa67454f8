#include "support/unicode.hpp"

#include <unicode/utf16.h>
#include <unicode/utf8.h>

#include <algorithm>
#include <array>
#include <bit>

#include "support/bits.hpp"

namespace kiln::unicode {
namespace {

// Text is counted, and runs of ASCII are converted, in vectors that every 64-bit processor has.
using Bytes = int8_t __attribute__((vector_size(16)));
using Counts = uint8_t __attribute__((vector_size(16)));
using Units = uint16_t __attribute__((vector_size(16)));
using WideUnits = uint16_t __attribute__((vector_size(32)));

constexpr uint64_t beyond_ascii_bytes = 0x8080808080808080, beyond_ascii_units = 0xFF80FF80FF80FF80;

template <class Vector>
bool has_none_of(Vector vector, uint64_t bits) {
    const auto halves = std::bit_cast<std::array<uint64_t, 2>>(vector);
    return ((halves[0] | halves[1]) & bits) == 0;
}

template <class Vector>
size_t sum_of(Vector lanes) {
    size_t sum = 0;
    for (size_t lane = 0; lane < sizeof(lanes) / sizeof(lanes[0]); ++lane) sum += lanes[lane];
    return sum;
}

/// The length of a prefix that is all ASCII, in whole steps of 32 bytes.
template <class Char>
size_t ascii_prefix(const Char* text, size_t length, uint64_t beyond_ascii) {
    const auto* bytes = reinterpret_cast<const char*>(text);
    const auto at = [&](size_t offset) { return load_unaligned<Bytes>(bytes + offset); };
    const size_t size = length * sizeof(Char);
    size_t done = 0;
    while (size - done >= 128 && has_none_of(at(done) | at(done + 16) | at(done + 32) | at(done + 48) | at(done + 64) |
                                                 at(done + 80) | at(done + 96) | at(done + 112),
                                             beyond_ascii)) {
        done += 128;
    }
    while (size - done >= 32 && has_none_of(at(done) | at(done + 16), beyond_ascii)) done += 32;
    return done / sizeof(Char);
}

bool is_continuation(uint8_t byte) { return (byte & 0xC0) == 0x80; }

}  // namespace

char32_t take_utf8(std::string_view& text) {
    size_t length = 0;
    UChar32 c = 0;
    U8_NEXT(text.data(), length, text.size(), c);
    text.remove_prefix(length);
    return c < 0 ? invalid : c;
}

char32_t take_utf16(std::u16string_view& text) {
    size_t length = 0;
    char32_t c = 0;
    U16_NEXT(text.data(), length, text.size(), c);
    text.remove_prefix(length);
    return c;
}

void append_utf8(std::string& out, char32_t c) {
    if (c < 0x80) return out.push_back(static_cast<char>(c));
    char bytes[U8_MAX_LENGTH];
    size_t length = 0;
    U8_APPEND_UNSAFE(bytes, length, c);
    out.append(bytes, length);
}

std::u16string to_utf16(std::string_view text) {
    std::u16string result(text.size(), u'\0');
    size_t length = 0;
    for (size_t at = 0; at < text.size();) {
        UChar32 c = 0;
        U8_NEXT_OR_FFFD(text.data(), at, text.size(), c);
        U16_APPEND_UNSAFE(result.data(), length, c);
    }
    result.resize(length);
    return result;
}

std::string to_utf8(std::u16string_view text) {
    std::string result(utf8_size(text), '\0');
    write_utf8(text, result.data());
    return result;
}

/// Every byte but a continuation gives a unit, and the first byte of four gives another.
size_t utf16_length(std::string_view text) {
    size_t at = ascii_prefix(text.data(), text.size(), beyond_ascii_bytes), length = at;
    while (text.size() - at >= sizeof(Bytes)) {
        Counts counts = {};
        for (size_t steps = std::min<size_t>((text.size() - at) / sizeof(Bytes), 127); steps != 0; --steps) {
            const auto bytes = load_unaligned<Bytes>(text.data() + at);
            counts -= Counts(bytes > -0x41) + Counts(Counts(bytes) >= 0xF0);
            at += sizeof(Bytes);
        }
        length += sum_of(counts);
    }
    for (const uint8_t byte : text.substr(at)) length += !is_continuation(byte) + (byte >= 0xF0);
    return length;
}

bool write_utf16(std::string_view text, char16_t* out) {
    const auto* in = reinterpret_cast<const uint8_t*>(text.data());
    const uint8_t* const end = in + text.size();
    while (in != end) {
        const uint32_t first = *in;
        if (first < 0x80) {
            for (; end - in >= 16 && has_none_of(load_unaligned<Bytes>(in), beyond_ascii_bytes); in += 16, out += 16) {
                const WideUnits units = __builtin_convertvector(load_unaligned<Counts>(in), WideUnits);
                std::memcpy(out, &units, sizeof(units));
            }
            while (in != end && *in < 0x80) *out++ = *in++;
        } else if (first < 0xE0) {
            if (first < 0xC2 || end - in < 2 || !is_continuation(in[1])) return false;
            *out++ = char16_t((first << 6) + in[1] - 0x3080);
            in += 2;
        } else if (first < 0xF0) {
            if (end - in < 3 || !is_continuation(in[1]) || !is_continuation(in[2])) return false;
            const uint32_t c = (first << 12) + (in[1] << 6) + in[2] - 0xE2080;
            if (c < 0x800 || U_IS_SURROGATE(c)) return false;
            *out++ = char16_t(c);
            in += 3;
        } else {
            if (end - in < 4 || !std::all_of(in + 1, in + 4, is_continuation)) return false;
            const uint32_t c = (first << 18) + (in[1] << 12) + (in[2] << 6) + in[3] - 0x3C82080;
            if (c < 0x10000 || c > 0x10FFFF) return false;
            *out++ = U16_LEAD(c);
            *out++ = U16_TRAIL(c);
            in += 4;
        }
    }
    return true;
}

/// A surrogate counts as three bytes, like the U+FFFD that replaces a lone one, and a pair as two fewer.
size_t utf8_size(std::u16string_view text) {
    size_t at = ascii_prefix(text.data(), text.size(), beyond_ascii_units), size = text.size();
    constexpr size_t lanes = sizeof(Units) / sizeof(char16_t);
    while (text.size() - at > lanes) {
        Units extra = {};
        for (size_t steps = std::min<size_t>((text.size() - at - 1) / lanes, 32767); steps != 0; --steps) {
            const auto units = load_unaligned<Units>(text.data() + at),
                       next = load_unaligned<Units>(text.data() + at + 1);
            const auto starts_pair = ((units & 0xFC00) == 0xD800) & ((next & 0xFC00) == 0xDC00);
            extra += Units(((units & 0xFF80) == 0) + ((units & 0xF800) == 0) + starts_pair + starts_pair + 2);
            at += lanes;
        }
        size += sum_of(extra);
    }
    for (; at < text.size(); ++at) {
        const bool starts_pair = U16_IS_LEAD(text[at]) && at + 1 < text.size() && U16_IS_TRAIL(text[at + 1]);
        if (!starts_pair) size += (text[at] >= 0x80) + (text[at] >= 0x800);
    }
    return size;
}

void write_utf8(std::u16string_view text, char* out) {
    const char16_t* in = text.data();
    const char16_t* const end = in + text.size();
    while (in != end) {
        uint32_t c = *in;
        if (c < 0x80) {
            for (; end - in >= 16; in += 16, out += 16) {
                if (!has_none_of(load_unaligned<Units>(in) | load_unaligned<Units>(in + 8), beyond_ascii_units)) break;
                WideUnits units;
                std::memcpy(&units, in, sizeof(units));
                store_unaligned(out, __builtin_convertvector(units, Counts));
            }
            while (in != end && *in < 0x80) *out++ = char(*in++);
            continue;
        }
        ++in;
        if (c < 0x800) {
            *out++ = char(0xC0 | c >> 6);
        } else {
            if (U16_IS_SURROGATE(c)) [[unlikely]] {
                if (U16_IS_LEAD(c) && in != end && U16_IS_TRAIL(*in)) {
                    size_t length = 0;
                    const uint32_t both = U16_GET_SUPPLEMENTARY(c, *in++);
                    U8_APPEND_UNSAFE(out, length, both);
                    out += length;
                    continue;
                }
                c = 0xFFFD;
            }
            *out++ = char(0xE0 | c >> 12);
            *out++ = char(0x80 | (c >> 6 & 0x3F));
        }
        *out++ = char(0x80 | (c & 0x3F));
    }
}

}  // namespace kiln::unicode
