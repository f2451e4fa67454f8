// The instructions that the backend encodes by itself, against Xbyak.

#if defined(__x86_64__)

#include <gtest/gtest.h>

#if defined(__x86_64__)

#include <algorithm>
#include <vector>

#include "backend/x64/encode/common_encodings.hpp"

namespace kiln::backend::x64 {
namespace {

using enum Mnemonic;
using Bytes = std::vector<uint8_t>;

std::vector<Arg> registers(uint8_t size) {
    std::vector<Arg> all;
    for (Register number = rax; number <= r15; ++number) all.push_back(reg(number, size));
    return all;
}

std::vector<Arg> addresses(uint8_t size) {
    std::vector<Arg> all = {{.kind = Arg::Kind::data, .size = size}};
    for (Register base = rax; base <= r15; ++base) {
        for (int64_t displacement : {0, 1, 127, 128, -128, -129, INT32_MAX, INT32_MIN}) {
            all.push_back(at(base, displacement, size));
        }
        uint8_t scale = 1 << base % 4;
        for (Register index : {rax, rbp, r8, r12, r13}) {
            for (int64_t displacement : {0, 16, 4096}) all.push_back(indexed(base, index, scale, displacement, size));
        }
    }
    return all;
}

std::vector<Arg> immediates(std::initializer_list<int64_t> values) {
    std::vector<Arg> all;
    for (int64_t value : values) all.push_back(imm(value));
    return all;
}

/// Every pair must be one that the backend encodes by itself.
void expect_same(Mnemonic mnemonic, const std::vector<Arg>& firsts, const std::vector<Arg>& seconds = {no_arg}) {
    Arena arena;
    Assembler reference(arena, 0);
    for (const Arg& a : firsts) {
        for (const Arg& b : seconds) {
            uint8_t bytes[32];
            uint8_t* end = encode_common(bytes, mnemonic, a, b);
            size_t start = reference.encoded().size();
            reference.emit_with_xbyak(mnemonic, a, b);
            std::span<const uint8_t> expected = reference.encoded().subspan(start);
            ASSERT_NE(end, nullptr) << "mnemonic " << static_cast<int>(mnemonic);
            ASSERT_EQ(Bytes(bytes, end), Bytes(expected.begin(), expected.end()));
        }
    }
}

TEST(Encoding, MovesAndArithmetic) {
    const std::vector<Arg> numbers = immediates({0, 1, -1, 127, 128, -128, -129, 0x8000, INT32_MAX, INT32_MIN});
    for (Mnemonic mnemonic : {mov, add, or_, and_, sub, xor_, cmp}) {
        for (uint8_t size : {4, 8}) {
            const std::vector<Arg> few = {reg(rax, size), reg(rdi, size), reg(r9, size)};
            expect_same(mnemonic, registers(size), registers(size));
            expect_same(mnemonic, few, addresses(size));
            expect_same(mnemonic, addresses(size), few);
            expect_same(mnemonic, registers(size), numbers);
            expect_same(mnemonic, addresses(size), numbers);
        }
        if (mnemonic != mov) expect_same(mnemonic, addresses(1), immediates({0, 127, -128}));
    }
    expect_same(mov, registers(4), immediates({0x80000000, UINT32_MAX}));
    expect_same(mov, registers(8), immediates({0x80000000, UINT32_MAX, int64_t{1} << 32, -0x80000001L, INT64_MIN}));
}

TEST(Encoding, OtherCommonInstructions) {
    for (uint8_t size : {4, 8}) {
        expect_same(test, registers(size), registers(size));
        expect_same(test, addresses(size), {reg(rcx, size), reg(r10, size)});
        expect_same(lea, registers(size), addresses(size));
        for (uint8_t from : {1, 2}) expect_same(movzx, {reg(rsi, size), reg(r11, size)}, addresses(from));
        for (Mnemonic shift : {shl, shr, sar}) expect_same(shift, registers(size), immediates({0, 2, 31}));
    }
    for (Mnemonic mnemonic : {call, jmp, push}) expect_same(mnemonic, addresses(8));
    for (Mnemonic mnemonic : {call, jmp, push, pop}) expect_same(mnemonic, registers(8));
    expect_same(ret, {imm(0)});
    expect_same(int3, {no_arg});
}

TEST(Encoding, ConditionalInstructions) {
    uint8_t bytes[32];
    auto set_if = [&](Cc condition, Register to) { return Bytes(bytes, encode_set_if(bytes, condition, reg(to, 1))); };
    EXPECT_EQ(set_if(Cc::e, rbx), (Bytes{0x0F, 0x94, 0xC3}));
    EXPECT_EQ(set_if(Cc::g, rsi), (Bytes{0x40, 0x0F, 0x9F, 0xC6}));
    EXPECT_EQ(set_if(Cc::b, r9), (Bytes{0x41, 0x0F, 0x92, 0xC1}));
    auto move_if = [&](Cc condition, Arg to, Arg from) {
        return Bytes(bytes, encode_move_if(bytes, condition, to, from));
    };
    EXPECT_EQ(move_if(Cc::l, reg(rax, 4), reg(rcx, 4)), (Bytes{0x0F, 0x4C, 0xC1}));
    EXPECT_EQ(move_if(Cc::ne, reg(r8), at(rbp, -8)), (Bytes{0x4C, 0x0F, 0x45, 0x45, 0xF8}));
}

}  // namespace
}  // namespace kiln::backend::x64

#endif

#endif
