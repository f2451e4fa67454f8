#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

#include "support/bits.hpp"
#include "support/object_shape.hpp"

namespace kiln::gc {

inline const ObjectShape& shape_of_type(const void* type) {
    return *reinterpret_cast<const ObjectShape*>(static_cast<const char*>(type) + object_shape_offset);
}

inline const void* type_of(const void* object) { return load_unaligned<const void*>(object); }

inline const ObjectShape& shape_of(const void* object) { return shape_of_type(type_of(object)); }

/// Meaningless for an instance, whose element size of zero cancels it.
inline uint32_t length_of(const void* object) {
    return load_unaligned<uint32_t>(static_cast<const char*>(object) + object_length_offset);
}

inline size_t size_of(const void* object) { return shape_of(object).size_for(length_of(object)); }

/// The addresses from `start` up to, but not including, `end`.
struct Range {
    size_t size() const { return static_cast<size_t>(end - start); }
    bool empty() const { return start == end; }

    char* start = nullptr;
    char* end = nullptr;
};

/// Where the elements of an array lie.
inline Range elements_of(char* array) {
    const ObjectShape& shape = shape_of(array);
    char* start = array + shape.elements_offset;
    return {start, start + size_t{length_of(array)} * shape.element_size};
}

/// Calls `visit(void**)` for each reference in the instance, or the single array element, at `start`.
template <class Visit>
void for_each_slot(const ObjectShape& shape, char* start, Visit visit) {
    for (uint64_t rest = shape.near_references; rest != 0; rest &= rest - 1) {
        visit(reinterpret_cast<void**>(start) + std::countr_zero(rest));
    }
    if (shape.far_references == nullptr) return;
    for (const uint32_t* offset = shape.far_references; *offset != 0; ++offset) {
        visit(reinterpret_cast<void**>(start + *offset));
    }
}

/// The same for each of the array elements that start in `elements`.
template <class Visit>
void for_each_slot(const ObjectShape& shape, Range elements, Visit visit) {
    if (shape.element_size == sizeof(void*)) {
        for (char* slot = elements.start; slot < elements.end; slot += sizeof(void*)) {
            visit(reinterpret_cast<void**>(slot));
        }
        return;
    }
    for (char* element = elements.start; element < elements.end; element += shape.element_size) {
        for_each_slot(shape, element, visit);
    }
}

/// The same for a whole object of any kind.
template <class Visit>
void for_each_slot(char* object, Visit visit) {
    const ObjectShape& shape = shape_of(object);
    if (shape.element_size == 0) {
        for_each_slot(shape, object, visit);
    } else if (shape.has_references()) {
        for_each_slot(shape, elements_of(object), visit);
    }
}

}  // namespace kiln::gc
