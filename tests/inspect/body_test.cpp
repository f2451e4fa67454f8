#include <algorithm>

#include "inspect/fixtures.hpp"

namespace kiln::inspect {
namespace {

TEST(Body, EveryBodyOfTheFrameworkEncodesToTheSameBytes) {
    size_t count = 0;
    for (const std::string& path : framework_assemblies()) {
        for (const Method& method : Assembly::open(path).methods()) {
            if (!method.has_body()) continue;
            std::span<const uint8_t> stored = method.stored_body();
            ASSERT_TRUE(method.body().encode() == Blob(stored.begin(), stored.end())) << path << ' ' << method.name();
            ++count;
        }
    }
    EXPECT_GT(count, 100'000U);
}

/// ldarg.0; brtrue.s L; nop; L: ret
Body skip_nop() { return Body::decode_code(Blob{0x02, 0x2D, 0x01, 0x00, 0x2A}); }

TEST(Body, OperandsAreTypedAndBranchesLeadToInstructions) {
    Assembly sample = Assembly::open(sample_path());
    Body pick = sample.methods("Pick")[0].body();
    const auto& cases = std::get<std::vector<const Instruction*>>(pick.at_offset(1).operand);
    ASSERT_EQ(cases.size(), 3U);
    EXPECT_EQ(cases[0]->opcode, "ldc.i4.s");
    EXPECT_EQ(std::get<int64_t>(cases[0]->operand), -5);

    Body main = sample.methods("Main")[0].body();
    EXPECT_EQ(sample.name_of(std::get<Token>(main.at_offset(1).operand)), "int32 'Café'.Program::Pick(int32)");
}

TEST(Body, BranchesGrowAndShrinkWithEdits) {
    Body body = skip_nop();
    Instruction& branch = body.at_offset(1);
    Instruction& target = body.at_offset(4);
    for (int i = 0; i < 15; ++i) body.insert_before(target, {"ldc.r8", 1.5});
    EXPECT_TRUE(text_of(body.encode_code()).starts_with("IL_0000: ldarg.0\nIL_0001: brtrue IL_008e\n"));
    EXPECT_EQ(branch.opcode, "brtrue");
    EXPECT_EQ(target.offset, 0x8EU);

    while (body.size() > 4) body.remove(*std::prev(body.end(), 2));
    EXPECT_EQ(body.encode_code(), (Blob{0x02, 0x3A, 1, 0, 0, 0, 0x00, 0x2A}));
    EXPECT_EQ(body.encode_code(Branches::shortest), skip_nop().encode_code());
}

TEST(Body, BranchesFollowAReplacementOrMoveOnFromARemoval) {
    Body body = skip_nop();
    Instruction& replaced = body.replace(body.at_offset(4), {"ldc.i4.s", -1});
    body.insert_after(replaced, {"ret"});
    EXPECT_EQ(body.encode_code(), (Blob{0x02, 0x2D, 0x01, 0x00, 0x1F, 0xFF, 0x2A}));
    body.remove(replaced);
    EXPECT_EQ(body.encode_code(), skip_nop().encode_code());
    EXPECT_THROW(body.remove(body.at_offset(4)), Error);
    EXPECT_EQ(body.encode_code(), skip_nop().encode_code());
}

TEST(Body, HandlersMoveWithTheirInstructions) {
    Body body = Assembly::open(sample_path()).methods("Guarded")[0].body();
    uint32_t filter = body.handlers.at(0).filter_begin->offset;
    for (int i = 0; i < 300; ++i) body.insert_after(*body.handlers[0].try_begin, {"nop"});
    body.remove(*body.handlers[0].try_begin);

    Body again = Body::decode(body.encode());
    ASSERT_EQ(again.handlers.size(), 3U);
    EXPECT_EQ(again.handlers[0].kind, HandlerKind::filter);
    EXPECT_EQ(again.handlers[0].try_begin->opcode, "nop");
    EXPECT_EQ(again.handlers[0].filter_begin->offset, filter + 300 - 2);
    EXPECT_EQ(again.handlers[1].catch_type, body.handlers[1].catch_type);
    EXPECT_EQ(std::prev(again.end(), 2)->offset, again.handlers[2].handler_end->offset);
}

TEST(Body, RefusesAnEditThatCannotBeEncoded) {
    Body other = skip_nop();
    const std::pair<Instruction, const char*> cases[] = {
        {{"ldc.i5"}, "there is no opcode `ldc.i5`"},
        {{"ldc.i4"}, "ldc.i4 takes an integer"},
        {{"ldc.r4", 1.0}, "ldc.r4 takes a float"},
        {{"ret", 1}, "ret takes no operand"},
        {{"ldc.i4.s", 200}, "200 does not fit the operand of ldc.i4.s"},
        {{"br", &other.at_offset(0)}, "not in this body"},
        {{"br", static_cast<const Instruction*>(nullptr)}, "outside the method"},
    };
    for (const auto& [instruction, message] : cases) {
        Body body;
        body.append(instruction);
        EXPECT_TRUE(contains(error_of([&] { body.encode(); }), message));
    }
    EXPECT_THROW(skip_nop().remove(other.at_offset(0)), Error);
    EXPECT_THROW(other.at_offset(2), Error);
}

}  // namespace
}  // namespace kiln::inspect
