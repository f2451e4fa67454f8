#pragma once

#include "importer/emitter.hpp"

// Where paths meet, what they bring goes through slots.

namespace kiln::importer {

/// A path that has been left open, with what was on its stack.
struct Arrival {
    ir::BlockId block;
    ir::SiteId site;
    float weight;
    std::span<Item> items;
};

/// Suspends the emitter.
Arrival leave_open(Emitter& emitter, std::span<const Item> items);
/// A slot for each item that the arrivals bring, described by what holds for all of them. If `more_may_come`, by less.
std::span<Item> make_homes(Emitter& emitter, std::span<const Arrival> arrivals, bool more_may_come);
/// Stores the arrival's items in their homes and jumps to `target`.
void connect(Emitter& emitter, const Arrival& arrival, std::span<const Item> homes, ir::BlockId target);
/// Whether `home` would have to be of the kind of `item` to hold both.
bool is_wider(const Item& item, const Item& home);
Item load_from_home(Emitter& emitter, const Item& home);

/// Brings paths together again, with one value or none.
class Merge {
public:
    explicit Merge(Emitter& emitter) : emitter_(emitter) {}

    /// Takes the current path, if it is live.
    void add(const Item& item = {});
    /// Takes the current path too. The emitter is live afterwards if any path was.
    Item finish(const Item& item = {});

private:
    Emitter& emitter_;
    ArenaVector<Arrival> arrivals_;
};

/// Runs `body` where `condition` holds, and then goes on in both cases.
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
