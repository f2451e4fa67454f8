#include <gtest/gtest.h>

#include "ir/target.hpp"
#include "ir/x86/mapping.hpp"

namespace kiln::ir {
namespace {

class VectorMapping : public testing::Test {
protected:
    const Inst& emit(x86::Instruction instruction, Type type, size_t operand_count, uint8_t immediate) {
        std::vector<Value> operands(operand_count, VectorBuilder(build, type, Lane::i8).splat(0));
        return function[x86::emit(build, instruction, type, operands, immediate)];
    }

    Arena arena;
    Function function{arena};
    Builder build{function};
};

TEST_F(VectorMapping, EveryPortableOperationHasAnInstructionForEachOfItsLanes) {
    if (target.has_neon) GTEST_SKIP() << "the operations have other lanes on Arm";
    for (size_t row = 0; row < std::size(vector_op_table); ++row) {
        auto op = static_cast<VectorOp>(row);
        if (op == VectorOp::x86 || op == VectorOp::arm || op == VectorOp::low_part || op == VectorOp::pad_undefined)
            continue;
        for (size_t i = 0; i < lane_kinds; ++i) {
            auto lane = static_cast<Lane>(i);
            if (!has_lane(op, lane)) continue;
            auto aux = static_cast<uint8_t>(op == VectorOp::widen ? 2 * size_of(lane) : 0);
            Inst inst{.op = Op::vector, .type = Type::v128, .aux = aux, .imm = VectorOpcode(op, lane).bits};
            EXPECT_NE(x86::select(inst).instruction, x86::Instruction::none) << info(op).name << " on lane " << i;
        }
    }
}

TEST_F(VectorMapping, AnInstructionIsSelectedAsItWasAskedFor) {
    using enum x86::Instruction;
    for (size_t row = 1; row < std::size(x86::instruction_table); ++row) {
        auto instruction = static_cast<x86::Instruction>(row);
        for (Type type : {Type::v128, Type::v256}) {
            for (int immediate : {0, 1, 9, 0x10, 0x11, 0x88}) {
                // A shorter instruction reads lane 0, and vbroadcastsd has no 128-bit form.
                if ((instruction == pextrd || instruction == pextrq) && immediate == 0) continue;
                if (instruction == broadcastsd && type == Type::v128) continue;
                for (size_t count = 1; count <= 3; ++count) {
                    x86::Selected selected =
                        x86::select(emit(instruction, type, count, static_cast<uint8_t>(immediate)));
                    ASSERT_EQ(selected.instruction, instruction) << info(instruction).name;
                    ASSERT_EQ(selected.immediate, immediate) << info(instruction).name;
                }
            }
        }
    }
}

TEST_F(VectorMapping, AnInstructionThatIsAPortableOperationBecomesIt) {
    EXPECT_TRUE(is_vector_op(emit(x86::Instruction::paddd, Type::v256, 2, 0), VectorOp::add, Lane::u32));
    EXPECT_TRUE(is_vector_op(emit(x86::Instruction::pminuw, Type::v128, 2, 0), VectorOp::min, Lane::u16));
    EXPECT_FALSE(is_vector_op(emit(x86::Instruction::pminuw, Type::v128, 2, 0), VectorOp::min, Lane::i16));
    EXPECT_TRUE(is_vector_op(emit(x86::Instruction::movddup, Type::v128, 1, 0), VectorOp::broadcast, Lane::f64));
    EXPECT_TRUE(is_vector_op(emit(x86::Instruction::movddup, Type::v256, 1, 0), VectorOp::x86));
    EXPECT_TRUE(is_vector_op(emit(x86::Instruction::permilps, Type::v128, 2, 0), VectorOp::x86));
}

}  // namespace
}  // namespace kiln::ir
