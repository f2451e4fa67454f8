#pragma once

#include "importer/emitter.hpp"

// Control-flow merges. Values on the evaluation stack cross a merge through frame slots, called their homes.

namespace kiln::importer {

/// An incoming edge of a merge: a block that has no terminator yet, with its evaluation stack.
struct Arrival {
    ir::BlockId block;
    ir::SiteId site;
    float weight;
    std::span<Item> items;
};

/// Records the current path as an `Arrival`, and suspends the emitter.
Arrival leave_open(Emitter& emitter, std::span<const Item> items);
/// Makes a slot for each stack position, with the type facts that hold on every arrival. If `more_may_come`, facts that
/// a later edge could break are dropped.
std::span<Item> make_homes(Emitter& emitter, std::span<const Arrival> arrivals, bool more_may_come);
/// Stores the arrival's items in their homes and jumps to `target`.
void connect(Emitter& emitter, const Arrival& arrival, std::span<const Item> homes, ir::BlockId target);
/// Whether `home` must be widened to the kind of `item` to hold it.
bool is_wider(const Item& item, const Item& home);
Item load_from_home(Emitter& emitter, const Item& home);

/// Joins paths that each produce one value, or none.
class Merge {
public:
    explicit Merge(Emitter& emitter) : emitter_(emitter) {}

    /// Adds the current path, if it is live.
    void add(const Item& item = {});
    /// Adds the current path, and continues after the join. The emitter is then live if any path was.
    Item finish(const Item& item = {});

private:
    Emitter& emitter_;
    ArenaVector<Arrival> arrivals_;
};

/// Emits `if (condition) body();`.
template <class Body>
void when(Emitter& emitter, Value condition, float likelihood, Body body) {
    Merge merge(emitter);
    emitter.divert(condition, likelihood, [&] {
        body();
        merge.add();
    });
    merge.finish();
}

}  // namespace kiln::importer
