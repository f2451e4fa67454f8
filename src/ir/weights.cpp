#include <algorithm>

#include "ir/graph.hpp"

namespace kiln::ir {

namespace {

constexpr float pad_weight = 1.0F / 1024;
constexpr float least_weight = 1e-6F;
constexpr float greatest_weight = 1e12F;
constexpr float most_iterations = 1000;
constexpr int64_t loop_exit_likelihood = certain / 10;

/// By block: whether every path from it throws.
std::span<bool> find_throwing_blocks(const Function& function, const Loops& loops) {
    std::span<bool> always_throws = function.arena.array<bool>(function.blocks.size());
    for (size_t i = loops.blocks().size(); i-- != 0;) {
        BlockId block = loops.blocks()[i];
        const auto& successors = function.blocks[block].successors;
        always_throws[block] =
            function.terminator(block).op != Op::ret &&
            std::all_of(successors.begin(), successors.end(), [&](BlockId next) { return always_throws[next]; });
    }
    return always_throws;
}

void guess_likelihoods(Function& function, const Loops& loops) {
    std::span<bool> always_throws = find_throwing_blocks(function, loops);
    for (BlockId block : loops.blocks()) {
        Inst& branch = function.terminator(block);
        if (branch.op != Op::branch || branch.imm != certain / 2) continue;
        BlockId taken = function.blocks[block].successors[0], other = function.blocks[block].successors[1];
        const Loop* loop = loops.of(block);
        if (always_throws[taken] != always_throws[other]) {
            branch.imm = always_throws[taken] ? 0 : certain;
        } else if (loop && loops.contains(*loop, taken) != loops.contains(*loop, other)) {
            branch.imm = loops.contains(*loop, taken) ? certain - loop_exit_likelihood : loop_exit_likelihood;
        }
    }
}

/// Propagates frequencies forward from the first of `blocks`, multiplying at each loop header by its entry in
/// `iterations`. Returns the frequency that flows back into the first block.
float spread(Function& function, std::span<const BlockId> blocks, std::span<float> iterations,
             std::span<float> inflow) {
    for (BlockId block : blocks) inflow[block] = function.blocks[block].predecessors.empty() ? pad_weight : 0;
    for (BlockId block : blocks) {
        float weight = block == blocks[0] ? 1 : std::min(inflow[block] * iterations[block], greatest_weight);
        function.blocks[block].weight = std::max(weight, least_weight);
        const auto& successors = function.blocks[block].successors;
        for (uint32_t i = 0; i < successors.size(); ++i) {
            inflow[successors[i]] += weight * edge_probability(function, block, i);
        }
    }
    return inflow[blocks[0]];
}

}  // namespace

void estimate_weights(Function& function, const Loops& loops) {
    guess_likelihoods(function, loops);
    std::span<float> iterations = function.arena.array<float>(function.blocks.size());
    std::span<float> inflow = function.arena.array<float>(function.blocks.size());
    std::fill(iterations.begin(), iterations.end(), 1.0F);
    for (const Loop* loop : loops.all()) {
        float again = spread(function, loop->blocks, iterations, inflow);
        iterations[loop->header] = 1 / std::max(1 - again, 1 / most_iterations);
    }
    spread(function, loops.blocks(), iterations, inflow);
}

}  // namespace kiln::ir
