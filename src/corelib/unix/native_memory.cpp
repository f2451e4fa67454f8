// The shim's allocators, for a runtime that tracks native memory.

#include "corelib/native_memory.hpp"

#include <algorithm>
#include <cstdlib>

#include "corelib/unix/shim.hpp"

namespace kiln::corelib {
namespace {

void* allocate(Thread& thread, size_t size) {
    return allocate_native_block(thread, {size, std::free}, [&] { return call_shim<"Malloc", void*>(thread, size); });
}

void* allocate_zeroed(Thread& thread, size_t count, size_t each) {
    size_t size = 0;
    if (__builtin_mul_overflow(count, each, &size)) return nullptr;
    return allocate_native_block(thread, {size, std::free},
                                 [&] { return call_shim<"Calloc", void*>(thread, count, each); });
}

void* allocate_aligned(Thread& thread, size_t alignment, size_t size) {
    return allocate_native_block(thread, {size, std::free},
                                 [&] { return call_shim<"AlignedAlloc", void*>(thread, alignment, size); });
}

template <ShimName name, class... Alignment>
void* reallocate(Thread& thread, void* memory, size_t size, Alignment... alignment) {
    return reallocate_native_block(thread, memory, {size, std::free},
                                   [&] { return call_shim<name, void*>(thread, memory, alignment..., size); });
}

void* reallocate_aligned(Thread& thread, void* memory, size_t alignment, size_t size) {
    return reallocate<"AlignedRealloc">(thread, memory, size, alignment);
}

/// By convention this memory's ownership passes to and from native code, so the runtime never frees it.
void* allocate_for_native_code(Thread& thread, int32_t signed_size) {
    const size_t size = std::max(static_cast<uint32_t>(signed_size), 1U);
    const auto make = [&] { return std::malloc(size); };
    void* memory = thread.runtime.memory().has_limit() ? allocate_native_block(thread, {size, nullptr}, make) : make();
    if (memory == nullptr) throw std::bad_alloc();
    return memory;
}

template <ShimName name, auto function>
Native tracked() {
    static const Native replacement = native<function>(shim_library, name.text);
    return vm::redirected(shim_library, name.text,
                          [](vm::Runtime& runtime) { return tracks_native_memory(runtime) ? &replacement : nullptr; });
}

}  // namespace

void own_memory(Thread& thread, void* memory, size_t size) { add_native_block(thread, memory, {size, std::free}); }

void free_owned_memory(Thread& thread, void* memory) {
    const LastErrorGuard keep_error;
    remove_native_block(thread, memory);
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
