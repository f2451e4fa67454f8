// Weak handles, dependent handles and finalizers, when there are too many for one pause.

#include <gtest/gtest.h>

#include <algorithm>

#include "gc/test_heap.hpp"

namespace kiln::gc::testing {
namespace {

using Finalizer = ObjectShape::Finalizer;

constexpr size_t many = 60000;

/// Its slices do only what they must. Its objects are old by the time of `drop`.
class WeakSlices : public ::testing::Test {
protected:
    Node* held(uint64_t value = 0, const FakeType* type = nullptr) {
        return static_cast<Node*>(h.slots.emplace_back(h.node(value, type)));
    }

    std::vector<Handle> handles_to(void* object, HandleKind kind, size_t count = many) {
        std::vector<Handle> handles(count);
        for (Handle& handle : handles) handle = table.create(kind, object, HandleOwner::script);
        return handles;
    }

    /// Lets go of all but the first `kept` objects, and starts a marking.
    void drop(size_t kept) {
        h.full();
        h.slots.resize(kept);
        h.pauses.clear();
        h.start_full();
    }

    void slice() { h.heap.collect(CollectionKind::automatic); }

    /// The last handle of each kind is cleared last.
    void run_until_clearing() {
        while (!table.is_clearing()) {
            ASSERT_FALSE(h.pauses.back().finished_full);
            slice();
        }
    }

    size_t marking_pauses() const { return std::ranges::find_if(h.pauses, &Pause::finished_full) - h.pauses.begin(); }

    std::vector<uint64_t> finalized() {
        std::vector<uint64_t> values;
        while (void* object = h.heap.finalization().take_ready()) values.push_back(static_cast<Node*>(object)->value);
        return values;
    }

