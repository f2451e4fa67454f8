#include "gc/verify.hpp"

#include "gc/finalization.hpp"
#include "gc/handles.hpp"
#include "gc/space.hpp"
#include "support/error.hpp"

namespace kiln::gc {
namespace {

template <class Check>
void check_object(char* object, Check check) {
    auto check_slot = [&](void** slot) {
        if (const char* fault = check(slot)) {
            fail<InternalError>("heap verification: offset {} of the object at {}, of type {}, holds {}: {}",
                                reinterpret_cast<char*>(slot) - object, static_cast<void*>(object),
                                load_unaligned<void*>(object), *slot, fault);
        }
    };
    for_each_slot(object, check_slot);
}

/// `check(slot)` returns what is wrong with a slot, or null.
template <class Check>
void check_old_objects(const Space& space, Check check) {
    const MarkBits& marks = space.old();
    for (size_t index = 0; index < space.block_count(); ++index) {
        char* const end = space.start_of(index + 1);
        char* const first = marks.entering(index);
        size_t total = first == nullptr ? 0 : std::min(first + size_of(first), end) - space.start_of(index);
        marks.for_each_object(index, [&](char* object, size_t size) {
            KILN_CHECK(marks.test(object + size - 8));
            total += std::min<size_t>(size, end - object);
            check_object(object, check);
        });
        KILN_CHECK(total == marks.marked_bytes(index));
        KILN_CHECK(total == 0 || space.has(index, BlockFlags::used));
    }
}

bool is_old_object(const Space& space, void* reference) {
    return space.contains(reference) && space.old().object_at(reference) == reference;
}

}  // namespace

void verify_barriers(const Space& space) {
    const CardTable& table = space.cards();
    check_old_objects(space, [&](void** slot) -> const char* {
        size_t card = table.index_of(slot);
        bool recorded = table.cards[card] == CardTable::dirty &&
                        table.summary[card >> CardTable::summary_shift] == CardTable::dirty;
        return space.is_young(*slot) && !recorded ? "a young object, stored without a write barrier" : nullptr;
    });
}

void verify_marks(const Space& space) {
    check_old_objects(space, [&](void** slot) -> const char* {
        return space.reserves(*slot) && !is_old_object(space, *slot) ? "not a live object" : nullptr;
    });
}

void verify_roots(const Space& space, HandleTable& handles, FinalizationQueue& finalization) {
    auto check = [&](const char* holder, void* object) {
        if (space.reserves(object) && !is_old_object(space, object))
            fail<InternalError>("heap verification: {} holds {}: not a live object", holder, object);
    };
    using enum HandleKind;
    for (HandleKind kind : {weak, weak_long, strong, pinned, dependent, keeper}) {
        for (size_t position = 0;
             handles.visit_some(kind, position, [&](Handle slot) { check("a handle", *slot); }) != 0;) {
        }
    }
    for (void* object : finalization.pending()) check("the finalization queue", object);
}

}  // namespace kiln::gc
