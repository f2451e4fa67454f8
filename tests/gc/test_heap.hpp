#pragma once

#include <array>
#include <initializer_list>
#include <utility>
#include <vector>

#include "gc/embedder.hpp"
#include "gc/finalization.hpp"
#include "gc/handles.hpp"
#include "gc/heap.hpp"
#include "gc/mutator.hpp"
#include "support/arena.hpp"

namespace kiln::gc::testing {

inline constexpr size_t mebibyte = 1 << 20;

struct FakeType {
    std::array<char, object_shape_offset> method_table{};
    ObjectShape shape;
};

struct Node {
    const FakeType* type;
    Node* left;
    Node* right;
    uint64_t value;
};

/// A heap with one thread, whose roots are exactly what the test puts in `slots` and `stack`.
class TestHeap final : public Embedder {
public:
    explicit TestHeap(HeapOptions options = {}) : heap(*this, options), mutator(heap, buffer) {}

    const FakeType* instance_type(uint32_t size, std::initializer_list<uint32_t> references,
                                  ObjectShape::Finalizer finalizer = ObjectShape::Finalizer::none) {
        return arena_.make<FakeType>(FakeType{.shape = ObjectShape::instance(size, references, arena_, finalizer)});
    }

    const FakeType* array_type(uint32_t element_size, std::initializer_list<uint32_t> references) {
        return arena_.make<FakeType>(FakeType{.shape = ObjectShape::array(16, element_size, references, arena_)});
    }

    /// Its keeper is in `keeper`.
    const FakeType* collectible_type() {
        FakeType* type = arena_.make<FakeType>(*node_type);
        type->shape.collectible = true;
        return type;
    }

    Node* slot(size_t index) const { return static_cast<Node*>(slots[index]); }

    /// Puts a new node at the front of the list in a slot.
    Node* push(size_t index, uint64_t value = 0) {
        Node* result = node(value);
        if (result != nullptr) result->left = static_cast<Node*>(std::exchange(slots[index], result));
        return result;
    }

    Node* node(uint64_t value = 0, const FakeType* type = nullptr) {
        auto* result = static_cast<Node*>(mutator.allocate(type != nullptr ? type : node_type));
        if (result != nullptr) result->value = value;
        return result;
    }

    char* allocate(const FakeType* type, uint32_t length = 0) {
        return static_cast<char*>(mutator.allocate(type, length));
    }

    void store(void* slot, void* reference) {
        store_unaligned(slot, reference);
        heap.cards().record_store(slot);
    }

    Handle watch(void* object) { return heap.handles().create(HandleKind::weak_long, object); }
    void young() { heap.collect(CollectionKind::young); }
    void full() { heap.collect(CollectionKind::full); }

    /// Does the first slice of a full collection, by adding just enough pressure.
    void start_full() {
        size_t pressure = 0;
        for (const size_t before = pauses.size(); pauses.size() == before; pressure += mebibyte) {
            heap.add_pressure(mebibyte);
        }
        heap.remove_pressure(pressure);
    }

    void finish_full() {
        while (heap.step(0)) heap.collect(CollectionKind::automatic);
    }

    size_t moved_bytes() const {
        size_t total = 0;
        for (const Pause& pause : pauses) total += pause.moved_bytes;
        return total;
    }

    void pause_ended(const Pause& pause) override { pauses.push_back(pause); }
    void* keeper_of(const void*, size_t index) override { return index == 0 ? *keeper : nullptr; }
    bool stop_world() override { return true; }
    void resume_world() override {}
    void finalizers_ready() override { ++finalizer_wakeups; }
    bool finalize_eagerly(void* object) override { return load_unaligned<const FakeType*>(object) == eager_type; }

    void scan_roots(RootVisitor& visitor) override {
        visitor.scan_slots(slots.data(), slots.size());
        visitor.scan_conservatively(stack.data(), stack.data() + stack.size());
    }

    void drop_dead(const Liveness& liveness) override {
        if (runs_out_of_memory) throw std::bad_alloc();
        std::erase_if(side_table, [&](void* object) { return !liveness.survives(object); });
        for (void*& object : side_table) object = liveness.new_address(object);
    }

private:
    Arena arena_;

public:
    const FakeType* node_type = instance_type(sizeof(Node), {8, 16});
    const FakeType* bytes_type = array_type(1, {});
    const FakeType* references_type = array_type(8, {0});
    const FakeType* eager_type = nullptr;

    std::vector<void*> slots;
    std::vector<void*> stack;
    std::vector<void*> side_table;
    std::vector<Pause> pauses;
    Handle keeper = nullptr;
    int finalizer_wakeups = 0;
    bool runs_out_of_memory = false;  ///< between marking and sweeping

    AllocationBuffer buffer;
    Heap heap;
    Mutator mutator;
};

}  // namespace kiln::gc::testing
