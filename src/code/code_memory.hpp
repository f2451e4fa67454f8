#pragma once

#include <cstddef>
#include <cstdint>

namespace kiln::code {

/// A piece of executable memory, seen through two mappings so that no page is both writable and executable.
/// Write through `writable`, call `publish`, and never write again.
struct Block {
    std::byte* writable = nullptr;
    const std::byte* executable = nullptr;
    size_t size = 0;
};

/// Takes a block from the process-wide pool, aligned to 16 bytes (64 from 256 bytes up). Any two blocks are within
/// reach of a 32-bit displacement. Thread-safe; throws `Error` when the system has no memory.
Block allocate(size_t size);

/// Makes what was written visible to instruction fetch.
void publish(const Block& block);

/// Returns a block to the pool. Thread-safe.
void release(const Block& block) noexcept;

}  // namespace kiln::code
