#include "gc/verify.hpp"

#include "gc/space.hpp"
#include "support/error.hpp"

namespace kiln::gc {
namespace {

template <class Check>
void check_object(char* object, Check check) {
    const ObjectShape& shape = shape_of(object);
    auto check_slot = [&](void** slot) {
        if (const char* fault = check(slot)) {
            fail<InternalError>("heap verification: offset {} of the object at {}, of type {}, holds {}: {}",
                                reinterpret_cast<char*>(slot) - object, static_cast<void*>(object),
                                load_unaligned<void*>(object), *slot, fault);
        }
    };
    if (shape.element_size == 0) {
        for_each_slot(shape, object, check_slot);
    } else if (shape.has_references()) {
        Range elements = elements_of(object);
        for (char* element = elements.start; element < elements.end; element += shape.element_size) {
            for_each_slot(shape, element, check_slot);
        }
    }
}

/// `check(slot)` returns what is wrong with a slot, or null.
template <class Check>
void check_old_objects(const Space& space, Check check) {
    const MarkBits& marks = space.marks();
    for (size_t index = 0; index < space.blocks().size(); ++index) {
        const Block& block = space.blocks()[index];
        if (block.kind != Block::Kind::small && block.kind != Block::Kind::large) continue;
        size_t total = 0;
        Range rest{space.start_of(index), space.start_of(index + 1)};
        while (char* object = marks.first_object_in(rest)) {
            rest.start = object + size_of(object);
            KILN_CHECK(marks.test(rest.start - 8));
            total += size_of(object);
            check_object(object, check);
        }
        KILN_CHECK(total == block.marked_bytes);
    }
}

bool is_old_object(const Space& space, void* reference) {
    if (!space.contains(reference) || !space.marks().test(reference)) return false;
    size_t index = space.index_of(reference);
    if (space.blocks()[index].kind == Block::Kind::small) return space.marks().object_at(reference) == reference;
    return space.blocks()[index].kind == Block::Kind::large && space.start_of(index) == reference;
}

}  // namespace

void verify_barriers(const Space& space) {
    const CardTable& table = space.cards();
    check_old_objects(space, [&](void** slot) -> const char* {
        size_t card = table.index_of(slot);
        bool recorded = table.cards[card] == CardTable::dirty &&
                        table.summary[card >> CardTable::summary_shift] == CardTable::dirty;
        return space.is_unmarked(*slot) && !recorded ? "a young object, stored without a write barrier" : nullptr;
    });
}

void verify_marks(const Space& space) {
    check_old_objects(space, [&](void** slot) -> const char* {
        return space.reserves(*slot) && !is_old_object(space, *slot) ? "not a live object" : nullptr;
    });
}

}  // namespace kiln::gc
