// The analyses against their definitions, on random graphs with pads and irreducible loops.

#include "ir/graph.hpp"

#include <gtest/gtest.h>

#include <random>

#include "ir/text.hpp"

namespace kiln::ir {
namespace {

void fill_randomly(Function& function, std::mt19937& random) {
    uint32_t count = 3 + random() % 10;
    while (function.blocks.size() < count) function.add_block();
    function.regions.push_back(function.arena, {Region::Kind::cleanup, no_region, random() % 2 == 0 ? 1 : no_block});
    for (BlockId from = 0; from < count; ++from) {
        for (uint32_t edges = random() % 4; edges != 0; --edges) function.add_edge(from, 2 + random() % (count - 2));
    }
}

/// What `starts` reach without passing `avoided`.
std::vector<bool> reached(const Function& function, std::vector<BlockId> starts, BlockId avoided) {
    std::vector<bool> seen(function.blocks.size());
    while (!starts.empty()) {
        BlockId block = starts.back();
        starts.pop_back();
        if (block == no_block || block == avoided || seen[block]) continue;
        seen[block] = true;
        starts.insert(starts.end(), function.blocks[block].successors.begin(), function.blocks[block].successors.end());
    }
    return seen;
}

TEST(Graph, DominatorsAndLoopsMeetTheirDefinitions) {
    std::mt19937 random(1);
    for (int round = 0; round < 3000; ++round) {
        SCOPED_TRACE(round);
        Arena arena;
        Function function(arena);
        fill_randomly(function, random);
        BlockOrder order(function);
        Dominators dominators(function, order);
        Loops loops(function, order);
        for (BlockId block : order.blocks()) {
            std::vector<bool> around = reached(function, {entry_block, function.regions[0].pad}, block);
            for (BlockId other : order.blocks()) ASSERT_EQ(dominators.dominates(block, other), !around[other]);
            const ArenaVector<BlockId>& next = function.blocks[block].successors;
            ASSERT_EQ(loops.of(block) != nullptr, reached(function, {next.begin(), next.end()}, no_block)[block]);
        }
        for (const Loop* loop : loops.all()) {
            bool is_dominated = true;
            for (BlockId block : loop->blocks) {
                is_dominated &= dominators.dominates(loop->header, block);
                ASSERT_TRUE(!loop->parent || loops.contains(*loop->parent, block));
            }
            ASSERT_EQ(loop->is_natural, is_dominated);
        }
    }
}

TEST(Graph, WeightsFollowLikelihoodsAndGuesses) {
    Arena arena;
    Function function(arena);
    parse(R"(entry:
               branch 1, fails, outer
             fails:
               unreachable
             outer:
               jump inner
             inner:
               branch 1, inner, latch likely=0.75
             latch:
               branch 1, outer, done
             done:
               ret)",
          function);
    estimate_weights(function, Loops(function, BlockOrder(function)));
    const float expected[] = {1, 0, 10, 40, 10, 1};
    for (BlockId block = 0; block < 6; ++block) EXPECT_NEAR(function.blocks[block].weight, expected[block], 0.01);
}

}  // namespace
}  // namespace kiln::ir