    TestHeap h{{.max_pause_nanoseconds = 1}};
    HandleTable& table = h.heap.handles();
    const FakeType* normal = h.instance_type(sizeof(Node), {8, 16}, Finalizer::normal);
    const FakeType* critical = h.instance_type(sizeof(Node), {8, 16}, Finalizer::critical);
};

TEST_F(WeakSlices, AllHandlesToAnObjectSeemToBeClearedAtOnce) {
    const std::vector<Handle> alive = handles_to(held(), HandleKind::weak, 100);
    const std::vector<Handle> dead = handles_to(held(), HandleKind::weak);
    drop(1);
    run_until_clearing();
    ASSERT_NE(*dead.back(), nullptr) << "this pause should not have come so far";
    EXPECT_EQ(table.get(dead.front()), nullptr);
    EXPECT_EQ(table.get(dead.back()), nullptr);
    EXPECT_EQ(table.compare_exchange(dead[many - 500], h.slots[0], nullptr), nullptr);
    h.finish_full();
    EXPECT_GT(marking_pauses(), 8U);
    EXPECT_EQ(std::ranges::count_if(dead, [](Handle handle) { return *handle != nullptr; }), 1);
    for (Handle handle : alive) EXPECT_EQ(*handle, h.slots[0]);
}

TEST_F(WeakSlices, WhatIsStoredMeanwhileIsNotCleared) {
    const std::vector<Handle> weak = handles_to(held(), HandleKind::weak);
    Handle cache = h.watch(held(7));
    drop(0);
    run_until_clearing();
    table.set(weak.back(), held(8));
    table.set(weak.front(), table.get(cache));
    EXPECT_EQ(table.get(weak.back()), h.slots[0]);
    h.finish_full();
    EXPECT_EQ(*weak.back(), h.slots[0]);
    EXPECT_EQ(h.heap.statistics().object_bytes, 2 * sizeof(Node)) << "no handle may be left with a freed object";
    EXPECT_EQ(static_cast<Node*>(*weak.front())->value, 7U);
}

TEST_F(WeakSlices, ALongHandleGivesOnlyWhatAFinalizerKeeps) {
    for (bool is_dependent : {false, true}) {
        auto watch = [&](void* object) {
            return is_dependent ? table.create_dependent(object, nullptr)
                                : handles_to(object, HandleKind::weak_long, 1)[0];
        };
        handles_to(nullptr, HandleKind::weak);
        Handle gone = watch(held()), kept = watch(held(5));
        Node* owner = held(0, normal);
        owner->left = static_cast<Node*>(*kept);
        drop(0);
        run_until_clearing();
        EXPECT_EQ(table.get_for_script(gone), nullptr);
        ASSERT_NE(table.get_for_script(kept), nullptr);
        EXPECT_EQ(static_cast<Node*>(*kept)->value, 5U);
        EXPECT_EQ(finalized().size(), 1U);
        h.finish_full();
    }
}

TEST_F(WeakSlices, AStackWordKeepsALongHandleOnlyIfItCanHaveComeFromOne) {
    for (bool is_stale : {true, false}) {
        handles_to(nullptr, HandleKind::weak);
        Handle cache = h.watch(held(7));
        h.stack.clear();
        drop(0);
        run_until_clearing();
        h.stack = {is_stale ? *cache : table.get(cache)};
        h.finish_full();
        EXPECT_EQ(*cache == nullptr, is_stale);
        EXPECT_EQ(h.heap.statistics().object_bytes, sizeof(Node));
    }
}

TEST_F(WeakSlices, TheDeadAreFinalizedTogetherAndTheCriticalLast) {
    for (bool is_interrupted : {false, true}) {
        // Each refers to the next, so none may be marked before all are found.
        for (size_t i = 0; i < many; ++i) {
            Node* node = held(i % 2, i % 2 == 0 ? normal : critical);
            if (i != 0) h.store(&h.slot(i - 1)->left, node);
        }
        drop(0);
        run_until_clearing();
        slice();
        EXPECT_EQ(h.heap.finalization().ready_count(), 0U);
        EXPECT_EQ(h.heap.finalization().pending().size(), many);
        const int wakeups = h.finalizer_wakeups;
        is_interrupted ? h.full() : h.finish_full();
        EXPECT_EQ(h.finalizer_wakeups, wakeups + 1);
        const std::vector<uint64_t> order = finalized();
        EXPECT_EQ(order.size(), many);
        EXPECT_TRUE(std::ranges::is_sorted(order));
    }
}

TEST_F(WeakSlices, FinalizableObjectsKeepTheirOrderAsTheyComeAndGo) {
    for (size_t i = 0; i < many; ++i) held(i, normal);
    for (size_t i = 0; i < many / 2; ++i) std::swap(h.slots[i], h.slots[2 * i]);
    drop(many / 2);
    for (uint64_t value = many; !h.pauses.back().finished_full; slice()) {
        held(value++, normal);
        h.node(1, normal);
    }
    EXPECT_GT(marking_pauses(), 20U);
    for (uint64_t value : finalized()) ASSERT_EQ(value % 2, 1U);
    EXPECT_TRUE(h.heap.finalization().pending() == h.slots);
}

TEST_F(WeakSlices, ARequestedCollectionCompletesTheClearing) {
    const std::vector<Handle> weak = handles_to(held(), HandleKind::weak);
    Handle cache = h.watch(h.slots[0]);
    drop(0);
    run_until_clearing();
    h.slots = {table.get(cache)};
    h.full();
    EXPECT_FALSE(table.is_clearing());
    for (Handle handle : weak) ASSERT_EQ(*handle, nullptr);
}

TEST_F(WeakSlices, ChainsOfDependentHandlesAreFollowedInAnyOrder) {
    constexpr size_t length = 300;
    for (size_t i = 0; i < 2 * length; ++i) held(i);
    std::vector<Handle> links(many);
    for (Handle& link : links) link = table.create_dependent(nullptr, nullptr);
    auto link_of = [&](size_t i) { return links[i * 7919 % many]; };
    for (size_t i = 0; i + 1 < 2 * length; ++i) {
        if (i + 1 == length) continue;  // the second half is dead
        table.set(link_of(i), h.slots[i]);
        table.set(link_of(i) + 1, h.slots[i + 1]);
    }
    drop(1);
    h.finish_full();
    EXPECT_GT(marking_pauses(), 20U);
    EXPECT_EQ(h.heap.statistics().object_bytes, length * sizeof(Node));
    for (size_t i = 0; i < 2 * length; ++i) ASSERT_EQ(link_of(i)[1] != nullptr, i + 1 < length) << i;
}

TEST_F(WeakSlices, AnObjectCannotHideInADependentHandleThatWasPassed) {
    Node* key = held();
    std::vector<Handle> links(many);
    for (Handle& link : links) link = table.create_dependent(key, nullptr);
    Handle hidden = h.watch(held(7)), later_key = h.watch(held()), later_hidden = h.watch(held(8));
    drop(1);
    slice();
    ASSERT_FALSE(table.is_clearing());
    table.set(links[0] + 1, *hidden);
    table.set(links[100], *later_key);
    table.set(links[100] + 1, *later_hidden);
    slice();
    ASSERT_FALSE(table.is_clearing());
    h.slots.push_back(*later_key);
    h.finish_full();
    EXPECT_NE(*hidden, nullptr);
    EXPECT_NE(*later_hidden, nullptr);
}

TEST_F(WeakSlices, EvacuationFollowsHandlesAndFinalizableObjects) {
    constexpr size_t count = 200000, every = 16;
    for (size_t i = 0; i < count; ++i) held(i, i % every == 0 ? normal : nullptr);
    h.full();
    for (size_t i = 0; i < count / every; ++i) h.slots[i] = h.slots[i * every];
    h.slots.resize(count / every);
    std::vector<Handle> handles;
    for (size_t i = 0; i < h.slots.size(); ++i) {
        handles.push_back(i % 4 == 3 ? table.create_dependent(h.slots[0], h.slots[i]) + 1
                                     : table.create(static_cast<HandleKind>(i % 4), h.slots[i]));
    }
    h.full();  // the next marking finds the blocks sparse
    h.pauses.clear();
    h.start_full();
    for (size_t turn = 0; h.heap.step(0); slice(), ++turn) {
        const size_t i = turn * 4099 % h.slots.size();
        table.destroy(i % 4 == 3 ? handles[i] - 1 : handles[i]);
        handles[i] = i % 4 == 3 ? table.create_dependent(h.slots[0], h.slots[i]) + 1 : h.watch(h.slots[i]);
    }
    EXPECT_GT(h.moved_bytes(), h.slots.size() * sizeof(Node) / 2);
    for (size_t i = 0; i < h.slots.size(); ++i) ASSERT_EQ(*handles[i], h.slots[i]);
    EXPECT_TRUE(h.heap.finalization().pending() == h.slots);
}

}  // namespace
}  // namespace kiln::gc::testing
