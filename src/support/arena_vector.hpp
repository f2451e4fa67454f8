#pragma once

#include <cstdint>
#include <cstring>
#include <span>
#include <type_traits>

#include "support/arena.hpp"

namespace kiln {

/// A growable array of trivially copyable items in an arena. Copying it copies the handle, not the items.
template <class T>
class ArenaVector {
public:
    T* begin() const { return items_; }
    T* end() const { return items_ + size_; }
    T* data() const { return items_; }
    uint32_t size() const { return size_; }
    uint32_t capacity() const { return capacity_; }
    bool empty() const { return size_ == 0; }
    T& operator[](size_t index) const { return items_[index]; }
    T& back() const { return items_[size_ - 1]; }
    std::span<T> span() const { return {items_, size_}; }

    void reserve(Arena& arena, uint32_t capacity) {
        static_assert(std::is_trivially_copyable_v<T>);
        if (capacity <= capacity_) return;
        void* items = arena.allocate(sizeof(T[1]) * capacity, alignof(T));
        if (size_ != 0) std::memcpy(items, static_cast<const void*>(items_), sizeof(T[1]) * size_);
        items_ = static_cast<T*>(items);
        capacity_ = capacity;
    }

    void push_back(Arena& arena, T item) {
        if (size_ == capacity_) [[unlikely]]
            grow(arena);
        items_[size_++] = item;
    }

    void insert(Arena& arena, uint32_t index, T item) {
        push_back(arena, item);
        std::memmove(static_cast<void*>(items_ + index + 1), items_ + index, sizeof(T[1]) * (size_ - 1 - index));
        items_[index] = item;
    }

    void erase(uint32_t index) {
        std::memmove(static_cast<void*>(items_ + index), items_ + index + 1, sizeof(T[1]) * (--size_ - index));
    }

    void resize(Arena& arena, uint32_t size, T fill = T()) {
        if (size > capacity_) reserve(arena, size > capacity_ * 2 ? size : capacity_ * 2);
        for (uint32_t i = size_; i < size; ++i) items_[i] = fill;
        size_ = size;
    }

    void truncate(uint32_t size) { size_ = size; }
    void pop_back() { --size_; }
    void clear() { size_ = 0; }

private:
    [[gnu::noinline]] void grow(Arena& arena) { reserve(arena, capacity_ == 0 ? 4 : capacity_ * 2); }

    T* items_ = nullptr;
    uint32_t size_ = 0;
    uint32_t capacity_ = 0;
};

}  // namespace kiln
