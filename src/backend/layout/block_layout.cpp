#include <algorithm>
#include <utility>

#include "backend/machine.hpp"

namespace kiln::backend {

namespace {

constexpr float cold_weight = 1.0F / 512;
constexpr float aligned_weight = 4;

/// Block placement after Pettis and Hansen: joins blocks into fall-through chains along the heaviest edges first. The
/// chains keep their original order, except that cold ones go last.
class Layout {
public:
    explicit Layout(MachineFunction& machine)
        : machine_(machine), blocks_(machine.arena.array<Node>(machine.blocks.size())) {}

    void run() {
        find_reachable();
        join_chains();
        order_chains();
        mark_loops();
        copy_tails();
    }

private:
    struct Node {
        uint32_t rank = 0;  // its original position; a block that splits an edge has that of the edge's source
        uint32_t previous = no_index;
        uint32_t next = no_index;
        uint32_t other_end = no_index;  // of its chain, if it is at one end
        uint32_t place = 0;
        uint32_t entries = 0;  // none if it is not reachable
    };

    struct Candidate {
        float gain;
        uint32_t from;
        uint32_t to;
    };

    bool only_jumps(const MachineBlock& block) const {
        if (block.successors.size() != 1 || block.instructions.end - block.instructions.first > 1) return false;
        if (block.makes_frame || !block.moves.empty() || !block.exit_moves.empty()) return false;
        return std::none_of(block.phis.begin(), block.phis.end(),
                            [&](const Phi& phi) { return machine_.vregs[phi.vreg].stored_at_definition; });
    }

    /// Also redirects edges past the blocks that only jump.
    void find_reachable() {
        constexpr int longest_shortcut = 8;
        ArenaVector<uint32_t> worklist;
        auto reach = [&](uint32_t index, uint32_t from) {
            if (blocks_[index].entries++ != 0) return;
            blocks_[index].other_end = index;
            blocks_[index].rank = machine_.blocks[index].source == ir::no_block ? blocks_[from].rank : index;
            worklist.push_back(machine_.arena, index);
        };
        for (uint32_t index = 0; index < blocks_.size(); ++index) {
            if (index == 0 || machine_.blocks[index].is_pad) reach(index, index);
        }
        while (!worklist.empty()) {
            uint32_t index = worklist.back();
            worklist.pop_back();
            for (Edge& edge : machine_.blocks[index].successors) {
                for (int step = 0; step < longest_shortcut && only_jumps(machine_.blocks[edge.to]); ++step) {
                    edge.to = machine_.blocks[edge.to].successors[0].to;
                }
                reach(edge.to, index);
            }
        }
    }

    bool is_cold(uint32_t index) const { return index != 0 && machine_.blocks[index].weight < cold_weight; }

    void join_chains() {
        ArenaVector<Candidate> candidates;
        candidates.reserve(machine_.arena, machine_.blocks.size() * 2);
        for (uint32_t index = 0; index < blocks_.size(); ++index) {
            std::span<const Edge> edges = machine_.blocks[index].successors;
            if (blocks_[index].entries == 0 || edges.size() > 2) continue;
            for (const Edge& edge : edges) {
                if (is_cold(index) != is_cold(edge.to)) continue;
                // A conditional back edge need not fall through: the exit branch that would replace it costs as much.
                if (edges.size() == 2 && blocks_[edge.to].rank <= blocks_[index].rank && !is_edge(edge.to)) continue;
                // Falling through removes an unconditional jump, whereas a conditional one only becomes not taken.
                float gain = edges.size() == 1 ? edge.weight * 1.01F : edge.weight;
                // Keep the arm of an `if` in line even if it is skipped slightly more often than not: out of line it
                // costs two jumps.
                bool skips_arm = edges.size() == 2 && blocks_[edge.to].entries > 1 &&
                                 blocks_[edges[&edge == &edges[0]].to].entries == 1 && is_same_loop(index, edges);
                if (skips_arm) gain /= 2;
                candidates.push_back(machine_.arena, {gain, index, edge.to});
            }
        }
        std::sort(candidates.begin(), candidates.end(), [](const Candidate& a, const Candidate& b) {
            return a.gain != b.gain ? a.gain > b.gain : std::pair(a.from, a.to) < std::pair(b.from, b.to);
        });
        for (auto [gain, from, to] : candidates) {
            if (blocks_[from].next != no_index || blocks_[to].previous != no_index) continue;
            uint32_t head = blocks_[from].other_end;
            uint32_t tail = blocks_[to].other_end;
            if (head == to) continue;
            blocks_[from].next = to;
            blocks_[to].previous = from;
            blocks_[head].other_end = tail;
            blocks_[tail].other_end = head;
        }
    }

