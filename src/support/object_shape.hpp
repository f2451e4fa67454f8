#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace kiln {

class Arena;

/// All that the collector knows of a type. Word 0 of an object points to its type, which holds this at
/// `object_shape_offset`; arrays and strings have a 32-bit length at `object_length_offset`.
struct ObjectShape {
    enum class Finalizer : uint8_t { none, normal, critical };

    /// A class or a box of `size` bytes, counting the type word. Offsets are from the start of the object.
    static ObjectShape instance(uint32_t size, std::span<const uint32_t> reference_offsets, Arena& arena,
                                Finalizer finalizer = Finalizer::none);

    /// An array whose first element is at `elements_offset`. Offsets are from the start of an element.
    static ObjectShape array(uint32_t elements_offset, uint32_t element_size,
                             std::span<const uint32_t> reference_offsets, Arena& arena);

    /// Characters at offset 12, then a terminator.
    static constexpr ObjectShape string() { return {.fixed_size = 14, .element_size = 2, .elements_offset = 12}; }

    /// Bytes that an object takes: a multiple of 8, and at least 16. `length` has no effect on an instance.
    constexpr size_t size_for(uint32_t length) const {
        return (fixed_size + size_t{length} * element_size + 7) & ~size_t{7};
    }

    constexpr bool has_references() const { return near_references != 0 || far_references != nullptr; }

    /// An instance's whole size. For an array, one more than `elements_offset`: the spare byte keeps a pointer past the
    /// last element inside the array, so that it cannot be taken for a pointer to the next object.
    uint32_t fixed_size = 16;
    uint32_t element_size = 0;  ///< 0 unless an array or a string.
    /// Bit n is set if word n of the instance, or of each element, is a reference.
    uint64_t near_references = 0;
    /// The byte offsets of references past the first 64 words, ending with 0; null if there are none.
    const uint32_t* far_references = nullptr;
    uint32_t elements_offset = 0;
    Finalizer finalizer = Finalizer::none;
    bool collectible = false;  ///< The type can be unloaded, so its objects keep `gc::Embedder::keeper_of` it alive.
};
static_assert(sizeof(ObjectShape) == 32);

inline constexpr size_t object_shape_offset = 64;
inline constexpr size_t object_length_offset = 8;

}  // namespace kiln
