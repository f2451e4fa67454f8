#include <gtest/gtest.h>

#include <algorithm>

#include "gc/test_heap.hpp"
#include "support/memory_account.hpp"

namespace kiln::gc::testing {
namespace {

/// Every slice does only what it must, so these tests do not depend on the clock.
constexpr HeapOptions shortest_slices{.max_pause_nanoseconds = 1};

/// Slot 0 gets a list that takes many slices to mark. Returns its last node, which is pinned.
Node* make_long_list(TestHeap& h) {
    h.slots = {nullptr};
    Node* last = h.push(0);
    h.heap.pin(last);
    for (int i = 0; i < 30000; ++i) h.push(0);
    return last;
}

TEST(Slices, AnObjectCannotHideWhereMarkingHasBeen) {
    enum Place { field, slot, stack, handle, new_object };
    for (Place place : {field, slot, stack, handle, new_object}) {
        TestHeap h(shortest_slices);
        Node* last = make_long_list(h);
        h.store(&last->right, h.node(7));
        Handle watch = h.watch(last->right), strong = h.heap.handles().create(HandleKind::strong, nullptr);
        h.full();
        h.start_full();
        ASSERT_FALSE(h.pauses.back().finished_full);
        Node* hidden = std::exchange(last->right, nullptr);
        if (place == field) h.store(&h.slot(0)->right, hidden);
        if (place == slot) h.slots.push_back(hidden);
        if (place == stack) h.stack = {&hidden->value};
        if (place == handle) h.heap.handles().set(strong, hidden);
        if (place == new_object) h.push(0)->right = hidden;
        h.finish_full();
        ASSERT_NE(*watch, nullptr) << place;
        EXPECT_EQ(static_cast<Node*>(*watch)->value, 7U);
    }
}

TEST(Slices, ALongArrayIsMarkedInPieces) {
    TestHeap h(shortest_slices);
    h.slots = {h.allocate(h.references_type, 200000)};
    h.slots.push_back(h.node());
    Handle dead = h.watch(h.slots[1]);
    h.full();
    h.slots.pop_back();
    h.pauses.clear();
    h.start_full();
    h.finish_full();
    auto last = std::find_if(h.pauses.begin(), h.pauses.end(), [](const Pause& pause) { return pause.finished_full; });
    EXPECT_GT(last - h.pauses.begin(), 20);
    EXPECT_EQ(*dead, nullptr);
}

TEST(Slices, AnObjectCannotHideInAnyPartOfALongArray) {
    TestHeap h(shortest_slices);
    constexpr uint32_t length = 100000;
    h.slots = {h.allocate(h.references_type, length)};
    auto* nodes = reinterpret_cast<Node**>(static_cast<char*>(h.slots[0]) + 16);
    for (uint32_t i = 0; i < length; i += 100) h.store(nodes + i, h.node(i));
    h.full();
    const size_t bytes = h.heap.statistics().object_bytes;
    h.start_full();
    for (uint64_t seed = 1; !h.pauses.back().finished_full; h.heap.collect(CollectionKind::automatic)) {
        for (int i = 0; i < 500; ++i) {
            seed = hash_mix(seed, 1);
            Node **first = nodes + seed % (length / 100) * 100, **second = nodes + (seed >> 32) % (length / 100) * 100;
            Node* held = *first;
            h.store(first, *second);
            h.store(second, held);
        }
    }
    EXPECT_EQ(h.heap.statistics().object_bytes, bytes);
}

TEST(Slices, HandlesAreMarkedInPiecesAndHideNothing) {
    TestHeap h(shortest_slices);
    HandleTable& table = h.heap.handles();
    h.slots = {h.node()};
    std::vector<Handle> handles(100000);
    for (Handle& handle : handles) handle = table.create(HandleKind::strong, h.slots[0]);
    table.set(handles.back(), h.node(7));
    table.set(handles[70000], h.node(8));
    Handle moved = h.watch(*handles.back()), left = h.watch(*handles[70000]);
    h.full();
    h.pauses.clear();
    h.start_full();
    table.set(handles.front(), *handles.back());
    table.destroy(handles.back());
    h.finish_full();
    EXPECT_GT(std::ranges::find_if(h.pauses, &Pause::finished_full) - h.pauses.begin(), 10);
    EXPECT_NE(*moved, nullptr);
    EXPECT_NE(*left, nullptr);
}

TEST(Slices, NothingIsLostFromALongMarkStack) {
    for (uint64_t aim : {0, 1}) {
        // Each link refers to many leaves, which wait while the next link is followed.
        TestHeap h({.max_pause_nanoseconds = aim});
        const FakeType* link_type = h.instance_type(104, {8, 16, 24, 32, 40, 48, 56, 64, 72, 80, 88, 96});
        constexpr size_t chains = 32, links = 1500;
        h.slots.resize(chains);
        for (size_t i = 0; i < chains * links; ++i) {
            char* link = h.allocate(link_type);
            h.store(link + 96, std::exchange(h.slots[i % chains], link));
            h.stack = {link};
            for (size_t offset = 8; offset < 96; offset += 8) h.store(link + offset, h.node());
        }
        h.full();
        h.start_full();
        h.finish_full();
        EXPECT_EQ(h.heap.statistics().object_bytes, chains * links * (104 + 11 * sizeof(Node)));
    }
}

TEST(Slices, ARequestedCollectionForgetsWhatTheSlicesHaveMarked) {
    TestHeap h(shortest_slices);
    make_long_list(h);
    Handle watch = h.watch(h.slots[0]);
    h.full();
    h.start_full();
    h.slots.clear();
    h.full();
    EXPECT_EQ(*watch, nullptr);
    EXPECT_EQ(h.heap.statistics().object_bytes, 0U);
}

TEST(Slices, WhatAFinalizerNeedsIsMarkedInSlicesToo) {
    TestHeap h(shortest_slices);
    Handle last = h.watch(make_long_list(h));
    Node* owner = h.node(5, h.instance_type(sizeof(Node), {8, 16}, ObjectShape::Finalizer::normal));
    owner->left = h.slot(0);
    h.slots = {owner};
    h.full();
    h.slots.clear();
    h.start_full();
    EXPECT_FALSE(h.pauses.back().finished_full);
    h.finish_full();
    EXPECT_EQ(h.finalizer_wakeups, 1);
    EXPECT_NE(*last, nullptr);
    EXPECT_EQ(static_cast<Node*>(h.heap.finalization().take_ready())->value, 5U);
}

TEST(Slices, MarkingEndsBeforeMemoryRunsOut) {
    TestHeap h({.limit = 16 * mebibyte, .max_pause_nanoseconds = 1});
    h.slots.resize(64);
    for (size_t turn = 0; turn < 640; ++turn) {
        h.slots[turn % 64] = nullptr;
        for (int i = 0; i < 4096; ++i) ASSERT_NE(h.push(turn % 64), nullptr);
    }
    EXPECT_GT(h.heap.statistics().full.count, 5U);
    for (const Pause& pause : h.pauses) ASSERT_EQ(pause.cause, Pause::Cause::allocation);
}

TEST(Slices, StepsTakeThePlaceOfPausesInAllocation) {
    TestHeap h({.max_pause_nanoseconds = 0});
    h.slots.resize(16);
    for (size_t frame = 0; frame < 400; ++frame) {
        h.slots[frame % 16] = nullptr;
        for (int i = 0; i < 4096; ++i) h.push(frame % 16);
        h.heap.step(UINT64_MAX);
    }
    EXPECT_GT(h.heap.statistics().full.count, 0U);
    for (const Pause& pause : h.pauses) ASSERT_EQ(pause.cause, Pause::Cause::step);
    const size_t count = h.pauses.size();
    EXPECT_FALSE(h.heap.step(UINT64_MAX));
    EXPECT_EQ(h.pauses.size(), count) << "there was nothing to do";
}

TEST(Helpers, MarkExactlyWhatOneThreadWould) {
    TestHeap h({.max_pause_nanoseconds = 0});
    constexpr uint32_t count = 600000;
    h.slots = {h.allocate(h.references_type, count)};
    auto* nodes = reinterpret_cast<Node**>(static_cast<char*>(h.slots[0]) + 16);
    for (uint32_t i = 0; i < count; ++i) {
        Node* node = h.node(i);
        node->left = i == 0 ? nullptr : nodes[hash_mix(0, i) % i];
        h.store(nodes + i, node);
    }
    for (int round = 0; round < 3; ++round) {
        h.full();
        EXPECT_EQ(h.heap.statistics().object_bytes, size_of(h.slots[0]) + count * sizeof(Node));
    }
}

TEST(Keepers, LiveAsLongAsAnObjectOfTheirType) {
    TestHeap h(shortest_slices);
    const FakeType* type = h.collectible_type();
    h.keeper = h.heap.handles().create(HandleKind::keeper, h.node(9));
    make_long_list(h);
    h.young();
    ASSERT_NE(*h.keeper, nullptr);
    h.start_full();
    h.slots.push_back(h.node(0, type));
    h.finish_full();
    h.full();
    ASSERT_NE(*h.keeper, nullptr);
    EXPECT_EQ(static_cast<Node*>(*h.keeper)->value, 9U);

    h.stack = {h.slot(1) + 1};
    h.slots.clear();
    h.full();
    EXPECT_NE(*h.keeper, nullptr) << "the memory of a neighbour is kept, and so must its type be";
    h.stack.clear();
    h.full();
    EXPECT_EQ(*h.keeper, nullptr);
}

TEST(RootPaths, LeadThroughFieldsHandlesAndTypes) {
    TestHeap h;
    const FakeType* type = h.collectible_type();
    Node* root = h.node();
    root->right = h.node();
    h.heap.handles().create_dependent(root->right, h.node(0, type));
    h.keeper = h.heap.handles().create(HandleKind::keeper, h.node());
    h.stack = {*h.keeper};
    Handle strong = h.heap.handles().create(HandleKind::strong, root);

    std::optional<RootPath> path = h.heap.find_path(h.keeper);
    ASSERT_TRUE(path);
    EXPECT_EQ(path->root, RootPath::Root::handle);
    EXPECT_EQ(path->slot, strong);
    std::vector<size_t> offsets;
    for (RootPath::Link link : path->links) offsets.push_back(link.offset);
    EXPECT_EQ(offsets, (std::vector<size_t>{16, RootPath::Link::through_handle, RootPath::Link::through_type, 0}));
    EXPECT_EQ(path->links[2].type, type);

    h.heap.handles().destroy(strong);
    EXPECT_EQ(h.heap.find_path(h.keeper).value().root, RootPath::Root::stack);
    h.stack.clear();
    EXPECT_FALSE(h.heap.find_path(h.keeper));
}

TEST(Accounts, TheHeapTakesOnlyWhatOthersLeave) {
    MemoryAccount account(16 * mebibyte);
    {
        TestHeap h({.account = &account});
        MemoryCharge others(&account, MemoryKind::native, 10 * mebibyte);
        for (int i = 0; i < 100000; ++i) h.watch(nullptr);
        EXPECT_GE(account.used(MemoryKind::handles), 100000 * sizeof(void*));
        while (char* array = h.allocate(h.bytes_type, 1000)) h.slots.push_back(array);
        EXPECT_GT(h.slots.size(), 4500U);
        EXPECT_LE(account.total(), 16 * mebibyte);
        h.slots.clear();
        h.full();
        h.heap.release_spare_memory();
        EXPECT_LT(account.used(MemoryKind::heap), 64U << 10);
    }
    EXPECT_EQ(account.total(), 0U);
}

}  // namespace
}  // namespace kiln::gc::testing
