#include <gtest/gtest.h>

#include <algorithm>
#include <memory>
#include <utility>

#include "gc/test_heap.hpp"
#include "os/emulation.hpp"
#include "support/error.hpp"

namespace kiln::gc::testing {
namespace {

using Finalizer = ObjectShape::Finalizer;

TEST(Heap, YoungCollectionsFreeOnlyYoungGarbage) {
    TestHeap h;
    Node* root = h.node();
    root->left = h.node(7);
    h.slots = {root};
    Handle child = h.watch(root->left), garbage = h.watch(h.node());
    EXPECT_FALSE(h.heap.is_old(root));
    h.young();
    EXPECT_TRUE(h.heap.is_old(h.slots[0]));
    EXPECT_EQ(*child, h.slot(0)->left);
    EXPECT_EQ(*garbage, nullptr);

    h.slots.clear();
    h.young();
    EXPECT_NE(*child, nullptr);
    h.full();
    EXPECT_EQ(*child, nullptr);
    EXPECT_EQ(h.heap.statistics().object_bytes, 0U);
}

TEST(Heap, ACollectionIsCompletedIfTheEmbedderFails) {
    TestHeap h({.limit = 4 * mebibyte});
    for (uint64_t value = 0; value < 3000; ++value) {
        Node* node = h.node(value);
        if (value % 10 == 0) h.slots.push_back(node);
    }
    h.runs_out_of_memory = true;
    EXPECT_THROW(h.full(), std::bad_alloc);
    h.runs_out_of_memory = false;

    for (size_t allocated = 0; allocated < 8 * mebibyte; allocated += sizeof(Node)) ASSERT_NE(h.node(1), nullptr);
    for (size_t index = 0; index < h.slots.size(); ++index) EXPECT_EQ(h.slot(index)->value, 10 * index);
}

TEST(Heap, ReusedMemoryIsZeroed) {
    TestHeap h;
    for (int round = 0; round < 3; ++round) {
        for (uint32_t length : {0U, 7U, 300U, 5000U, 32751U, 32752U, 100000U}) {
            char* array = h.allocate(h.bytes_type, length);
            EXPECT_EQ(length_of(array), length);
            EXPECT_EQ(std::count(array + 12, array + 16 + length, 0), length + 4);
            std::memset(array + 16, 0xFF, length);
        }
        h.young();
    }
}

TEST(Heap, BarrierKeepsYoungObjectsAliveFromEveryKindOfSlot) {
    TestHeap h({.stress_interval = 1000});
    const FakeType* structs = h.array_type(24, {8});
    const FakeType* wide_structs = h.array_type(1024, {0, 1016});
    struct {
        const FakeType* type;
        uint32_t length;
        size_t offset;
    } cases[] = {{h.node_type, 0, 16},
                 {h.instance_type(4000, {8, 504, 512, 3992}), 0, 3992},
                 {h.instance_type(70000, {69992}), 0, 69992},
                 {h.references_type, 100, 16 + 8 * 99},
                 {h.references_type, 100000, 16 + 8 * 77777},
                 {structs, 100, 16 + 24 * 42 + 8},
                 {structs, 10000, 16 + 24 * 9999 + 8},
                 {wide_structs, 100, 16 + 1024 * 50 + 1016}};
    for (auto [type, length, offset] : cases) {
        char* holder = h.allocate(type, length);
        h.stack = {holder};
        h.young();
        Node* target = h.node(offset);
        h.store(holder + offset, target);
        Handle watch = h.watch(target);
        h.young();
        EXPECT_TRUE(*watch != nullptr && *watch == load_unaligned<void*>(holder + offset)) << offset;
        h.full();
        EXPECT_TRUE(*watch != nullptr && *watch == load_unaligned<void*>(holder + offset)) << offset;
    }
}

TEST(Heap, BulkBarrierCoversItsRangeAndStoresOutsideAreHarmless) {
    TestHeap h({.stress_interval = 100000});
    char* array = h.allocate(h.references_type, 1000);
    h.stack = {array};
    h.young();
    std::vector<Node*> nodes(900);
    for (Node*& node : nodes) node = h.node(5);
    std::memcpy(array + 56, nodes.data(), 900 * 8);
    h.heap.cards().record_stores(array + 56, 900 * 8);
    h.heap.cards().record_stores(nodes.data(), 900 * 8);
    h.young();
    std::memcpy(nodes.data(), array + 56, 900 * 8);
    EXPECT_TRUE(std::all_of(nodes.begin(), nodes.end(), [](Node* node) { return node->value == 5; }));
}

TEST(Heap, StressModeReportsAMissingBarrier) {
    TestHeap h({.stress_interval = 1});
    Node* holder = h.node();
    h.stack = {holder};
    holder->left = h.node();
    EXPECT_THROW(h.node(), InternalError);
}

TEST(ConservativeRoots, AnyPointerIntoAnObjectOrPastAnArrayKeepsIt) {
    for (bool old : {false, true}) {
        for (uint32_t length : {0U, 8U, 2000U, 32744U, 65520U}) {
            for (size_t offset : {size_t{0}, size_t{9}, size_t{16} + length / 2, size_t{16} + length}) {
                TestHeap h;
                char* before = h.allocate(h.bytes_type, 8);
                char* array = h.allocate(h.bytes_type, length);
                char* after = h.allocate(h.bytes_type, 8);
                h.stack = {before, array, after};
                if (old) h.young();
                h.stack = {array + offset};
                Handle watches[] = {h.watch(before), h.watch(array), h.watch(after)};
                h.full();
                EXPECT_EQ(*watches[0], nullptr);
                EXPECT_EQ(*watches[1], array);
                EXPECT_EQ(*watches[2], nullptr);
            }
        }
    }
}

TEST(ConservativeRoots, PointerPastAnInstanceKeepsItsMemoryButNotItsWeakReferences) {
    TestHeap h({.stress_interval = 1000});
    Node* first = h.node(1);
    first->left = h.node(2);
    ASSERT_EQ(first->left, first + 1);
    h.stack = {first + 1};
    Handle watch = h.watch(first);
    h.full();
    EXPECT_EQ(*watch, nullptr);
    EXPECT_EQ(first->value, 1U);
}

TEST(ConservativeRoots, PointersToFreedMemoryReviveNothing) {
    TestHeap h;
    h.slots = {h.node()};
    h.heap.pin(h.slots[0]);
    Node* dead = h.node();
    char* large = h.allocate(h.references_type, 10000);
    h.young();
    h.stack = {&dead->right, large + 40000, dead + 100, reinterpret_cast<void*>(1)};
    h.full();
    EXPECT_EQ(h.heap.statistics().object_bytes, sizeof(Node));
}

TEST(ConservativeRoots, FindObjectsOfAThreadThatHasGone) {
    TestHeap h;
    AllocationBuffer buffer;
    auto* object = static_cast<char*>(Mutator(h.heap, buffer).allocate(h.node_type));
    h.stack = {object + 8};
    Handle watch = h.watch(object);
    h.young();
    EXPECT_EQ(*watch, object);
}

TEST(Handles, StrongOnesAndRootSlotsKeepWhatIsStoredLater) {
    TestHeap h;
    void* statics[2] = {};
    h.heap.add_roots(statics, 1);
    h.heap.add_roots(statics + 1, 1);
    HandleTable& table = h.heap.handles();
    std::vector<Handle> handles(1000);
    for (Handle& handle : handles) handle = table.create(HandleKind::strong, nullptr);
    h.young();
    table.set(handles[3], h.node());
    EXPECT_EQ(table.compare_exchange(handles[900], h.node(), nullptr), nullptr);
    EXPECT_EQ(table.compare_exchange(handles[900], h.node(), nullptr), *handles[900]);
    statics[1] = h.node();
    h.young();
    EXPECT_EQ(h.heap.statistics().object_bytes, 3 * sizeof(Node));
    table.destroy(handles[3]);
    h.full();
    EXPECT_EQ(h.heap.statistics().object_bytes, 2 * sizeof(Node));
}

TEST(Handles, DependentChainsLiveAndDieWithTheirFirstKey) {
    TestHeap h;
    std::vector<Node*> nodes(500);
    for (Node*& node : nodes) node = h.node();
    nodes.back()->left = nodes.front();  // a value that refers to its key does not keep it
    std::vector<Handle> links;
    for (size_t i = nodes.size() - 1; i-- > 0;)
        links.push_back(h.heap.handles().create_dependent(nodes[i], nodes[i + 1]));
    h.slots = {nodes.front()};
    h.young();
    h.full();
    EXPECT_EQ(static_cast<Node*>(links.front()[1])->left, h.slots[0]);
    h.slots.clear();
    h.full();
    for (Handle link : links) EXPECT_TRUE(link[0] == nullptr && link[1] == nullptr);
}

TEST(Finalization, QueuesOnceAndKeepsWhatTheFinalizerNeeds) {
    TestHeap h;
    FinalizationQueue& queue = h.heap.finalization();
    Node* critical = h.node(2, h.instance_type(sizeof(Node), {8, 16}, Finalizer::critical));
    Node* normal = h.node(1, h.instance_type(sizeof(Node), {8, 16}, Finalizer::normal));
    normal->left = h.node();
    Handle still_critical = h.watch(critical), still_normal = h.watch(normal);
    Handle weak = h.heap.handles().create(HandleKind::weak, normal), child = h.watch(normal->left);
    h.side_table = {normal, h.node()};
    h.young();
    h.full();
    EXPECT_EQ(h.finalizer_wakeups, 1);
    EXPECT_EQ(*weak, nullptr);
    EXPECT_NE(*child, nullptr);
    EXPECT_EQ(h.side_table, std::vector<void*>{*still_normal});
    EXPECT_EQ(queue.take_ready(), *still_normal);
    EXPECT_EQ(queue.take_ready(), *still_critical);
    h.full();
    EXPECT_EQ(queue.take_ready(), nullptr);
    EXPECT_EQ(*child, nullptr);
}

TEST(Finalization, SuppressionAndRegistration) {
    struct {
        std::string_view calls;
        int runs;
    } cases[] = {{"", 1}, {"s", 0}, {"ss", 0}, {"sr", 1}, {"r", 2}, {"rs", 1}};
    for (auto [calls, runs] : cases) {
        TestHeap h;
        FinalizationQueue& queue = h.heap.finalization();
        void* object = h.allocate(h.instance_type(16, {}, Finalizer::normal));
        for (char call : calls) call == 's' ? queue.suppress(object) : queue.register_again(object);
        h.young();
        int count = 0;
        while (queue.take_ready() != nullptr) ++count;
        EXPECT_EQ(count, runs) << calls;
    }
}

TEST(Finalization, EagerOnesAreFreedAtOnce) {
    TestHeap h;
    h.eager_type = h.instance_type(16, {}, Finalizer::normal);
    Handle watch = h.watch(h.allocate(h.eager_type));
    h.young();
    EXPECT_EQ(*watch, nullptr);
    EXPECT_EQ(h.finalizer_wakeups, 0);
}

TEST(Limits, AllocationFailsAtTheLimitAndRecovers) {
    TestHeap h({.limit = 4 * mebibyte});
    EXPECT_EQ(h.allocate(h.references_type, 0x7FFFFFC7), nullptr);
    h.slots = {nullptr};
    size_t count = 0;
    for (; Node* node = h.node(); ++count) {
        node->left = static_cast<Node*>(h.slots[0]);
        h.slots[0] = node;
    }
    EXPECT_GE(count * sizeof(Node), 4 * mebibyte - (32 << 10));
    EXPECT_LE(count * sizeof(Node), 4 * mebibyte);
    h.slots.clear();
    EXPECT_NE(h.allocate(h.bytes_type, 3 * mebibyte), nullptr);
    for (int i = 0; i < 1000000; ++i) ASSERT_NE(h.node(), nullptr);
}

TEST(Limits, HolesAmongSurvivorsAreReused) {
    for (uint32_t length : {8U, 1000U}) {
        TestHeap h({.limit = 2 * mebibyte});
        size_t size = h.bytes_type->shape.size_for(length);
        for (size_t i = 0; h.slots.size() * size < mebibyte; ++i) {
            char* array = h.allocate(h.bytes_type, length);
            ASSERT_NE(array, nullptr);
            if (i % 16 == 0) h.slots.push_back(array);
        }
    }
}

TEST(Limits, MemoryGoesBackToTheSystem) {
    TestHeap h;
    for (int i = 0; i < 64; ++i) h.slots.push_back(h.allocate(h.bytes_type, mebibyte));
    EXPECT_GE(h.heap.statistics().committed_bytes, 64 * mebibyte);
    h.slots.clear();
    h.full();
    EXPECT_LE(h.heap.statistics().committed_bytes, 2 * mebibyte);
}

TEST(Limits, PressureCausesFullCollections) {
    TestHeap h;
    h.heap.add_pressure(mebibyte);
    EXPECT_EQ(h.heap.statistics().full.count, 0U);
    h.heap.add_pressure(100 * mebibyte);
    EXPECT_EQ(h.heap.statistics().full.count, 1U);
}

TEST(Limits, AThousandHeapsFitInOneProcess) {
    if (is_emulated()) GTEST_SKIP() << "qemu would need 24 GB for its own tables";
    std::vector<std::unique_ptr<TestHeap>> heaps;
    for (int i = 0; i < 1000; ++i) {
        TestHeap& h = *heaps.emplace_back(std::make_unique<TestHeap>());
        ASSERT_NE(h.node(), nullptr);
        ASSERT_EQ(h.heap.statistics().limit, heaps.front()->heap.statistics().limit);
    }
}

}  // namespace
}  // namespace kiln::gc::testing
