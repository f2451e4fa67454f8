#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "os/unwind_data.hpp"

namespace kiln::code {

/// A piece of executable memory, mapped twice so that no page is both writable and executable (W^X). Write through
/// `writable`, call `publish`, and never write again.
struct Block {
    std::byte* writable = nullptr;
    const std::byte* executable = nullptr;
    size_t size = 0;
};

/// Takes a block from the process-wide pool, aligned to 16 bytes (64 from 256 bytes up). Any two blocks are within
/// reach of a 32-bit displacement. Thread-safe; throws `Error` when the system has no memory.
Block allocate(size_t size);

/// Makes what was written visible to instruction fetch, on every thread.
void publish(const Block& block);
/// Also tells the system how to unwind it, in the block's last `unwind_data_size(frames)` bytes. Releases the block if
/// it throws.
void publish(const Block& block, std::span<const CodeFrame> frames);

/// Returns a block to the pool; an empty one is ignored. Thread-safe.
void release(const Block& block) noexcept;

/// Allocates, copies and publishes position-independent code.
Block install(std::span<const std::byte> code);

/// From now on, blocks come from memory in which `perf` can name them.
void use_anonymous_memory();

struct PoolUsage {
    size_t allocated = 0;  ///< bytes in live blocks
    size_t mapped = 0;     ///< bytes taken from the system
};

PoolUsage pool_usage();

/// Releases its block when destroyed.
class OwnedBlock {
public:
    OwnedBlock() = default;
    explicit OwnedBlock(Block block) : block_(block) {}
    OwnedBlock(OwnedBlock&& other) noexcept : block_(std::exchange(other.block_, {})) {}
    OwnedBlock& operator=(OwnedBlock&& other) noexcept {
        std::swap(block_, other.block_);
        return *this;
    }
    ~OwnedBlock() { release(block_); }

    void* entry() const { return const_cast<std::byte*>(block_.executable); }
    std::span<const std::byte> bytes() const { return {block_.executable, block_.size}; }

private:
    Block block_;
};

}  // namespace kiln::code
