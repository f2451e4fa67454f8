#include "ir/text.hpp"

#include <gtest/gtest.h>

#include "ir/verifier.hpp"
#include "support/error.hpp"

namespace kiln::ir {
namespace {

/// What parsing and verifying `text` complain of.
std::string fault_in(std::string_view text) {
    Arena arena;
    Function function(arena);
    try {
        parse(text, function);
        verify(function);
    } catch (const Error& error) {
        return error.what();
    }
    return "";
}

TEST(Text, PrintsWhatItParsed) {
    constexpr std::string_view text = R"(function (i64, i32) -> (f64)
slot s0 {16 align 8, ref@0, i32@8} exposed
region r0 cleanup pad b1
b0:
  v1 = param.i64 imm=0 non_null
  v2 = param.i32 imm=1
  zero s0 {16 align 8, ref@0, i32@8}
  store.v128 [s0], v128:000102030405060708090a0b0c0d0eff
  jump b2
b1:
  v3 = load.ref [thread + 64]
  unreachable
b2:
  v4 = phi.f64 b0: 1.5d, b2: v7
  v5 = call.i32 method:0x1000, v1, -5L, 0.25f, f64:0x7ff0000000000000 in r0
  v6 = result.f64 v5 imm=1
  v7 = round.f64.down v6
  v8 = checked_add.i32.unsigned v5, v2
  store.u8 [v1 + -8], v8 field volatile
  v9 = compare.ult v8, 7
  branch v9, b2, b3 likely=0.75
b3:
  ret v4
)";
    Arena arena;
    Function function(arena);
    parse(text, function);
    verify(function);
    EXPECT_EQ(print(function, Numbering::compact), text);
}

TEST(Text, NamesEachFault) {
    const std::pair<const char*, const char*> cases[] = {
        {"a:\n frobnicate", "line 2: unknown instruction 'frobnicate'"},
        {"a:\n x = add.i32 1", "wrong number of operands"},
        {"a:\n x = add.i32 y, 1", "unknown name 'y'"},
        {"a:\n x = add.i32 1x, 1", "bad number '1x'"},
        {"ret", "no label"},
        {"a:\n jump b\nb:\n x = phi.i32 b: 1\n ret", "misses a predecessor"},
        {"a:\n x = add.i32 1, 1", "missing terminator"},
        {"a:\n x = add.i32 1, 1L\n ret", "wrong types"},
        {"a:\n ret 1", "wrong types"},
        {"a:\n jump a", "an edge into the entry"},
        {"a:\n branch 1, b\nb:\n ret", "number of successors"},
        {"a:\n x = neg.i32 y\n y = neg.i32 1\n ret", "does not dominate"},
        {"region r cleanup pad p\na:\n x = neg.i32 1\n jump b\np:\n jump b\nb:\n y = neg.i32 x\n ret",
         "does not dominate"},
    };
    for (auto [text, fault] : cases) EXPECT_NE(fault_in(text).find(fault), std::string::npos) << fault_in(text);
}

}  // namespace
}  // namespace kiln::ir
