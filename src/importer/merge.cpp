#include "importer/merge.hpp"

namespace kiln::importer {

namespace {

/// Weakens the facts in `home` so that they also hold for `item`.
void generalize(Emitter& e, Item& home, bool& only_null, const Item& item) {
    if (item.kind != home.kind) {
        if (item.is_float() != home.is_float() || item.kind == Kind::structure || home.kind == Kind::structure) {
            e.invalid("paths meet with different types on the stack");
        }
        if (item.kind > home.kind) home.kind = item.kind;  // the wider, or the one that is an address
        home.type = nullptr;
    }
    bool is_null = item.kind == Kind::object && item.deferred == Deferred::no && e.constant_of(item.value) == 0;
    if (only_null && !is_null) {
        home.type = item.type;
        home.exact = item.exact;
    } else if (!is_null && home.kind != Kind::structure) {
        home.exact = home.exact && item.exact && home.type == item.type;
        if (home.type != item.type) home.type = nullptr;
    }
    only_null = only_null && is_null;
    home.non_null = home.non_null && item.non_null;
}

void check_depth(const Emitter& e, const Arrival& arrival, std::span<const Item> homes) {
    if (arrival.items.size() != homes.size()) e.invalid("paths meet with different depths of stack");
}

Access access_for(Kind kind) { return kind == Kind::object ? Access::ref : ir::access_of(ir_type_of(kind)); }

}  // namespace

Arrival leave_open(Emitter& e, std::span<const Item> items) {
    e.check_size();
    Arrival arrival{e.block, e.site, e.weight, e.arena().copy(items)};
    e.suspend();
    return arrival;
}

std::span<Item> make_homes(Emitter& e, std::span<const Arrival> arrivals, bool more_may_come) {
    std::span<Item> homes = e.arena().array<Item>(arrivals[0].items.size());
    for (const Arrival& arrival : arrivals) check_depth(e, arrival, homes);
    for (size_t i = 0; i < homes.size(); ++i) {
        const Item& first = arrivals[0].items[i];
        Item& home = homes[i];
        home = {.kind = first.kind, .type = first.type, .exact = first.exact, .non_null = true};
        bool only_null = first.kind == Kind::object;
        for (const Arrival& arrival : arrivals) {
            Item item = arrival.items[i];
            if (item.deferred == Deferred::box && item.type->is_nullable()) item.type = item.type->arguments()[0];
            generalize(e, home, only_null, item);
        }
        if (home.kind == Kind::structure) {
            home.value = e.temporary(home.type);
            home.borrowed = more_may_come;
            continue;
        }
        if (more_may_come) {
            home = {home.kind};
            auto learnt = e.widenings.kinds.find({e.scope->method, e.scope->il_offset, i});
            if (learnt != e.widenings.kinds.end() && is_wider({learnt->second}, home)) home.kind = learnt->second;
        }
        home.value = e.function.add_slot(ir::layout_of(access_for(home.kind)));
    }
    return homes;
}

void connect(Emitter& e, const Arrival& arrival, std::span<const Item> homes, ir::BlockId target) {
    check_depth(e, arrival, homes);
    e.check_size();
    ir::SiteId site = std::exchange(e.site, arrival.site);
    e.resume(arrival.block, arrival.weight);
    for (size_t i = 0; i < homes.size(); ++i) {
        if (homes[i].kind == Kind::structure) {
            e.write(homes[i].type, {homes[i].value}, arrival.items[i]);
        } else {
            e.store(access_for(homes[i].kind), homes[i].value, 0, e.coerce(arrival.items[i], homes[i].kind));
        }
    }
    if (e.live()) e.jump(target);
    e.suspend();
    e.site = site;
}

bool is_wider(const Item& item, const Item& home) {
    return item.kind > home.kind && item.kind != Kind::structure && item.is_float() == home.is_float();
}

Item load_from_home(Emitter& e, const Item& home) {
    Item item = home;
    if (home.kind != Kind::structure) item.value = e.load(access_for(home.kind), home.value);
    return item;
}

void Merge::add(const Item& item) {
    if (!emitter_.live()) return;
    arrivals_.push_back(emitter_.arena(), leave_open(emitter_, {&item, item.kind == Kind::none ? 0U : 1U}));
}

Item Merge::finish(const Item& item) {
    add(item);
    if (arrivals_.empty()) return item;
    if (arrivals_.size() == 1) {
        emitter_.resume(arrivals_[0].block, arrivals_[0].weight);
        return arrivals_[0].items.empty() ? Item{} : arrivals_[0].items[0];
    }
    std::span<Item> homes = make_homes(emitter_, arrivals_.span(), false);
    ir::BlockId joined = emitter_.function.add_block();
    float weight = 0;
    for (const Arrival& arrival : arrivals_) {
        connect(emitter_, arrival, homes, joined);
        weight += arrival.weight;
    }
    emitter_.resume(joined, weight);
    return homes.empty() ? Item{} : load_from_home(emitter_, homes[0]);
}

}  // namespace kiln::importer
