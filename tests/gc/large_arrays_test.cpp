#include <gtest/gtest.h>

#include <algorithm>

#include "gc/test_heap.hpp"

namespace kiln::gc::testing {
namespace {

enum class Holder { slot, stack, old_object, new_object };

/// Makes a new array reachable in one of the ways that a young collection can come upon it.
void hold(TestHeap& h, Holder holder, Node* old_object, char* array) {
    if (holder == Holder::slot) h.slots.push_back(array);
    if (holder == Holder::stack) h.stack.push_back(array + 100000);
    if (holder == Holder::old_object) h.store(&old_object->right, array);
    if (holder == Holder::new_object) h.push(0)->right = reinterpret_cast<Node*>(array);
}

/// Stores a new object, or an old one that nothing else refers to, at a few places in a new large array.
void check_written_parts(HeapOptions options, Holder holder, uint32_t element_size, bool while_marking) {
    TestHeap h(options);
    h.slots = {nullptr};
    Node* last = h.push(0);
    h.heap.pin(last);
    for (int i = 0; i < 10000; ++i) h.push(0);
    h.store(&last->left, h.node(77));
    h.full();
    if (while_marking) h.start_full();

    h.heap.postpone_collection(8 * mebibyte);
    const uint32_t length = 2 * mebibyte / element_size, field = element_size - 8;
    char* array = h.allocate(h.array_type(element_size, {field}), length);
    hold(h, holder, last, array);
    auto slot = [&](uint32_t index) { return array + 16 + size_t{index} * element_size + field; };
    const uint32_t indexes[] = {0, 9, 10, 31, 32, length / 3, length / 2, length - 1};
    for (uint32_t index : indexes) h.store(slot(index), h.node(index));
    h.store(slot(length / 4), std::exchange(last->left, nullptr));
    std::vector<Handle> watches;
    for (uint32_t index : indexes) watches.push_back(h.watch(load_unaligned<void*>(slot(index))));
    Handle hidden = h.watch(load_unaligned<void*>(slot(length / 4)));

    h.young();
    h.finish_full();
    for (size_t i = 0; i < watches.size(); ++i) {
        ASSERT_NE(*watches[i], nullptr) << indexes[i];
        EXPECT_EQ(*watches[i], load_unaligned<void*>(slot(indexes[i])));
        EXPECT_EQ(static_cast<Node*>(*watches[i])->value, indexes[i]);
    }
    ASSERT_NE(*hidden, nullptr);
    EXPECT_EQ(*hidden, load_unaligned<void*>(slot(length / 4)));
}

TEST(LargeArrays, KeepWhatWasStoredWhileTheyWereNew) {
    for (Holder holder : {Holder::slot, Holder::stack, Holder::old_object, Holder::new_object}) {
        for (uint32_t element_size : {8U, 24U, 1000U}) {
            SCOPED_TRACE(::testing::Message() << "holder " << static_cast<int>(holder) << ", size " << element_size);
            for (bool while_marking : {false, true}) {
                check_written_parts({.max_pause_nanoseconds = 1}, holder, element_size, while_marking);
                check_written_parts({.stress_interval = 1000000}, holder, element_size, while_marking);
            }
        }
    }
}

TEST(LargeArrays, AreReadOnlyWhereTheirCardsAreDirty) {
    for (Holder holder : {Holder::slot, Holder::stack}) {
        TestHeap h;
        h.heap.postpone_collection(8 * mebibyte);
        char* array = h.allocate(h.references_type, 100000);
        hold(h, holder, nullptr, array);
        Handle unrecorded = h.watch(h.node());
        store_unaligned(array + 400000, *unrecorded);
        h.young();
        EXPECT_EQ(*unrecorded, nullptr);
    }
}

TEST(LargeArrays, OneThatDiesNewKeepsNothing) {
    TestHeap h;
    h.heap.postpone_collection(8 * mebibyte);
    char* array = h.allocate(h.references_type, 100000);
    Handle watch = h.watch(h.node());
    h.store(array + 400000, *watch);
    h.young();
    EXPECT_EQ(*watch, nullptr);
    EXPECT_EQ(h.heap.cards().cards[h.heap.cards().index_of(array + 400000)], CardTable::clean);
}

TEST(LargeArrays, OneDoesNotForceMarkingToItsEndButAStreamOfThemDoes) {
    TestHeap h({.max_pause_nanoseconds = 1});
    h.slots = {nullptr};
    for (int i = 0; i < 100000; ++i) h.push(0);
    h.full();
    h.start_full();
    h.pauses.clear();
    auto keep_an_array = [&] {
        h.slots.push_back(h.allocate(h.bytes_type, 40 * mebibyte));
        h.heap.collect(CollectionKind::automatic);
    };
    auto has_finished = [&] { return std::ranges::any_of(h.pauses, &Pause::finished_full); };
    keep_an_array();
    EXPECT_FALSE(has_finished());
    keep_an_array();
    EXPECT_TRUE(has_finished());
}

}  // namespace
}  // namespace kiln::gc::testing