    bool is_edge(uint32_t index) const { return machine_.blocks[index].source == ir::no_block; }

    bool is_same_loop(uint32_t index, std::span<const Edge> edges) const {
        return std::all_of(edges.begin(), edges.end(), [&](const Edge& edge) {
            return is_edge(edge.to) || machine_.blocks[edge.to].loop == machine_.blocks[index].loop;
        });
    }

    void order_chains() {
        ArenaVector<uint32_t> heads;
        for (uint32_t index = 0; index < blocks_.size(); ++index) {
            if (blocks_[index].entries != 0 && blocks_[index].previous == no_index)
                heads.push_back(machine_.arena, index);
        }
        auto key = [&](uint32_t head) { return std::pair(uint64_t{is_cold(head)} << 32 | blocks_[head].rank, head); };
        std::sort(heads.begin(), heads.end(), [&](uint32_t a, uint32_t b) { return key(a) < key(b); });
        order_.reserve(machine_.arena, machine_.blocks.size());
        for (uint32_t head : heads) {
            for (uint32_t index = head; index != no_index; index = blocks_[index].next) {
                blocks_[index].place = order_.size();
                order_.push_back(machine_.arena, index);
            }
        }
    }

    /// Marks for alignment the block of each hot innermost loop to which most iterations jump back.
    void mark_loops() {
        for (uint32_t index : order_) {
            if (machine_.blocks[index].successors.size() > 2) continue;
            for (const Edge& edge : machine_.blocks[index].successors) {
                MachineBlock& top = machine_.blocks[edge.to];
                if (blocks_[edge.to].place > blocks_[index].place || edge.weight < aligned_weight) continue;
                if (top.loop != no_index && !machine_.loops[top.loop].is_innermost) continue;
                if (edge.weight * 2 > top.weight) top.aligned_loop_end = index;
            }
        }
    }

    /// Tail duplication: how many blocks from `target` on to copy in place of a jump of this weight. They must be a few
    /// instructions that end in a jump table, a loop's branch or a return.
    size_t tail_length(uint32_t target, float weight) const {
        constexpr uint32_t most_before_table = 20;
        constexpr uint32_t most_before_branch = 6;
        constexpr uint32_t most_before_return = 3;
        uint32_t size = 0;
        for (size_t length = 1; size <= most_before_table; ++length) {
            const MachineBlock& block = machine_.blocks[target];
            if (block.makes_frame) return 0;
            size += 1 + (block.instructions.end - block.instructions.first) + block.moves.end - block.moves.first +
                    block.exit_moves.end - block.exit_moves.first - !block.instructions.empty();
            bool is_common = weight * 8 > block.weight;
            switch (block.successors.size()) {
            case 0: return size <= most_before_return && weight > 0.2F ? length : 0;
            case 1: target = block.successors[0].to; break;
            case 2: return size <= most_before_branch && is_common && weight > 1 ? length : 0;
            default: return size <= most_before_table && weight * 64 > block.weight ? length : 0;
            }
        }
        return 0;
    }

    void copy_tails() {
        machine_.layout.reserve(machine_.arena, order_.size() + 4);
        for (uint32_t index : order_) {
            machine_.layout.push_back(machine_.arena, {index});
            const MachineBlock& block = machine_.blocks[index];
            if (block.successors.size() != 1 || is_cold(index)) continue;
            uint32_t target = block.successors[0].to;
            if (blocks_[target].place == blocks_[index].place + 1) continue;
            for (size_t left = tail_length(target, block.weight); left > 0; --left) {
                machine_.layout.push_back(machine_.arena, {target, true});
                if (left > 1) target = machine_.blocks[target].successors[0].to;
            }
        }
    }

    MachineFunction& machine_;
    std::span<Node> blocks_;
    ArenaVector<uint32_t> order_;
};

}  // namespace

void lay_out_blocks(MachineFunction& machine) {
    if (machine.blocks.size() == 1) return machine.layout.push_back(machine.arena, {0});
    Layout(machine).run();
}

}  // namespace kiln::backend
