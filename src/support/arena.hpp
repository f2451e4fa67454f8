#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <new>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>

#include "support/bits.hpp"
#include "support/memory_account.hpp"

namespace kiln {

/// Bump allocation, freed all at once. Runs no destructors, and is not synchronised.
class Arena {
public:
    class Listener {
    public:
        virtual void chunk_added(const void* start, size_t size) = 0;

    protected:
        ~Listener() = default;
    };

    Arena() = default;
    /// Keeps what it reserves on the account, which may be null. An arena with a listener is one of many, so it starts
    /// small.
    Arena(MemoryAccount* account, MemoryKind kind, Listener* listener = nullptr)
        : reserved_(account, kind), listener_(listener) {}
    Arena(const Arena&) = delete;
    Arena& operator=(const Arena&) = delete;
    ~Arena();

    /// Uninitialised memory.
    void* allocate(size_t size, size_t alignment = alignof(void*)) {
        uintptr_t start = align_up(next_, alignment);
        if (start + size > end_) return allocate_in_new_chunk(size, alignment);
        next_ = start + size;
        return reinterpret_cast<void*>(start);
    }

    void* allocate_zeroed(size_t size, size_t alignment = alignof(void*)) {
        return size == 0 ? allocate(0, alignment) : std::memset(allocate(size, alignment), 0, size);
    }

    template <class T, class... Args>
    T* make(Args&&... args) {
        static_assert(std::is_trivially_destructible_v<T>);
        return new (allocate(sizeof(T), alignof(T))) T{std::forward<Args>(args)...};
    }

    /// `count` value-initialised elements.
    template <class T>
    std::span<T> array(size_t count) {
        static_assert(std::is_trivially_destructible_v<T>);
        T* items = static_cast<T*>(allocate(sizeof(T[1]) * count, alignof(T)));
        for (size_t i = 0; i < count; ++i) new (items + i) T();
        return {items, count};
    }

    template <class T>
    std::span<T> copy(std::span<const T> source) {
        static_assert(std::is_trivially_copyable_v<T>);
        T* items = static_cast<T*>(allocate(source.size_bytes(), alignof(T)));
        if (!source.empty()) std::memcpy(static_cast<void*>(items), source.data(), source.size_bytes());
        return {items, source.size()};
    }

    /// The copy is followed by a NUL.
    std::string_view copy(std::string_view text);

    /// Bytes taken from the system so far.
    size_t reserved() const { return reserved_.bytes(); }

private:
    struct Chunk {
        Chunk* previous;
    };

    void* allocate_in_new_chunk(size_t size, size_t alignment);

    uintptr_t next_ = 0;
    uintptr_t end_ = 0;
    Chunk* last_ = nullptr;
    MemoryCharge reserved_;
    Listener* listener_ = nullptr;
};

}  // namespace kiln
