// The collector alone, driven from C++ as generated code would drive it.
#include <benchmark/benchmark.h>

#include "../tests/gc/test_heap.hpp"

namespace {

using namespace kiln::gc;
using namespace kiln::gc::testing;

/// Keeps the subtrees under construction where the heap looks for conservative roots.
class Trees {
public:
    Trees() { h.stack.resize(64); }

    Node* build(int depth) {
        if (depth == 0) return allocate(nullptr, nullptr);
        void** roots = &h.stack[2 * depth];
        roots[0] = build(depth - 1);
        roots[1] = build(depth - 1);
        Node* node = allocate(roots[0], roots[1]);
        roots[0] = roots[1] = nullptr;
        return node;
    }

    void report(benchmark::State& state) const {
        Statistics statistics = h.heap.statistics();
        auto mean_microseconds = [](Statistics::Pauses pauses) {
            return pauses.count == 0 ? 0.0 : 1e-3 * pauses.total_nanoseconds / pauses.count;
        };
        state.counters["young"] = static_cast<double>(statistics.young.count);
        state.counters["young_us"] = mean_microseconds(statistics.young);
        state.counters["full"] = static_cast<double>(statistics.full.count);
        state.counters["full_us"] = mean_microseconds(statistics.full);
        state.counters["MiB"] = static_cast<double>(statistics.committed_bytes >> 20);
    }

    TestHeap h;

private:
    Node* allocate(void* left, void* right) {
        auto* node = reinterpret_cast<Node*>(h.buffer.next);
        if (h.buffer.room() >= sizeof(Node)) [[likely]] {
            h.buffer.next += sizeof(Node);
            node->type = h.node_type;
        } else {
            node = h.node();
        }
        node->left = static_cast<Node*>(left);
        node->right = static_cast<Node*>(right);
        return node;
    }
};

int64_t nodes_in(int64_t depth) { return (int64_t{2} << depth) - 1; }

/// Arguments: the depth of the short-lived trees, and of the one that stays.
void short_lived_trees(benchmark::State& state) {
    Trees trees;
    trees.h.slots = {trees.build(static_cast<int>(state.range(1)))};
    for (auto _ : state) benchmark::DoNotOptimize(trees.build(static_cast<int>(state.range(0))));
    state.SetItemsProcessed(state.iterations() * nodes_in(state.range(0)));
    trees.report(state);
}
BENCHMARK(short_lived_trees)->ArgsProduct({{4, 12, 16}, {0, 17}})->Args({4, 21});

void mark_tree(benchmark::State& state) {
    Trees trees;
    trees.h.slots = {trees.build(20)};
    for (auto _ : state) trees.h.full();
    state.SetItemsProcessed(state.iterations() * nodes_in(20));
}
BENCHMARK(mark_tree);

/// A table whose entries are replaced at random: dirty cards, scattered survivors and marking that misses the cache.
void replace_entries(benchmark::State& state) {
    Trees trees;
    auto length = static_cast<uint32_t>(state.range(0));
    char* table = trees.h.allocate(trees.h.references_type, length);
    trees.h.slots = {table};
    uint64_t seed = 1;
    for (auto _ : state) {
        seed = kiln::hash_mix(seed, 12345);
        benchmark::DoNotOptimize(trees.build(2));
        trees.h.store(table + 16 + ((seed >> 32) * length >> 32) * 8, trees.build(1));
    }
    trees.report(state);
}
BENCHMARK(replace_entries)->Arg(10'000)->Arg(1'000'000)->Iterations(10'000'000);

void allocate_array(benchmark::State& state) {
    TestHeap h;
    for (auto _ : state) benchmark::DoNotOptimize(h.allocate(h.bytes_type, static_cast<uint32_t>(state.range(0))));
    state.SetBytesProcessed(state.iterations() * state.range(0));
}
BENCHMARK(allocate_array)->Arg(100)->Arg(1000)->Arg(100'000);

void create_and_destroy(benchmark::State& state) {
    for (auto _ : state) benchmark::DoNotOptimize(TestHeap().node());
}
BENCHMARK(create_and_destroy);

}  // namespace

BENCHMARK_MAIN();
