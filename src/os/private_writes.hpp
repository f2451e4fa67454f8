#pragma once

#include <cstdint>
#include <span>

namespace kiln {

/// Makes the bytes of a `MappedFile` writable. A page is copied when it is first written, so neither the file nor its
/// other mappings change. Throws `Error`.
void allow_private_writes(std::span<const uint8_t> mapping);

}  // namespace kiln
