#include "ir/graph.hpp"

#include <algorithm>

namespace kiln::ir {

BlockOrder::BlockOrder(const Function& function) : nodes_(function.arena.array<Node>(function.blocks.size())) {
    // The stack of the search grows from the front of this array, and its result from the back. Until a block has
    // been left, its `position` counts the successors that are still to be tried.
    std::span<BlockId> order = function.arena.array<BlockId>(nodes_.size() + 1);
    size_t depth = 0, start = order.size();
    uint32_t visited = 0;
    auto enter = [&](BlockId block) {
        nodes_[block] = {function.blocks[block].successors.size(), visited++};
        order[depth++] = block;
    };
    for (uint32_t i = 0; i <= function.regions.size(); ++i) {
        BlockId root = i == 0 ? entry_block : function.regions[i - 1].pad;
        if (root == no_block || nodes_[root].first != unvisited) continue;
        for (enter(root); depth != 0;) {
            BlockId block = order[depth - 1];
            if (nodes_[block].position == 0) {
                nodes_[block].end = visited;
                --depth;
                if (block != entry_block) order[--start] = block;
                continue;
            }
            BlockId next = function.blocks[block].successors[--nodes_[block].position];
            if (nodes_[next].first == unvisited)
                enter(next);
            else
                has_cycle_ |= nodes_[next].end == 0;
        }
    }
    order[--start] = entry_block;
    blocks_ = order.subspan(start);
    for (uint32_t i = 0; i < blocks_.size(); ++i) nodes_[blocks_[i]].position = i;
}

Dominators::Dominators(const Function& function, const BlockOrder& order)
    : nodes_(function.arena.array<Node>(function.blocks.size())),
      preorder_(function.arena.array<BlockId>(order.blocks().size())) {
    find_parents(function, order);
    std::span<const BlockId> blocks = order.blocks();
    for (size_t i = blocks.size(); i-- != 0;) {
        Node& node = nodes_[blocks[i]];
        ++node.size;
        if (node.parent != no_block) nodes_[node.parent].size += node.size;
    }
    std::span<uint32_t> next_child = function.arena.array<uint32_t>(nodes_.size());
    uint32_t next_root = 0;
    for (BlockId block : blocks) {
        Node& node = nodes_[block];
        uint32_t& next = node.parent == no_block ? next_root : next_child[node.parent];
        node.first = next;
        next += node.size;
        next_child[block] = node.first + 1;
        preorder_[node.first] = block;
    }
}

/// The iterative algorithm of Cooper, Harvey and Kennedy. Blocks are numbered from one in reverse postorder; zero is a
/// virtual root above the real ones.
void Dominators::find_parents(const Function& function, const BlockOrder& order) {
    constexpr uint32_t unknown = UINT32_MAX;
    std::span<const BlockId> blocks = order.blocks();
    std::span<uint32_t> parents = function.arena.array<uint32_t>(blocks.size() + 1);
    std::fill(parents.begin() + 1, parents.end(), unknown);
    std::span<uint32_t> walked_by = function.arena.array<uint32_t>(parents.size());
    uint32_t walk = 0;
    // Finds the nearest common dominator. It stops at a block that the walk for an earlier predecessor visited, since
    // `common` dominates that already. This keeps a merge of many edges linear.
    auto meet = [&](uint32_t common, uint32_t other) {
        while (other != common && walked_by[other] != walk) {
            uint32_t& deeper = other > common ? other : common;
            walked_by[deeper] = walk;
            deeper = parents[deeper];
        }
        return common;
    };
    for (bool again = true; again;) {
        again = false;
        for (uint32_t i = 1; i < parents.size(); ++i) {
            const ArenaVector<BlockId>& predecessors = function.blocks[blocks[i - 1]].predecessors;
            if (predecessors.size() == 1) {
                parents[i] = order.position(predecessors[0]) + 1;
                continue;
            }
            uint32_t common = unknown;
            bool skipped = false;
            ++walk;
            for (BlockId predecessor : predecessors) {
                if (!order.is_reachable(predecessor)) continue;
                uint32_t other = order.position(predecessor) + 1;
                if (parents[other] == unknown)
                    skipped = true;
                else
                    common = common == unknown ? other : meet(common, other);
            }
            if (common == unknown) common = 0;
            again |= skipped || (parents[i] != unknown && parents[i] != common);
            parents[i] = common;
        }
    }
    for (uint32_t i = 1; i < parents.size(); ++i) {
        if (parents[i] != 0) nodes_[blocks[i - 1]].parent = blocks[parents[i] - 1];
    }
}

Loops::Loops(const Function& function, const BlockOrder& order) : blocks_(order.blocks()) {
    if (!order.has_cycle()) return;
    innermost_ = function.arena.array<Loop*>(function.blocks.size());
    find(function, order);
    arrange(function.arena, order);
}

/// Havlak's algorithm: a loop consists of the depth-first descendants of its header that reach one of its back edges.
/// Inner loops are found first, and each is then treated as a single node with the edges that enter it.
void Loops::find(const Function& function, const BlockOrder& order) {
    Arena& arena = function.arena;
    std::span<ArenaVector<BlockId>> entries = arena.array<ArenaVector<BlockId>>(innermost_.size());
    ArenaVector<BlockId> pending;
    for (size_t i = order.blocks().size(); i-- != 0;) {
        BlockId header = order.blocks()[i];
        for (BlockId predecessor : function.blocks[header].predecessors) {
            if (order.is_descendant(predecessor, header)) pending.push_back(arena, predecessor);
        }
        if (pending.empty()) continue;
        Loop* loop = innermost_[header] = arena.make<Loop>(header);
        loops_.push_back(arena, loop);
        auto follow = [&](const ArenaVector<BlockId>& predecessors, bool into_header) {
            for (BlockId predecessor : predecessors) {
                if (order.is_descendant(predecessor, header)) {
                    pending.push_back(arena, predecessor);
                } else if (order.is_reachable(predecessor)) {
                    entries[header].push_back(arena, predecessor);
                    loop->is_natural &= into_header;
                }
            }
        };
        follow(function.blocks[header].predecessors, true);
        while (!pending.empty()) {
            BlockId block = pending.back();
            pending.pop_back();
            Loop* inner = innermost_[block];
            if (!inner) {
                innermost_[block] = loop;
                follow(function.blocks[block].predecessors, false);
                continue;
            }
            while (inner->parent) inner = inner->parent;
            if (inner == loop) continue;
            inner->parent = loop;
            loop->is_innermost = false;
            follow(entries[inner->header], false);
        }
    }
}

void Loops::arrange(Arena& arena, const BlockOrder& order) {
    std::span<BlockId> blocks = arena.array<BlockId>(order.blocks().size());
    blocks_ = blocks;
    positions_ = arena.array<uint32_t>(innermost_.size());
    std::fill(positions_.begin(), positions_.end(), UINT32_MAX);
    // By header: first the size of its loop, then where the loop's next block goes.
    std::span<uint32_t> counts = arena.array<uint32_t>(innermost_.size());
    for (BlockId block : order.blocks()) {
        if (Loop* loop = innermost_[block]) ++counts[loop->header];
    }
    for (Loop* loop : loops_) {
        if (loop->parent) counts[loop->parent->header] += counts[loop->header];
    }
    uint32_t next_outside = 0;
    auto next_in = [&](const Loop* loop) -> uint32_t& { return loop ? counts[loop->header] : next_outside; };
    for (BlockId block : order.blocks()) {
        Loop* loop = innermost_[block];
        if (loop && loop->header == block) {
            uint32_t start = next_in(loop->parent);
            loop->blocks = blocks.subspan(start, counts[block]);
            loop->depth = loop->parent ? loop->parent->depth + 1 : 1;
            next_in(loop->parent) += counts[block];
            counts[block] = start;
        }
        positions_[block] = next_in(loop)++;
        blocks[positions_[block]] = block;
    }
}

}  // namespace kiln::ir
