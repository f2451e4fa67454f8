// The memory behind `NativeMemory`, `Marshal.AllocHGlobal` and `Marshal.AllocCoTaskMem`. It is tracked in an embedded
// runtime, which frees it when it ends, and in any runtime that has a memory limit.

#include "corelib/unix/native_memory.hpp"

#include <cstdlib>
#include <mutex>
#include <optional>
#include <unordered_map>

#include "corelib/unix/shim.hpp"
#include "os/last_error.hpp"
#include "vm/memory_limit.hpp"

namespace kiln::corelib {
namespace {

/// `malloc`'s header, and the entry in the table.
constexpr size_t block_overhead = 80;

struct Block {
    size_t size;
    bool ends_with_runtime;
};

class NativeMemory : public vm::Part {
public:
    explicit NativeMemory(vm::Runtime& runtime)
        : frees_at_end_(!runtime.options().owns_process), charge_(&runtime.memory(), MemoryKind::native) {}

    ~NativeMemory() override {
        for (auto [memory, block] : blocks_) {
            if (frees_at_end_ && block.ends_with_runtime) std::free(memory);
        }
    }

    void add(void* memory, Block block) {
        std::lock_guard lock(mutex_);
        const auto [entry, is_new] = blocks_.try_emplace(memory, block);
        // If the address is known, native code has freed its earlier block.
        set_bytes(is_new ? bytes_ + block.size + block_overhead
                         : bytes_ + block.size - std::exchange(entry->second, block).size);
    }

    std::optional<Block> remove(void* memory) {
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
    std::unordered_map<void*, Block> blocks_;
    size_t bytes_ = 0;
    MemoryCharge charge_;
};

NativeMemory& blocks_of(Thread& thread) { return thread.runtime.part<NativeMemory>(); }

/// Null if `growth` more bytes do not fit, or if `make` fails. Keeps the `errno` that `make` leaves.
template <class Make>
void* allocate_block(Thread& thread, Block block, size_t growth, Make make) {
    MemoryCharge reserved(&thread.runtime.memory(), MemoryKind::native);
    if (thread.runtime.memory().has_limit() && !vm::try_charge(thread, reserved, growth)) return nullptr;
    void* memory = make();
    const LastErrorGuard keep_error;
    if (memory != nullptr) blocks_of(thread).add(memory, block);
    return memory;
}

void* allocate(Thread& thread, size_t size) {
    return allocate_block(thread, {size, true}, size, [&] { return call_shim<"Malloc", void*>(thread, size); });
}

void* allocate_zeroed(Thread& thread, size_t count, size_t each) {
    size_t size = 0;
    if (__builtin_mul_overflow(count, each, &size)) return nullptr;
    return allocate_block(thread, {size, true}, size, [&] { return call_shim<"Calloc", void*>(thread, count, each); });
}

void* allocate_aligned(Thread& thread, size_t alignment, size_t size) {
    return allocate_block(thread, {size, true}, size,
                          [&] { return call_shim<"AlignedAlloc", void*>(thread, alignment, size); });
}

/// A block that native code allocated stays its responsibility, but is counted from here on.
template <ShimName name, class... Alignment>
void* reallocate(Thread& thread, void* memory, size_t size, Alignment... alignment) {
    const std::optional<Block> old = blocks_of(thread).remove(memory);
    const Block block{size, memory == nullptr || (old && old->ends_with_runtime)};
    void* moved =
        allocate_block(thread, block, size, [&] { return call_shim<name, void*>(thread, memory, alignment..., size); });
    if (moved == nullptr && old) blocks_of(thread).add(memory, *old);
    return moved;
}

void* reallocate_aligned(Thread& thread, void* memory, size_t alignment, size_t size) {
    return reallocate<"AlignedRealloc">(thread, memory, size, alignment);
}

/// By convention this memory's ownership passes to and from native code, so the runtime never frees it.
void* allocate_for_native_code(Thread& thread, int32_t signed_size) {
    const size_t size = std::max(static_cast<uint32_t>(signed_size), 1U);
    const auto make = [&] { return std::malloc(size); };
    void* memory = thread.runtime.memory().has_limit() ? allocate_block(thread, {size, false}, size, make) : make();
    if (memory == nullptr) throw std::bad_alloc();
    return memory;
}

template <ShimName name, auto function>
Native tracked() {
    static const Native replacement = native<function>(shim_library, name.text);
    return vm::redirected(shim_library, name.text, [](vm::Runtime& runtime) {
        return runtime.options().owns_process && !runtime.memory().has_limit() ? nullptr : &replacement;
    });
}

}  // namespace

void own_memory(Thread& thread, void* memory, size_t size) {
    const LastErrorGuard keep_error;
    if (memory != nullptr) blocks_of(thread).add(memory, {size, true});
}

void free_owned_memory(Thread& thread, void* memory) {
    const LastErrorGuard keep_error;
    blocks_of(thread).remove(memory);
    std::free(memory);
}

void add_shim_memory_natives(Natives& natives) {
    natives.add({
        tracked<"Malloc", allocate>(),
        tracked<"Calloc", allocate_zeroed>(),
        tracked<"AlignedAlloc", allocate_aligned>(),
        tracked<"Realloc", reallocate<"Realloc">>(),
        tracked<"AlignedRealloc", reallocate_aligned>(),
        tracked<"Free", free_owned_memory>(),
        tracked<"AlignedFree", free_owned_memory>(),
        native<allocate_for_native_code>("System.Runtime.InteropServices.Marshal", "AllocCoTaskMem"),
    });
}

}  // namespace kiln::corelib
