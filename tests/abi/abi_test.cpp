#include <gtest/gtest.h>

#include <kiln/error.hpp>

#include "abi/placement.hpp"

namespace kiln::abi {
namespace {

std::string placed(const Signature& signature) {
    Placement placement = place(signature);
    std::string text = describe(placement.result, signature.abi) + "(";
    for (const ValuePlacement& value : placement.parameters) {
        text += (&value == placement.parameters.data() ? "" : ", ") + describe(value, signature.abi);
    }
    return text + ")";
}

// tests/ffi/oracle has the C compiler confirm the same signatures.
TEST(Placement, FollowsTheAbiDocuments) {
    const struct {
        Abi abi;
        const char* signature;
        const char* expected;
    } cases[] = {
        {Abi::sysv, "void(i8, i8, i8, i8, i8, f32, {i8, f64})", "(rdi, rsi, rdx, rcx, r8, xmm0, r9 xmm1)"},
        {Abi::sysv, "{f64, i8}(ptr, ptr, ptr, ptr, ptr, {ptr, ptr}, i8)", "xmm0 rax(rdi, rsi, rdx, rcx, r8, sp+0, r9)"},
        {Abi::sysv, "{i64[3]}(this, union{f32, i32}, {f32[3]})", "&rdi(rsi, rdx, xmm0 xmm1)"},
        {Abi::win64, "{f32}(f32, {i64[3]}, {f64}, {i8[3]}, f64)", "rax(xmm0, &rdx, r8, &r9, sp+32)"},
        {Abi::win64, "{i32}(this, f32)", "&rdx(rcx, xmm2)"},
        {Abi::win64, "i32(ptr, ..., f64)", "rax(rcx, xmm1 rdx)"},
        {Abi::aarch64, "void(f64, {f64[4]}, {f64[4]}, f32)", "(d0, d1 d2 d3 d4, sp+0, sp+32)"},
        {Abi::aarch64, "{i64[3]}({i64[3]}, {f32, f64}, union{f32[2], f32})", "&x8(&x0, x1 x2, s0 s1)"},
        {Abi::arm32_hard_float, "void(f64, f32, f64, f64, f64, f64, f64, f32, f32, f64, f32, f32)",
         "(d0, s2, d2, d3, d4, d5, d6, s3, s14, sp+0, sp+8, sp+12)"},
        {Abi::arm32_hard_float, "f64(f32, ..., f64)", "r0 r1(r0, r2 r3)"},
        {Abi::arm32_soft_float, "void(ptr, {i32[4]}, {f64[4]}, i32, i32, i32)",
         "(r0, r1 r2 r3 sp+0, sp+8, sp+40, sp+44, sp+48)"},
        {Abi::arm32_soft_float, "{i32, i32}(ptr, ptr)", "&r0(r1, r2)"},
        {Abi::arm32_soft_float, "void(i32, i32, i32, i64)", "(r0, r1, r2, sp+0)"},
    };
    for (auto [abi, signature, expected] : cases) EXPECT_EQ(placed(Signature::parse(signature, abi)), expected);
}

TEST(Placement, APackedStructGoesToMemory) {
    Type packed{Kind::aggregate, 5, 1, {{Type::scalar(Kind::u8), 0}, {Type::scalar(Kind::i32), 1}}};
    EXPECT_EQ(placed({Abi::sysv, packed, {packed}}), "&rdi(sp+0)");
}

TEST(Signature, LaysTypesOutAsCDoes) {
    const char* text = " {u8, ptr, u16[2][3]} (\tunion { u8[5], i32 } )\r\n";
    EXPECT_EQ(Signature::parse(text, Abi::sysv).result.size, 32U);
    EXPECT_EQ(Signature::parse(text, Abi::arm32_soft_float).result.size, 20U);
    EXPECT_EQ(Signature::parse(text).parameters.at(0).size, 8U);
    EXPECT_TRUE(Signature::parse("void(void)").parameters.empty());
}

std::string repeated(const std::string& text, size_t count) {
    std::string all;
    while (count-- != 0) all += text;
    return all;
}

TEST(Signature, NamesThePlaceAndCauseOfAFault) {
    const std::pair<std::string, std::string> cases[] = {
        {"", "1: expected a type, found the end"},
        {"int(i32)", "1: expected a type, found 'int'"},
        {"i32", "4: expected '(', found the end"},
        {"i32(i32 i32)", "9: expected ',' or ')', found 'i32'"},
        {"i32(i32,)", "9: expected a type, found ')'"},
        {"i32() x", "7: expected the end, found 'x'"},
        {"i32(\xC3\xA9)", "5: expected a type, found byte 0xc3"},
        {"i32(void, i32)", "5: only a result can be void"},
        {"i32({})", "5: a struct or union needs a member"},
        {"i32({i8)", "8: expected ',' or '}', found ')'"},
        {"i32(f32[2])", "8: an array can only be a member of a struct or union"},
        {"i32({f32[0]})", "10: an array needs an element"},
        {"i32({f32[-1]})", "10: expected an array length, found '-'"},
        {"i32({u8[18446744073709551617]})", "9: the type is larger than 65536 bytes"},
        {"i32({u8[65536], u8})", "17: the type is larger than 65536 bytes"},
        {"i32(i32, this)", "10: 'this' must come first"},
        {"i32(ptr, ..., ...)", "15: '...' appears twice"},
        {"i32(ptr, ..., f32)", "15: after '...' C promotes f32; write f64"},
        {repeated("{", 5000), "33: types nest more than 32 deep"},
        {"i8(" + repeated("i8,", 300), "769: more than 255 parameters"},
        {"i8(" + repeated("{u8[65536]},", 5), "52: the parameters take more than 262144 bytes"},
        {repeated(" ", 70000), "65537: longer than 65536 characters"},
    };
    for (const auto& [text, message] : cases) {
        try {
            Signature::parse(text);
            ADD_FAILURE() << "accepted " << text;
        } catch (const Error& error) {
            EXPECT_EQ(error.what(), "bad signature at column " + message);
        }
    }
}

}  // namespace
}  // namespace kiln::abi
