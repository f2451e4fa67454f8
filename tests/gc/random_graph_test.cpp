#include <gtest/gtest.h>

#include "gc/test_heap.hpp"

namespace kiln::gc::testing {
namespace {

/// Arrays of many sizes refer to one another at random. Each has a number in a box at element 0, and a model outside
/// the heap says what every other element should lead to. They are held by stack words, slots and handles.
class RandomGraph {
public:
    explicit RandomGraph(HeapOptions options) : h_(options) {
        h_.stack.resize(8);
        h_.slots.resize(200);
        for (int i = 0; i < 40; ++i) {
            handles_.push_back(h_.heap.handles().create(i % 8 == 0 ? HandleKind::pinned : HandleKind::strong, nullptr));
            weak_.push_back({h_.watch(nullptr), 0});
        }
    }

    void step() {
        const size_t root = random(root_count());
        char* from = get(root);
        if (from == nullptr || random(3) == 0) return create(root);
        Model& model = model_[number_of(from)];
        ASSERT_TRUE(model.hash == 0 || model.hash == h_.heap.identity_hash(from));
        ASSERT_TRUE(model.pinned_at == nullptr || model.pinned_at == from);
        if (random(20) == 0) model.hash = h_.heap.identity_hash(from);
        if (random(200) == 0) h_.heap.pin(model.pinned_at = from);
        if (random(10) == 0) return use_weak_handle(root);

        const size_t index = 1 + random(model.elements.size() - 1), other = random(root_count());
        char* target = element(from, index);
        ASSERT_EQ(number_of(target), model.elements[index]);
        char* replacement = get(other);
        if (target != nullptr && random(2) == 0) set(other, target);
        if (random(4) == 0) return;
        h_.store(&element(from, index), replacement);
        model.elements[index] = number_of(replacement);
    }

    TestHeap& heap() { return h_; }

private:
    struct Model {
        std::vector<uint32_t> elements;
        int32_t hash = 0;
        char* pinned_at = nullptr;
    };

    static char*& element(char* array, size_t index) { return reinterpret_cast<char**>(array + 16)[index]; }
    static uint64_t number_of(char* array) {
        return array == nullptr ? 0 : reinterpret_cast<Node*>(element(array, 0))->value;
    }
    size_t random(size_t bound) { return (seed_ = hash_mix(seed_, 12345)) % bound; }

    size_t root_count() const { return h_.stack.size() + h_.slots.size() + handles_.size(); }

    char* get(size_t root) {
        if (root < h_.stack.size()) return h_.stack[root] == nullptr ? nullptr : static_cast<char*>(h_.stack[root]) - 8;
        root -= h_.stack.size();
        return static_cast<char*>(root < h_.slots.size() ? h_.slots[root] : *handles_[root - h_.slots.size()]);
    }

    void set(size_t root, char* array) {
        if (root < h_.stack.size()) {
            h_.stack[root] = array + 8;
        } else if (root -= h_.stack.size(); root < h_.slots.size()) {
            h_.slots[root] = array;
        } else {
            h_.heap.handles().set(handles_[root - h_.slots.size()], array);
        }
    }

    void use_weak_handle(size_t root) {
        auto& [handle, number] = weak_[random(weak_.size())];
        auto* earlier = static_cast<char*>(*handle);
        ASSERT_TRUE(earlier == nullptr || number_of(earlier) == number);
        number = number_of(get(root));
        h_.heap.handles().set(handle, get(root));
        if (earlier != nullptr) set(root, earlier);
    }

    void create(size_t root) {
        size_t longest = random(2000) == 0 ? 100000 : random(100) == 0 ? 9000 : random(8) == 0 ? 200 : 4;
        auto length = static_cast<uint32_t>(2 + random(longest));
        set(root, h_.allocate(h_.references_type, length));
        Node* box = h_.node(model_.size());
        h_.store(&element(get(root), 0), box);
        model_.push_back({std::vector<uint32_t>(length)});
    }

    TestHeap h_;
    std::vector<Handle> handles_;
    std::vector<std::pair<Handle, uint64_t>> weak_;
    std::vector<Model> model_{1};
    uint64_t seed_ = 1;
};

void run(HeapOptions options, int steps) {
    RandomGraph graph(options);
    for (int i = 1; i <= steps && !::testing::Test::HasFatalFailure(); ++i) {
        graph.step();
        if (i % 4999 == 0) graph.heap().heap.step(i % 100000);
        if (i % (steps / 3) == 0) graph.heap().full();
    }
    EXPECT_GT(graph.heap().heap.statistics().full.count, 3U);
    EXPECT_GT(graph.heap().moved_bytes(), 0U);
}

TEST(RandomGraphs, SurviveACollectionAtEveryAllocation) { run({.stress_interval = 1}, 3000); }

TEST(RandomGraphs, SurviveRandomSlices) { run({.stress_interval = 200}, 60000); }

TEST(RandomGraphs, SurviveTheShortestSlices) { run({.max_pause_nanoseconds = 1}, 400000); }

TEST(RandomGraphs, SurviveWholeCollections) { run({.max_pause_nanoseconds = 0}, 400000); }

}  // namespace
}  // namespace kiln::gc::testing
