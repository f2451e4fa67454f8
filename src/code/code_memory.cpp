#include "code/code_memory.hpp"

#include <algorithm>
#include <cstring>
#include <map>
#include <mutex>

#include "code/granule_map.hpp"
#include "os/executable_pages.hpp"
#include "os/process_copy.hpp"
#include "os/resource_limits.hpp"
#include "support/error.hpp"

namespace kiln::code {

namespace {

constexpr size_t granule = 16;
constexpr size_t cache_line = 64;
constexpr size_t usual_chunk_size = 256 << 10;
constexpr size_t largest_range = sizeof(void*) == 8 ? 1 << 30 : 128 << 20;

/// Most of a limited address space is left to heaps and stacks.
size_t choose_range_size() {
    return std::clamp(address_space_left() / 16 / usual_chunk_size * usual_chunk_size, usual_chunk_size, largest_range);
}

size_t granules_for(size_t size) { return std::max<size_t>(1, align_up(size, granule) / granule); }

/// A piece of memory and its two views.
struct Chunk {
    std::byte* executable;
    std::byte* writable;
    size_t size;
    GranuleMap granules;
    std::vector<size_t> retired;  // granules released on each page, where only whole pages are reused
    size_t allocated = 0;
    bool only_drains = false;  // no new blocks: after a fork, another process may be running any of it

    std::optional<Block> take(size_t bytes) {
        if (only_drains) return std::nullopt;
        std::optional<size_t> start = granules.take(granules_for(bytes), bytes >= 256 ? cache_line / granule : 1);
        if (!start) return std::nullopt;
        allocated += granules_for(bytes) * granule;
        return Block{writable + *start * granule, executable + *start * granule, bytes};
    }

    void give_back(const Block& block) {
        size_t start = static_cast<size_t>(block.executable - executable) / granule;
        size_t end = start + granules_for(block.size);
        allocated -= (end - start) * granule;
        if (retired.empty()) return granules.give_back(start, end - start);
        size_t per_page = code_page_size() / granule;
        for (size_t page = start / per_page; page * per_page < end; ++page) {
            retired[page] += std::min(end, (page + 1) * per_page) - std::max(start, page * per_page);
            if (retired[page] < per_page) continue;
            retired[page] = 0;
            forget_code_page(executable + page * code_page_size());
            granules.give_back(page * per_page, per_page);
        }
    }
};

class Pool {
public:
    /// Never destroyed: blocks may be released by other static destructors.
    static Pool& instance() {
        static Pool* pool = new Pool;
        return *pool;
    }

    Block allocate(size_t size) {
        if (size > range_size_) fail("cannot get executable memory: {} bytes is more than the pool holds", size);
        std::lock_guard lock(mutex_);
        if (current_ != nullptr) {
            if (std::optional<Block> block = current_->take(size)) return *block;
        }
        for (auto& [address, chunk] : chunks_) {
            if (std::optional<Block> block = chunk.take(size)) {
                if (chunk.size == usual_chunk_size) make_current(&chunk);
                return *block;
            }
        }
        Chunk& chunk = add_chunk(align_up(granules_for(size) * granule, usual_chunk_size));
        if (chunk.size == usual_chunk_size) make_current(&chunk);
        return *chunk.take(size);
    }

    void release(const Block& block) {
        std::lock_guard lock(mutex_);
        Chunk& chunk = std::prev(chunks_.upper_bound(block.executable))->second;
        chunk.give_back(block);
        if (&chunk != current_) remove_if_empty(chunk);
    }

    void use_anonymous_memory() {
        std::lock_guard lock(mutex_);
        if (std::exchange(backing_, CodeBacking::for_profiler) != CodeBacking::for_profiler) drain_chunks();
    }

    PoolUsage usage() {
        std::lock_guard lock(mutex_);
        PoolUsage usage;
        for (const auto& [address, chunk] : chunks_) {
            usage.allocated += chunk.allocated;
            usage.mapped += chunk.size;
        }
        return usage;
    }

private:
    Pool() : range_size_(choose_range_size()), range_(reserve_code_range(range_size_)) {
        around_process_copy([] { instance().before_fork(); }, [] { instance().mutex_.unlock(); });
    }

    void before_fork() {
        mutex_.lock();
        drain_chunks();
    }

    void drain_chunks() {
        make_current(nullptr);
        for (auto& [address, chunk] : chunks_) chunk.only_drains = true;
    }

    void make_current(Chunk* chunk) {
        if (Chunk* previous = std::exchange(current_, chunk)) remove_if_empty(*previous);
    }

    Chunk& add_chunk(size_t size) {
        std::byte* gap = range_;
        for (const auto& [address, chunk] : chunks_) {
            if (gap + size <= address) break;
            gap = chunk.executable + chunk.size;
        }
        if (gap + size > range_ + range_size_) {
            fail("cannot get executable memory: the pool's {} MiB are in use", range_size_ >> 20);
        }
        Chunk chunk{gap, map_code_views(gap, size, backing_), size, GranuleMap(size / granule)};
        if (!reuses_in_place_) chunk.retired.resize(size / code_page_size());
        return chunks_.emplace(gap, std::move(chunk)).first->second;
    }

    void remove_if_empty(Chunk& chunk) {
        if (chunk.allocated != 0) return;
        const std::byte* address = chunk.executable;
        unmap_code_views(chunk.executable, chunk.writable, chunk.size);
        chunks_.erase(address);
    }

    std::mutex mutex_;
    const bool reuses_in_place_ = code_is_reusable_in_place();
    const size_t range_size_;
    std::byte* range_;
    CodeBacking backing_ = CodeBacking::usual;
    std::map<const std::byte*, Chunk> chunks_;
    Chunk* current_ = nullptr;  // tried first, and kept even when empty, so never an oversized one
};

}  // namespace

Block allocate(size_t size) { return Pool::instance().allocate(size); }

void publish(const Block& block) { flush_instruction_cache(block.executable, block.size); }

void publish(const Block& block, std::span<const CodeFrame> frames) try {
    register_unwind_data(block.writable, block.executable, block.size, frames);
    publish(block);
} catch (...) {
    release(block);
    throw;
}

void release(const Block& block) noexcept {
    if (block.executable == nullptr) return;
    forget_unwind_data(block.executable);
    Pool::instance().release(block);
}

Block install(std::span<const std::byte> code) {
    Block block = allocate(code.size());
    std::copy(code.begin(), code.end(), block.writable);
    publish(block);
    return block;
}

void use_anonymous_memory() { Pool::instance().use_anonymous_memory(); }

PoolUsage pool_usage() { return Pool::instance().usage(); }

}  // namespace kiln::code
