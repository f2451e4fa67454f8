#pragma once

#include <cstddef>
#include <optional>

// How much of the machine this process may use. A container's limits are read once, on first use. Reading them is
// slow, so a runtime does not ask for them while it starts.

namespace kiln {

/// The whole processors' worth of time that the container allows, if it has a quota.
std::optional<unsigned> container_processor_limit();

/// In bytes, if the container allows less than the machine has.
std::optional<size_t> container_memory_limit();

/// The bytes that count against that limit now.
size_t container_memory_in_use();

/// The bytes that may still be mapped under the limits on this process's address space; SIZE_MAX without any.
size_t address_space_left();

}  // namespace kiln
