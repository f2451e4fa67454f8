#include <gtest/gtest.h>

#include <charconv>

#include "cil/blocks.hpp"
#include "cil/body_listing.hpp"
#include "cil/writer.hpp"

namespace kiln::cil {
namespace {

using Blob = std::vector<uint8_t>;

std::string list(const Blob& code) {
    std::string text;
    Page page([&](std::string_view piece) { text += piece; });
    list_code(page, MethodText(code), {});
    page.flush();
    return text;
}

std::string refusal(const Blob& code, const std::vector<ExceptionClause>& clauses = {}) {
    try {
        decode_body(code, clauses);
        return "accepted";
    } catch (const InvalidProgram& error) {
        return error.what();
    }
}

TEST(Decoder, ReadsTheNoPrefix) {
    EXPECT_EQ(list({0x02, 0x16, 0xFE, 0x19, 0x06, 0x91, 0x2A}),
              "IL_0000: ldarg.0\nIL_0001: ldc.i4.0\nIL_0002: no. 6\nIL_0005: ldelem.u1\nIL_0006: ret\n");
}

TEST(Decoder, ShortOperandsAreSignedButIndicesAreNot) {
    Blob code(0x39);
    code.insert(code.end(), {0x2D, 0xEF});
    EXPECT_TRUE(list(code).ends_with("IL_0039: brtrue.s IL_002a\n"));
    EXPECT_EQ(list({0x1F, 0xFB, 0x11, 0xFB, 0xFE, 0x09, 0xFE, 0xFF}),
              "IL_0000: ldc.i4.s -5\nIL_0002: ldloc.s 251\nIL_0004: ldarg 65534\n");
}

TEST(Decoder, GivesTheGeneralFormAndItsOperand) {
    const std::tuple<Blob, Op, int64_t> cases[] = {
        {{0x15}, Op::ldc_i4, -1}, {{0x0D}, Op::stloc, 3}, {{0x0F, 9}, Op::ldarga, 9}, {{0xDE, 0xFE}, Op::leave, 0}};
    for (const auto& [code, general, operand] : cases) {
        EXPECT_EQ(decode(code, 0).general, general);
        EXPECT_EQ(decode(code, 0).operand, operand);
    }
}

TEST(Decoder, SwitchHasOnlyItsCasesAndFallsThrough) {
    Blob code{0x00, 0x45, 2, 0, 0, 0, 1, 0, 0, 0, 0xF2, 0xFF, 0xFF, 0xFF, 0x00, 0x2A};
    Instruction instruction = decode(code, 1);
    EXPECT_EQ(instruction.switch_count(), 2U);
    EXPECT_EQ(instruction.next, 14U);
    EXPECT_TRUE(falls_through(instruction.info().flow));
    EXPECT_EQ(list(code), "IL_0000: nop\nIL_0001: switch (IL_000f, IL_0000)\nIL_000e: nop\nIL_000f: ret\n");
}

TEST(Decoder, NamesTheFaultAndItsOffset) {
    const std::pair<Blob, const char*> cases[] = {
        {{0x00, 0x24}, "IL_0001: unknown opcode 0x24"},
        {{0xFE, 0xFE}, "IL_0000: unknown opcode 0xFEFE"},
        {{0x00, 0xFE}, "IL_0001: the code ends inside an opcode"},
        {{0x20, 1, 2, 3}, "IL_0000: the code ends inside the operand of ldc.i4"},
        {{0x45, 0, 0, 0, 0x40}, "IL_0000: the code ends inside a switch of 1073741824 targets"},
        {{0x2B, 0x00}, "IL_0000: invalid branch target: offset 2 is outside the method"},
        {{0x2B, 0xFD}, "IL_0000: invalid branch target: offset -1 is outside the method"},
        {{0x45, 1, 0, 0, 0, 1, 0, 0, 0, 0x2A}, "IL_0000: invalid branch target: offset 10 is outside the method"},
        {{0x2B, 1, 0x1F, 0, 0x2A}, "IL_0000: invalid branch target: IL_0003 is in the middle of an instruction"},
    };
    for (const auto& [code, message] : cases) {
        EXPECT_EQ(refusal(code), message);
        EXPECT_NE(list(code).find(std::string(" // error: ") + (message + 9)), std::string::npos) << list(code);
    }
}

TEST(Decoder, RefusesInvalidClauses) {
    const Blob code{0x00, 0x1F, 0x00, 0x00, 0x00, 0x2A};
    const std::pair<ExceptionClause, const char*> cases[] = {
        {{ClauseKind::finally, 0, 3, 3, 3}, "accepted"},
        {{ClauseKind::finally, 0, 2, 3, 1}, "inside an instruction"},
        {{ClauseKind::finally, 0, 3, 3, 4}, "outside the method"},
        {{ClauseKind::finally, 1, 0xFFFFFFFF, 3, 1}, "outside the method"},
        {{ClauseKind::finally, 0, 0, 3, 1}, "empty block"},
        {{ClauseKind::finally, 0, 4, 3, 2}, "overlaps its own handler"},
        {{ClauseKind::filter, 0, 1, 3, 1, 4}, "does not precede"},
    };
    for (const auto& [clause, cause] : cases)
        EXPECT_NE(refusal(code, {clause}).find(cause), std::string::npos) << cause;
}

TEST(Listing, GoesOnAfterDamage) {
    EXPECT_EQ(list({0x24, 0x2A}), "IL_0000: .emitbyte 0x24 // error: unknown opcode 0x24\nIL_0001: ret\n");
}

TEST(Listing, UsesBlocksOnlyWhereTheyMeanTheSame) {
    using Clauses = std::vector<ExceptionClause>;
    auto blocks = [](const Clauses& clauses) { return nest_blocks(clauses).value_or(std::vector<Block>()).size(); };
    EXPECT_EQ(blocks({{ClauseKind::catch_, 0, 2, 2, 2}, {ClauseKind::filter, 0, 2, 5, 1, 4}}), 4U);
    EXPECT_EQ(blocks({{ClauseKind::catch_, 0, 2, 2, 2}, {ClauseKind::finally, 0, 4, 4, 2}}), 4U);
    EXPECT_EQ(blocks({{ClauseKind::catch_, 0, 2, 3, 2}}), 0U);
    EXPECT_EQ(blocks({{ClauseKind::catch_, 0, 2, 4, 2}, {ClauseKind::catch_, 0, 2, 2, 2}}), 0U);
    EXPECT_EQ(blocks({{ClauseKind::catch_, 1, 1, 2, 1}, {ClauseKind::finally, 0, 2, 2, 4}}), 0U);
}

template <class Float>
std::string spelling(Float value) {
    std::string text;
    append_float(text, value);
    return text;
}

TEST(Literals, FloatsGiveBackTheirBits) {
    EXPECT_EQ(spelling(1.0), "1.0");
    EXPECT_EQ(spelling(-0.0), "-0.0");
    EXPECT_EQ(spelling(0.1F), "0.1");
    EXPECT_EQ(list({0x23, 1, 0, 0, 0, 0, 0, 0xF0, 0x7F}), "IL_0000: ldc.r8 (01 00 00 00 00 00 F0 7F)\n");
    EXPECT_EQ(list({0x22, 0, 0, 0x80, 0xFF}), "IL_0000: ldc.r4 (00 00 80 FF)\n");
    for (uint64_t i = 0; i < 10'000; ++i) {
        uint64_t bits = hash_mix(i, 1);
        std::string text = spelling(std::bit_cast<double>(bits));
        if (text[0] == '(') continue;
        double parsed = 0;
        std::from_chars(text.data(), text.data() + text.size(), parsed);
        ASSERT_EQ(std::bit_cast<uint64_t>(parsed), bits) << text;
    }
}

TEST(Literals, NamesAndStringsStayText) {
    const std::pair<const char*, const char*> names[] = {{"System.List`1", "System.List`1"},
                                                         {".ctor", ".ctor"},
                                                         {"value", "'value'"},
                                                         {"add", "'add'"},
                                                         {"<>c", "'<>c'"},
                                                         {"", "''"},
                                                         {"1a", "'1a'"},
                                                         {"a'\\", R"('a\'\\')"},
                                                         {"café", "'café'"},
                                                         {"\x1B[2J\n", R"('\033[2J\n')"},
                                                         {"\xC2\x9B", R"('\u009B')"},
                                                         {"\xFF\xC0\x80\xE2", R"('\377\300\200\342')"}};
    for (auto [name, expected] : names) {
        std::string text;
        append_identifier(text, name);
        EXPECT_EQ(text, expected);
    }
    const char16_t units[] = {'"', 0, 0xD83D, 0xDE00, 0x202E, 0xDE00, 0xD83D};
    std::string text;
    append_string(text, {reinterpret_cast<const uint8_t*>(units), sizeof(units)});
    EXPECT_EQ(text, R"("\"\000😀\u202E\uDE00\uD83D")");
}

/// The opcode of a branch over `distance` bytes, forwards or backwards.
Op branch_form(int distance) {
    Writer writer;
    Label target = writer.new_label();
    distance < 0 ? writer.bind(target) : writer.emit(Op::br, target);
    for (int i = distance < 0 ? 2 : 0; i < std::abs(distance); ++i) writer.emit(Op::nop);
    distance < 0 ? writer.emit(Op::br, target) : writer.bind(target).emit(Op::ret);
    Blob code = writer.finish(BranchForms::shortest).bytes;
    Instruction branch = decode(code, distance < 0 ? -distance - 2 : 0);
    EXPECT_EQ(branch.target(), writer.offset_of(target));
    return branch.op;
}

TEST(Writer, ShortBranchesReachExactlyOneSignedByte) {
    EXPECT_EQ(branch_form(127), Op::br_s);
    EXPECT_EQ(branch_form(128), Op::br);
    EXPECT_EQ(branch_form(-128), Op::br_s);
    EXPECT_EQ(branch_form(-129), Op::br);
}

TEST(Writer, WideningOneBranchCanWidenAnother) {
    Writer writer;
    Label near = writer.new_label(), far = writer.new_label();
    writer.emit(Op::brtrue_s, near).emit(Op::br_s, far);
    for (int i = 0; i < 125; ++i) writer.emit(Op::nop);
    writer.bind(near).emit(Op::ldc_i4, 1).bind(far).emit(Op::ret);
    EXPECT_TRUE(list(writer.finish().bytes).starts_with("IL_0000: brtrue IL_0087\nIL_0005: br IL_008c\n"));
}

TEST(Writer, RefusesWhatItCannotEncode) {
    Writer writer;
    EXPECT_THROW(writer.emit(Op::ldc_i4_s, 128), Error);
    EXPECT_THROW(writer.emit(Op::ldloc_s, -1), Error);
    EXPECT_THROW(writer.emit(Op::br, 0), Error);
    EXPECT_THROW(writer.emit(Op::add, writer.new_label()), Error);
    EXPECT_THROW(writer.bind(writer.here()), Error);
    EXPECT_THROW(writer.emit(Op::br, writer.new_label()).finish(), Error);
}

}  // namespace
}  // namespace kiln::cil
