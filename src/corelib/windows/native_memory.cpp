// The system's allocators, for a runtime that tracks native memory.

#include "corelib/native_memory.hpp"

#include "corelib/windows/win32.hpp"

// Blocks pass between the framework and native code, so they must come from its C library, which need not be kiln's.
#define KILN_C_LIBRARY(Function, name) KILN_IMPORT_AS(Function, "ucrtbase.dll", name)
#define KILN_COM(Function, name) KILN_IMPORT_AS(Function, "combase.dll", name)

namespace kiln::corelib {
namespace {

void free_plain(void* memory) { KILN_C_LIBRARY(void(void*), free)(memory); }
void free_aligned(void* memory) { KILN_C_LIBRARY(void(void*), _aligned_free)(memory); }
void free_local(void* memory) { LocalFree(memory); }
void free_task_memory(void* memory) { KILN_COM(void(void*), CoTaskMemFree)(memory); }

template <class Function, class... Args>
void* allocate_with(Thread& thread, NativeBlock block, Function function, Args... arguments) {
    return allocate_native_block(thread, block, [&] { return call_blocking(thread, function, arguments...); });
}

template <class Function, class... Args>
void* reallocate_with(Thread& thread, void* memory, NativeBlock block, Function function, Args... arguments) {
    return reallocate_native_block(thread, memory, block,
                                   [&] { return call_blocking(thread, function, memory, block.size, arguments...); });
}

void* allocate(Thread& thread, size_t size) {
    return allocate_with(thread, {size, free_plain}, KILN_C_LIBRARY(void*(size_t), malloc), size);
}

void* allocate_zeroed(Thread& thread, size_t count, size_t each) {
    size_t size = 0;
    if (__builtin_mul_overflow(count, each, &size)) return nullptr;
    return allocate_with(thread, {size, free_plain}, KILN_C_LIBRARY(void*(size_t, size_t), calloc), count, each);
}

void* reallocate(Thread& thread, void* memory, size_t size) {
    return reallocate_with(thread, memory, {size, free_plain}, KILN_C_LIBRARY(void*(void*, size_t), realloc));
}

void* allocate_aligned(Thread& thread, size_t size, size_t alignment) {
    return allocate_with(thread, {size, free_aligned}, KILN_C_LIBRARY(void*(size_t, size_t), _aligned_malloc), size,
                         alignment);
}

void* reallocate_aligned(Thread& thread, void* memory, size_t size, size_t alignment) {
    return reallocate_with(thread, memory, {size, free_aligned},
                           KILN_C_LIBRARY(void*(void*, size_t, size_t), _aligned_realloc), alignment);
}

void* allocate_local(Thread& thread, UINT flags, size_t size) {
    return allocate_with(thread, {size, free_local}, LocalAlloc, flags, size);
}

void* reallocate_local(Thread& thread, void* memory, size_t size, UINT flags) {
    return reallocate_with(thread, memory, {size, free_local}, LocalReAlloc, flags);
}

/// By convention this memory's ownership passes to and from native code, so the runtime never frees it.
void* allocate_task_memory(Thread& thread, size_t size) {
    return allocate_with(thread, {size, nullptr}, KILN_COM(void*(size_t), CoTaskMemAlloc), size);
}

void* reallocate_task_memory(Thread& thread, void* memory, size_t size) {
    const auto move = KILN_COM(void*(void*, size_t), CoTaskMemRealloc);
    if (size != 0) return reallocate_with(thread, memory, {size, nullptr}, move);
    remove_native_block(thread, memory);  // this frees it
    return move(memory, size);
}

/// Null is also how `LocalFree` reports success.
template <void (*function)(void*)>
void* release(Thread& thread, void* memory) {
    remove_native_block(thread, memory);
    function(memory);
    return nullptr;
}

template <auto function>
Native tracked(std::string_view library, std::string_view name) {
    return replaced_if<function, tracks_native_memory>(library, name);
}

bool has_memory_limit(vm::Runtime& runtime) { return runtime.memory().has_limit(); }

template <auto function>
Native counted(std::string_view name) {
    return replaced_if<function, has_memory_limit>("ole32.dll", name);
}

}  // namespace

void add_native_memory_natives(Natives& natives) {
    constexpr std::string_view c_library = "ucrtbase.dll";
    natives.add({
        tracked<allocate>(c_library, "malloc"),
        tracked<allocate_zeroed>(c_library, "calloc"),
        tracked<reallocate>(c_library, "realloc"),
        tracked<release<free_plain>>(c_library, "free"),
        tracked<allocate_aligned>(c_library, "_aligned_malloc"),
        tracked<reallocate_aligned>(c_library, "_aligned_realloc"),
        tracked<release<free_aligned>>(c_library, "_aligned_free"),
        tracked<allocate_local>(kernel32, "LocalAlloc"),
        tracked<reallocate_local>(kernel32, "LocalReAlloc"),
        tracked<release<free_local>>(kernel32, "LocalFree"),
        counted<allocate_task_memory>("CoTaskMemAlloc"),
        counted<reallocate_task_memory>("CoTaskMemRealloc"),
        counted<release<free_task_memory>>("CoTaskMemFree"),
    });
}

}  // namespace kiln::corelib
