#include <gtest/gtest.h>

#include <algorithm>
#include <set>

#include "gc/test_heap.hpp"

namespace kiln::gc::testing {
namespace {

TEST(Moving, SparseSurvivorsLandNextToWhatRefersToThem) {
    TestHeap h;
    h.slots = {nullptr};
    for (uint64_t i = 0; i < 500; ++i) {
        for (int garbage = 0; garbage < 20; ++garbage) h.node();
        h.push(0, i);
    }
    h.young();
    uint64_t count = 0;
    for (Node* node = h.slot(0); node != nullptr; node = node->left) {
        EXPECT_EQ(node, h.slot(0) + count);
        EXPECT_EQ(node->value, 500 - ++count);
    }
    EXPECT_EQ(count, 500U);
}

TEST(Moving, DenseSurvivorsStayWhereTheyAre) {
    TestHeap h;
    h.slots = {nullptr};
    while (h.pauses.size() < 3) h.push(0);
    EXPECT_GT(h.pauses.back().promoted_bytes, 0U);
    EXPECT_EQ(h.pauses.back().moved_bytes, 0U);
}

TEST(Moving, WhileNearlyAllSurviveSomeNurseriesArePromotedWhole) {
    TestHeap h({.max_pause_nanoseconds = 0});  // or slices would fill every pause of a slow build
    h.slots = {nullptr};
    uint64_t count = 0, kept_dead = 0;
    while (h.pauses.size() < 24) {
        Handle dead = h.watch(h.node());
        for (const size_t before = h.pauses.size(); h.pauses.size() == before; ++count) {
            h.push(0, count);
            if (count % 64 == 0) h.allocate(h.bytes_type, static_cast<uint32_t>(count % 200));
        }
        kept_dead += *dead != nullptr ? 1 : 0;
    }
    EXPECT_GT(kept_dead, 0U);
    EXPECT_LT(kept_dead, 18U);
    h.full();
    EXPECT_EQ(h.heap.statistics().object_bytes, count * sizeof(Node));
    for (Node* node = h.slot(0); node != nullptr; node = node->left) ASSERT_EQ(node->value, --count);
    EXPECT_EQ(count, 0U);
}

TEST(Moving, OnlyWhatNothingPinsMoves) {
    TestHeap h({.stress_interval = 1000});
    std::vector<Node*> born;
    for (uint64_t i = 0; i < 10; ++i) h.slots.push_back(born.emplace_back(h.node(i)));
    h.stack = {&born[0]->right, born[2] + 1};
    Handle pinned = h.heap.handles().create(HandleKind::pinned, born[5]);
    h.heap.pin(born[7]);
    Handle strong = h.heap.handles().create(HandleKind::strong, born[8]), weak = h.watch(born[8]);
    h.heap.identity_hash(born[8]);
    h.side_table = {born[8]};
    for (int round = 0; round < 3; ++round) {
        const std::vector<void*> before = h.slots;
        round == 0 ? h.young() : h.full();
        for (size_t i = 0; i < born.size(); ++i) {
            const bool stays = i == 0 || i == 2 || i == 3 || i == 5 || i == 7;
            EXPECT_EQ(h.slots[i] == before[i], stays) << i;
            EXPECT_EQ(h.slot(i)->value, i);
        }
        for (void* follower : {*strong, *weak, h.side_table[0]}) EXPECT_EQ(follower, h.slots[8]);
    }
    EXPECT_EQ(*pinned, born[5]);
}

TEST(Moving, APinForLifeDoesNotKeepItsObjectOrOutliveIt) {
    TestHeap h;
    Node* first = h.node();
    h.heap.pin(first);
    Handle watch = h.watch(first);
    h.young();
    EXPECT_EQ(*watch, nullptr);
    h.slots = {h.node()};
    ASSERT_EQ(h.slots[0], first);
    h.young();
    EXPECT_NE(h.slots[0], first);
}

TEST(Moving, ASuppressedFinalizerStaysSuppressed) {
    TestHeap h({.stress_interval = 1000});
    const FakeType* type = h.instance_type(sizeof(Node), {}, ObjectShape::Finalizer::normal);
    h.slots = {h.node(1, type), h.node(2, type)};
    h.heap.finalization().suppress(h.slots[0]);
    h.full();
    h.slots.clear();
    h.full();
    h.full();
    auto* ready = static_cast<Node*>(h.heap.finalization().take_ready());
    ASSERT_NE(ready, nullptr);
    EXPECT_EQ(ready->value, 2U);
    EXPECT_EQ(h.heap.finalization().take_ready(), nullptr);
}

TEST(Moving, FragmentedOldBlocksAreEmptiedOverSeveralPauses) {
    TestHeap h({.max_pause_nanoseconds = 1});
    h.slots = {nullptr};
    for (uint64_t i = 0; i < 8 * mebibyte / sizeof(Node); ++i) h.push(0, i);
    h.full();
    for (Node* node = h.slot(0); node != nullptr; node = node->left) {
        for (int i = 0; i < 15 && node->left != nullptr; ++i) h.store(&node->left, node->left->left);
    }
    h.full();
    ASSERT_GT(h.pauses.back().used_bytes, 7 * mebibyte);
    h.pauses.clear();
    h.start_full();
    h.finish_full();
    EXPECT_LT(h.pauses.back().used_bytes, mebibyte);
    for (const Pause& pause : h.pauses) EXPECT_LT(pause.moved_bytes, 64U << 10);
    uint64_t expected = 8 * mebibyte / sizeof(Node) - 1;
    for (Node* node = h.slot(0); node != nullptr; node = node->left, expected -= 16) ASSERT_EQ(node->value, expected);
    EXPECT_EQ(expected, UINT64_MAX);
}

TEST(IdentityHashes, FollowTheirObjects) {
    TestHeap h({.stress_interval = 50});
    std::vector<int32_t> hashes;
    for (uint32_t i = 0; i < 1000; ++i) {
        h.slots.push_back(h.allocate(h.bytes_type, i % 100 == 0 ? 700 * i : i % 20));
        hashes.push_back(h.heap.identity_hash(h.slots.back()));
    }
    h.full();
    for (size_t i = 0; i < hashes.size(); ++i) EXPECT_EQ(h.heap.identity_hash(h.slots[i]), hashes[i]);
    EXPECT_GT(*std::min_element(hashes.begin(), hashes.end()), 0);
}

TEST(IdentityHashes, DifferBetweenObjectsThatTakeTurnsAtOneAddress) {
    TestHeap h;
    std::set<int32_t> hashes, low_bytes;
    for (int i = 0; i < 3000; ++i) {
        low_bytes.insert(*hashes.insert(h.heap.identity_hash(h.node())).first & 0xFF);
        h.young();
    }
    EXPECT_GT(hashes.size(), 2990U);
    EXPECT_GT(low_bytes.size(), 245U);
}

TEST(Placement, RowsOfOneSizeSpreadOverTheCacheSets) {
    for (uint32_t size : {4096U, 5624U, 8184U, 8192U, 16384U, 32768U, 65560U}) {
        TestHeap h;
        std::set<uintptr_t> sets;
        for (int i = 0; i < 400; ++i) {
            h.slots.push_back(h.allocate(h.bytes_type, size - 17));
            sets.insert(reinterpret_cast<uintptr_t>(h.slots.back()) / 64 % 64);
        }
        EXPECT_GE(sets.size(), 16U) << size;
    }
}

/// Allocates arrays of one size until there is no room, and returns the bytes of all that are alive.
size_t fill(TestHeap& h, uint32_t length) {
    while (char* array = h.allocate(h.bytes_type, length)) h.slots.push_back(array);
    size_t total = 0;
    for (void* array : h.slots) total += size_of(array);
    return total;
}

constexpr size_t limit = 16 * mebibyte;
constexpr uint32_t lengths[] = {100, 240, 1000, 3000, 11000, 16384, 22000, 32768, 50000, 140000, 400000, 524288};

TEST(Placement, ArraysOfAnyOneSizeFillNineTenthsOfTheLimit) {
    for (uint32_t length : lengths) {
        TestHeap h({.limit = limit});
        EXPECT_GE(fill(h, length), limit / 10 * 9) << length;
    }
}

TEST(Placement, TheyDoSoAfterAPhaseThatLeftSparseSurvivors) {
    for (auto [survivor_length, one_in] : {std::pair{1000U, 24U}, {200U, 2U}, {20000U, 3U}}) {
        for (uint32_t length : lengths) {
            TestHeap h({.limit = limit});
            fill(h, survivor_length);
            size_t count = 0;
            std::erase_if(h.slots, [&, step = one_in](void*) { return count++ % step != 0; });
            EXPECT_GE(fill(h, length), limit / 10 * 9) << length << " after " << survivor_length;
            EXPECT_LE(h.pauses.back().used_bytes, limit + limit / 16) << "moving may overshoot";
        }
    }
}

}  // namespace
}  // namespace kiln::gc::testing
