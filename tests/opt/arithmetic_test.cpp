// The rewrites of arithmetic, against evaluating it unchanged, on the values where they are likeliest to be wrong.

#include <gtest/gtest.h>

#include <random>

#include "ir/builder.hpp"
#include "ir/evaluate.hpp"
#include "ir/text.hpp"
#include "opt/optimizer.hpp"

namespace kiln::opt {
namespace {

using namespace ir;

/// Of a function of one block, with two parameters and one result.
std::optional<int64_t> result_of(const Function& function, int64_t x, int64_t y) {
    std::vector<int64_t> values;
    for (const Inst& inst : function.insts) values.push_back(inst.imm);
    for (Value value : function.blocks[entry_block].insts) {
        const Inst& inst = function[value];
        if (inst.op == Op::ret) return values[function.operands(value)[0]];
        int64_t argument = inst.imm == 0 ? x : y;
        std::optional<int64_t> result =
            inst.op == Op::param
                ? (inst.type == Type::i32 ? static_cast<int32_t>(argument) : argument)
                : evaluate(inst, function[inst.a()].type, values[inst.a()], values[inst.b()], values[inst.c()]);
        if (!result) break;
        values[value] = *result;
    }
    return std::nullopt;
}

int64_t edge_value(std::mt19937_64& random) {
    uint64_t near = random() % 3 == 0 ? random() >> random() % 64 : (uint64_t{1} << random() % 64) + random() % 3 - 1;
    if (random() % 3 == 0) near = random() % 70;
    return static_cast<int64_t>(random() % 4 == 0 ? -near : near);
}

/// A few unfolded operations, each mostly on the one before.
void generate_expression(Function& function, uint64_t seed) {
    static constexpr Type types[] = {Type::i32, Type::i64};
    std::mt19937_64 random(seed);
    Builder build(function);
    std::vector<Value> values[2];
    for (int wide : {0, 1}) values[wide].push_back(build.append({.op = Op::param, .type = types[wide], .imm = wide}));
    auto operand = [&](bool wide, bool may_be_constant) {
        if (may_be_constant && random() % 2 == 0) return build.integer(types[wide], edge_value(random));
        return random() % 2 == 0 ? values[wide].back() : values[wide][random() % values[wide].size()];
    };
    bool wide = random() % 2 == 0;
    for (int count = 1 + static_cast<int>(seed % 6); count != 0;) {
        auto op = static_cast<Op>(random() % std::size(op_table));
        if (!has_any(op, scalar_op) || has_any(op, float_op | float_conversion_op)) continue;
        if (has_any(op, integer_conversion_op) && wide != (op == Op::truncate)) continue;
        Inst inst{.op = op, .operands = {operand(wide && op != Op::select, random() % 8 == 0)}};
        if (info(op).arity >= 2) inst.operands[1] = operand(wide && !has_any(op, shift_op | rotate_op), true);
        if (op == Op::select) inst.operands[2] = operand(wide, true);
        inst.aux = static_cast<uint8_t>(op == Op::compare ? random() % 10 : has_any(op, throws) ? random() % 2 : 0);
        wide = op == Op::sext32 || op == Op::zext32 || (wide && op != Op::truncate && op != Op::compare);
        inst.type = types[wide];
        values[wide].push_back(build.append(inst));
        --count;
    }
    function.signature = {types, std::span(types).subspan(wide, 1)};
    build.ret({&values[wide].back(), 1});
}

TEST(Arithmetic, MeansTheSameOptimized) {
    std::mt19937_64 random(1);
    for (uint64_t seed = 0; seed < 60'000; ++seed) {
        Arena arena;
        Function original(arena), optimized(arena);
        for (Function* function : {&original, &optimized}) generate_expression(*function, seed);
        optimize(optimized, {});
        for (int input = 0; input < 8; ++input) {
            int64_t x = edge_value(random), y = edge_value(random);
            std::optional<int64_t> expected = result_of(original, x, y);
            if (!expected) continue;
            ASSERT_EQ(result_of(optimized, x, y), expected) << x << ", " << y << "\n"
                                                            << print(original) << print(optimized);
        }
    }
}

TEST(Arithmetic, DividesExactlyByConstants) {
    std::mt19937_64 random(2);
    for (int round = 0; round < 8000; ++round) {
        const Type types[] = {round % 2 == 0 ? Type::i32 : Type::i64};
        Arena arena;
        Function function(arena);
        function.signature = {types, types};
        Builder build(function);
        constexpr Op divisions[] = {Op::div, Op::udiv, Op::rem, Op::urem};
        Inst division{.op = divisions[round / 2 % 4], .type = types[0]};
        division.operands[0] = build.append({.op = Op::param, .type = types[0]});
        division.operands[1] = build.integer(types[0], round < 2400 ? round / 8 - 100 : edge_value(random));
        int64_t divisor = function[division.b()].imm;
        Value result = build.append(division);
        build.ret({&result, 1});
        optimize(function, {});
        // A reciprocal errs first at the multiples that are furthest from zero.
        for (auto extreme : {mask_of(types[0]), uint64_t(max_of(types[0])), uint64_t(min_of(types[0])), uint64_t{0}}) {
            uint64_t multiple = divisor == 0 ? 0 : extreme - extreme % static_cast<uint64_t>(divisor);
            for (uint64_t x : {extreme, multiple - 1, multiple, multiple + 1, random()}) {
                int64_t argument = types[0] == Type::i32 ? static_cast<int32_t>(x) : static_cast<int64_t>(x);
                std::optional<int64_t> expected = evaluate(division, types[0], argument, divisor);
                if (!expected) continue;
                ASSERT_EQ(result_of(function, argument, 0), expected)
                    << argument << " by " << divisor << print(function);
            }
        }
    }
}

}  // namespace
}  // namespace kiln::opt
