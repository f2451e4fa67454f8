#include "corelib/native_memory.hpp"

#include <mutex>
#include <unordered_map>
#include <utility>

namespace kiln::corelib {
namespace {

/// The allocator's header, and the entry in the table.
constexpr size_t block_overhead = 80;

class NativeMemory : public vm::Part {
public:
    explicit NativeMemory(vm::Runtime& runtime)
        : frees_at_end_(!runtime.options().owns_process), charge_(&runtime.memory(), MemoryKind::native) {}

    ~NativeMemory() override {
        for (auto [memory, block] : blocks_) {
            if (frees_at_end_ && block.release != nullptr) block.release(memory);
        }
    }

    void add(void* memory, NativeBlock block) {
        std::lock_guard lock(mutex_);
        const auto [entry, is_new] = blocks_.try_emplace(memory, block);
        // If the address is known, native code has freed its earlier block.
        set_bytes(is_new ? bytes_ + block.size + block_overhead
                         : bytes_ + block.size - std::exchange(entry->second, block).size);
    }

    std::optional<NativeBlock> remove(void* memory) {
        std::lock_guard lock(mutex_);
        const auto entry = blocks_.extract(memory);
        if (entry.empty()) return std::nullopt;
        set_bytes(bytes_ - entry.mapped().size - block_overhead);
        return entry.mapped();
    }

private:
    /// Charges whole pages, so that most small blocks need no atomic operation.
    void set_bytes(size_t bytes) {
        bytes_ = bytes;
        charge_.set(bytes & ~size_t{4095});
    }

    const bool frees_at_end_;
    std::mutex mutex_;  ///< Guards what follows.
    std::unordered_map<void*, NativeBlock> blocks_;
    size_t bytes_ = 0;
    MemoryCharge charge_;
};

}  // namespace

void prepare_native_blocks(vm::Runtime& runtime) { runtime.part<NativeMemory>(); }

void add_native_block(Thread& thread, void* memory, NativeBlock block) {
    const LastErrorGuard keep_error;
    if (memory != nullptr) thread.runtime.part<NativeMemory>().add(memory, block);
}

std::optional<NativeBlock> remove_native_block(Thread& thread, void* memory) {
    const LastErrorGuard keep_error;
    return thread.runtime.part<NativeMemory>().remove(memory);
}

}  // namespace kiln::corelib
