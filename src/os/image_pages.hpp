#pragma once

#include <cstddef>

namespace kiln {

/// Maps private, writable pages for code and the variables beside it. With `low` they lie in the first 2 GiB, where
/// an address fits a 32-bit field. Throws `Error` if the system has none.
std::byte* map_image_pages(size_t size, bool low);

/// Makes the first pages of such a mapping executable, and no longer writable.
void seal_image_code(std::byte* start, size_t size);

void unmap_image_pages(std::byte* start, size_t size) noexcept;

}  // namespace kiln
