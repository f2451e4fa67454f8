#include <algorithm>
#include <utility>

#include "backend/regalloc/allocator.hpp"

namespace kiln::backend {

namespace {

/// Live ranges are measured in half steps: an instruction reads at twice its position, and writes one later.
constexpr uint32_t reading(Position position) { return position * 2; }
constexpr uint32_t writing(Position position) { return position * 2 + 1; }

class SlotAssigner {
public:
    explicit SlotAssigner(Allocation& allocation)
        : allocation_(allocation), machine_(allocation.machine), liveness_(allocation.liveness) {}

    void run() {
        for (Vreg vreg = 1; vreg < allocation_.spills.size(); ++vreg) {
            if (!allocation_.spills[vreg].needs_slot) continue;
            machine_.vregs[vreg].spill_slot = groups_.size();
            groups_.push_back(machine_.arena, {vreg, groups_.size()});
        }
        if (groups_.empty()) return;
        last_defined_ = machine_.arena.array<uint32_t>(machine_.blocks.size());
        for (uint32_t i = 0; i < groups_.size(); ++i)
            groups_[i].defined_before = std::exchange(last_defined_[liveness_.values[groups_[i].vreg].block], i + 1);
        for (uint32_t block = 0; block < machine_.blocks.size(); ++block) add_ranges(block);
        for (const MachineBlock& block : machine_.blocks) {
            for (const Phi& phi : block.phis) {
                for (Vreg input : phi.inputs) try_to_join(phi.vreg, input);
            }
        }
        share_slots();
    }

private:
    /// Coalesced values, which share a slot, as a node of a union-find. Until the end, a value's `spill_slot` is the
    /// index of its own group.
    struct Group {
        Vreg vreg;
        uint32_t leader;
        ArenaVector<Range> live_ranges;
        uint32_t live_out = no_index;
        uint32_t slot = no_index;
        uint32_t defined_before = 0;  // 1 + the previous group that is defined in the same block; 0 if none
    };

    Group* group_of(Vreg vreg) const {
        uint32_t index = machine_.vregs[vreg].spill_slot;
        return index == no_index ? nullptr : &groups_[index];
    }

    Group& leader_of(Group& group) const {
        while (groups_[group.leader].leader != group.leader) group.leader = groups_[group.leader].leader;
        return groups_[group.leader];
    }

    void add_ranges(uint32_t index) {
        const MachineBlock& block = machine_.blocks[index];
        auto leaves = [&](Vreg vreg) {
            if (Group* group = group_of(vreg)) group->live_out = index;
        };
        for (const Edge& edge : block.successors) {
            for (Vreg vreg : liveness_.live_in[edge.to]) leaves(vreg);
            for (const Phi& phi : machine_.blocks[edge.to].phis) leaves(phi.inputs[edge.input]);
        }
        for (Vreg vreg : liveness_.live_in[index]) {
            if (Group* group = group_of(vreg)) add_range(*group, reading(block.instructions.first), index);
        }
        for (uint32_t next = last_defined_[index]; next != 0; next = groups_[next - 1].defined_before) {
            const Liveness::Value& value = liveness_.values[groups_[next - 1].vreg];
            add_range(groups_[next - 1], value.is_phi ? reading(value.defined_at) : writing(value.defined_at), index);
        }
    }

    void add_range(Group& group, uint32_t first, uint32_t block) {
        Range positions = machine_.blocks[block].instructions;
        uint32_t end = reading(positions.end);
        if (group.live_out != block) {
            Position last = liveness_.last_use_in(group.vreg, positions);
            end = last == never_used ? first + 1 : std::max(first + 1, writing(last));
        }
        if (!group.live_ranges.empty() && group.live_ranges.back().end == first) {
            group.live_ranges.back().end = end;
        } else {
            group.live_ranges.push_back(machine_.arena, {first, end});
        }
    }

    void try_to_join(Vreg phi, Vreg input) {
        constexpr uint32_t most_ranges = 256;  // keeps the time linear
        if (group_of(phi) == nullptr || group_of(input) == nullptr) return;
        Group& a = leader_of(*group_of(phi));
        Group& b = leader_of(*group_of(input));
        if (&a == &b || size_of(a) != size_of(b) || a.live_ranges.size() + b.live_ranges.size() > most_ranges) return;
        merged_.resize(machine_.arena, a.live_ranges.size() + b.live_ranges.size());
        std::merge(a.live_ranges.begin(), a.live_ranges.end(), b.live_ranges.begin(), b.live_ranges.end(),
                   merged_.begin(), [](Range x, Range y) { return x.first < y.first; });
        auto overlap = [](Range x, Range y) { return x.end > y.first; };
        if (std::adjacent_find(merged_.begin(), merged_.end(), overlap) != merged_.end()) return;
        a.live_ranges.clear();
        for (Range range : merged_) {
            if (!a.live_ranges.empty() && a.live_ranges.back().end == range.first) {
                a.live_ranges.back().end = range.end;
            } else {
                a.live_ranges.push_back(machine_.arena, range);
            }
        }
        b.leader = a.leader;
    }

    uint32_t size_of(const Group& group) const {
        return std::max(8U, ir::size_of(ir::access_of(machine_.vregs[group.vreg].type)));
    }

    /// Assigns slots by a linear scan, treating each group as live from its first point to its last.
    void share_slots() {
        ArenaVector<Group*> starts;
        for (Group& group : groups_) {
            if (&leader_of(group) == &group) starts.push_back(machine_.arena, &group);
        }
        std::span<Group*> ends = machine_.arena.copy<Group*>(starts.span());
        std::sort(starts.begin(), starts.end(),
                  [](Group* a, Group* b) { return a->live_ranges[0].first < b->live_ranges[0].first; });
        std::sort(ends.begin(), ends.end(),
                  [](Group* a, Group* b) { return a->live_ranges.back().end < b->live_ranges.back().end; });
        ArenaVector<uint32_t> free_slots[3];  // of 8, 16 and 32 bytes
        size_t ended = 0;
        for (Group* group : starts) {
            for (; ends[ended]->live_ranges.back().end <= group->live_ranges[0].first; ++ended) {
                free_slots[size_of(*ends[ended]) / 16].push_back(machine_.arena, ends[ended]->slot);
            }
            ArenaVector<uint32_t>& free = free_slots[size_of(*group) / 16];
            if (free.empty()) {
                free.push_back(machine_.arena, machine_.spill_slots.size());
                machine_.spill_slots.push_back(machine_.arena, {size_of(*group)});
            }
            group->slot = free.back();
            free.pop_back();
        }
        for (Group& group : groups_) machine_.vregs[group.vreg].spill_slot = leader_of(group).slot;
    }

    Allocation& allocation_;
    MachineFunction& machine_;
    const Liveness& liveness_;
    ArenaVector<Group> groups_;
    std::span<uint32_t> last_defined_;  // by block, the start of a chain of `defined_before`
    ArenaVector<Range> merged_;
};

}  // namespace

void assign_spill_slots(Allocation& allocation) { SlotAssigner(allocation).run(); }

}  // namespace kiln::backend
