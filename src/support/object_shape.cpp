#include "support/object_shape.hpp"

#include <algorithm>

#include "support/arena.hpp"
#include "support/error.hpp"

namespace kiln {
namespace {

constexpr uint32_t near_bytes = 64 * 8;

void record_references(ObjectShape& shape, std::span<const uint32_t> offsets, Arena& arena) {
    size_t far_count = 0;
    for (uint32_t offset : offsets) {
        KILN_CHECK(offset % 8 == 0);
        if (offset < near_bytes) {
            shape.near_references |= uint64_t{1} << (offset / 8);
        } else {
            ++far_count;
        }
    }
    if (far_count == 0) return;
    std::span<uint32_t> far = arena.array<uint32_t>(far_count + 1);
    std::copy_if(offsets.begin(), offsets.end(), far.begin(), [](uint32_t offset) { return offset >= near_bytes; });
    shape.far_references = far.data();
}

}  // namespace

ObjectShape ObjectShape::instance(uint32_t size, std::span<const uint32_t> reference_offsets, Arena& arena,
                                  Finalizer finalizer) {
    ObjectShape shape{.fixed_size = std::max(align_up(size, 8), 16U), .finalizer = finalizer};
    record_references(shape, reference_offsets, arena);
    return shape;
}

ObjectShape ObjectShape::array(uint32_t elements_offset, uint32_t element_size,
                               std::span<const uint32_t> reference_offsets, Arena& arena) {
    ObjectShape shape{
        .fixed_size = elements_offset + 1, .element_size = element_size, .elements_offset = elements_offset};
    record_references(shape, reference_offsets, arena);
    return shape;
}

}  // namespace kiln
