#include <gtest/gtest.h>

#include <condition_variable>
#include <cstdlib>
#include <mutex>
#include <thread>

#include "gc/test_heap.hpp"

namespace kiln::gc::testing {
namespace {

/// A heap for several threads, which stop in `poll`. Each has a row of root slots.
class SharedHeap final : public Embedder {
public:
    static constexpr size_t thread_count = 6, slots_per_thread = 64;

    explicit SharedHeap(HeapOptions options) : heap(*this, options) {}

    void poll() {
        if (!is_stopping_.load()) return;
        std::unique_lock lock(mutex_);
        park(lock);
    }

    void leave() {
        std::lock_guard lock(mutex_);
        --running_;
        changed_.notify_all();
    }

    bool stop_world() override {
        std::unique_lock lock(mutex_);
        if (is_stopping_.exchange(true)) {
            park(lock);
            return false;
        }
        changed_.wait(lock, [&] { return running_ == 1; });
        return true;
    }

    void resume_world() override {
        std::lock_guard lock(mutex_);
        is_stopping_ = false;
        changed_.notify_all();
    }

    void scan_roots(RootVisitor& visitor) override { visitor.scan_slots(slots.data(), slots.size()); }

    std::array<void*, thread_count * slots_per_thread> slots{};
    Heap heap;

private:
    void park(std::unique_lock<std::mutex>& lock) {
        --running_;
        changed_.notify_all();
        changed_.wait(lock, [&] { return !is_stopping_.load(); });
        ++running_;
    }

    std::mutex mutex_;
    std::condition_variable changed_;
    std::atomic<bool> is_stopping_ = false;
    size_t running_ = thread_count;
};

struct Types {
    const FakeType* node;
    const FakeType* finalizable;
    const FakeType* bytes;
};

/// A list's nodes count down to 0. The head's `right` is an array that holds the head's hash.
void expect_intact(Heap& heap, const Node* head) {
    if (head == nullptr) return;
    ASSERT_EQ(load_unaligned<int32_t>(reinterpret_cast<const char*>(head->right) + 16), heap.identity_hash(head));
    uint64_t value = head->value;
    for (const Node* node = head->left; node != nullptr; node = node->left) ASSERT_EQ(node->value, --value);
    ASSERT_EQ(value, 0U);
}

/// Builds lists, and swaps them with those of other threads through handles.
void trade_lists(SharedHeap& shared, const Types& types, std::span<const Handle> market, size_t thread, int turns) {
    Heap& heap = shared.heap;
    AllocationBuffer buffer;
    Mutator mutator(heap, buffer);
    uint64_t seed = thread;
    auto random = [&](size_t bound) { return (seed = hash_mix(seed, 99)) % bound; };
    for (int turn = 0; turn < turns; ++turn) {
        void*& slot = shared.slots[thread * SharedHeap::slots_per_thread + random(SharedHeap::slots_per_thread)];
        expect_intact(heap, static_cast<Node*>(std::exchange(slot, nullptr)));
        for (uint64_t value = 0, length = 1 + random(300); value < length; ++value) {
            auto* node = static_cast<Node*>(mutator.allocate(random(100) == 0 ? types.finalizable : types.node));
            node->value = value;
            node->left = static_cast<Node*>(std::exchange(slot, node));
            if (turn / 200 % 2 == 0) mutator.allocate(types.bytes, 100);
            shared.poll();
        }
        auto* array = static_cast<char*>(mutator.allocate(types.bytes, 4 + random(random(200) == 0 ? 700000 : 3000)));
        auto* head = static_cast<Node*>(slot);
        store_unaligned(array + 16, heap.identity_hash(head));
        head->right = reinterpret_cast<Node*>(array);
        heap.cards().record_store(&head->right);

        Handle stall = market[random(market.size())], own = heap.handles().create(HandleKind::weak, head);
        void* offer = heap.handles().compare_exchange(stall, nullptr, nullptr);
        if (heap.handles().compare_exchange(stall, head, offer) == offer) slot = offer;
        heap.handles().destroy(own);
        while (void* dead = heap.finalization().take_ready()) EXPECT_EQ(type_of(dead), types.finalizable);
        if (random(400) == 0) heap.collect(CollectionKind::full);
    }
}

void trade_on_threads(HeapOptions options, int turns) {
    TestHeap maker;
    const Types types{maker.node_type, maker.instance_type(sizeof(Node), {8, 16}, ObjectShape::Finalizer::normal),
                      maker.bytes_type};
    SharedHeap shared(options);
    std::vector<Handle> market(300);
    for (Handle& stall : market) stall = shared.heap.handles().create(HandleKind::strong, nullptr);
    std::vector<std::thread> threads;
    threads.reserve(SharedHeap::thread_count);
    for (size_t thread = 0; thread < SharedHeap::thread_count; ++thread) {
        threads.emplace_back([&, thread] {
            trade_lists(shared, types, market, thread, turns);
            shared.leave();
        });
    }
    for (std::thread& thread : threads) thread.join();
    for (Handle stall : market) expect_intact(shared.heap, static_cast<Node*>(*stall));
    EXPECT_GT(shared.heap.statistics().full.count, 0U);
}

TEST(Threads, ShareAHeapWithTheShortestSlices) { trade_on_threads({.max_pause_nanoseconds = 1}, 1500); }

TEST(Threads, ShareAHeapUnderStress) { trade_on_threads({.stress_interval = 1000}, 60); }

/// Fills slot 0 with enough to trace that the helper threads start. Returns its size.
size_t start_helpers(TestHeap& h) {
    constexpr uint32_t lists = 300, length = 2000;
    h.slots = {h.allocate(h.references_type, lists), nullptr};
    for (uint32_t list = 0; list < lists; ++list) {
        for (uint32_t i = 0; i < length; ++i) h.push(1);
        h.store(static_cast<char*>(h.slots[0]) + 16 + 8 * list, std::exchange(h.slots[1], nullptr));
    }
    h.full();
    h.full();
    return h.heap.statistics().object_bytes;
}

TEST(Threads, ACopyOfTheProcessDoesWithoutTheHelpers) {
    auto h = std::make_unique<TestHeap>(HeapOptions{.max_pause_nanoseconds = 0});
    const size_t bytes = start_helpers(*h);
    auto collect_and_destroy = [&] {
        h->full();
        const bool is_whole = h->heap.statistics().object_bytes == bytes;
        h.reset();
        std::_Exit(is_whole ? 0 : 1);
    };
    EXPECT_EXIT(collect_and_destroy(), ::testing::ExitedWithCode(0), "");
    h->full();
    EXPECT_EQ(h->heap.statistics().object_bytes, bytes);
}

}  // namespace
}  // namespace kiln::gc::testing
