#pragma once

#include <bit>

#include "support/arena_vector.hpp"

namespace kiln::opt {

/// A scoped hash table for walks of the dominator tree: `rewind` removes the entries added since a `mark`.
template <class Entry>
class ScopedTable {
public:
    ScopedTable(Arena& arena, uint32_t expected)
        : arena_(arena), heads_(arena.array<uint32_t>(std::bit_ceil(expected + 16))) {
        nodes_.reserve(arena, 32);
    }

    void add(uint64_t hash, const Entry& entry) {
        auto bucket = static_cast<uint32_t>(hash & (heads_.size() - 1));
        nodes_.push_back(arena_, {entry, bucket, heads_[bucket]});
        heads_[bucket] = nodes_.size();
    }

    /// The newest entry under `hash` that `accept` takes, or null. It gives up after a few, to keep the time linear.
    template <class Accept>
    const Entry* find(uint64_t hash, Accept accept) const {
        uint32_t next = heads_[hash & (heads_.size() - 1)];
        for (int tries = 0; next != 0 && tries < most_tries; ++tries, next = nodes_[next - 1].next) {
            if (accept(nodes_[next - 1].entry)) return &nodes_[next - 1].entry;
        }
        return nullptr;
    }

    uint32_t mark() const { return nodes_.size(); }

    void rewind(uint32_t mark) {
        for (; nodes_.size() > mark; nodes_.pop_back()) heads_[nodes_.back().bucket] = nodes_.back().next;
    }

private:
    static constexpr int most_tries = 16;

    struct Node {
        Entry entry;
        uint32_t bucket;
        uint32_t next;  // counted from one
    };

    Arena& arena_;
    std::span<uint32_t> heads_;
    ArenaVector<Node> nodes_;
};

}  // namespace kiln::opt
