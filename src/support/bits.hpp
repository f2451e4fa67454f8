#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

namespace kiln {

/// `alignment` is a power of two.
template <class T>
constexpr T align_up(T value, size_t alignment) {
    return static_cast<T>((value + static_cast<T>(alignment - 1)) & ~static_cast<T>(alignment - 1));
}

constexpr bool fits_i32(int64_t value) { return value == static_cast<int32_t>(value); }

template <class T>
T load_unaligned(const void* address) {
    T value;
    std::memcpy(&value, address, sizeof(T));
    return value;
}

template <class T>
void store_unaligned(void* address, T value) {
    std::memcpy(address, &value, sizeof(T));
}

/// Folds `value` into a running hash.
constexpr uint64_t hash_mix(uint64_t hash, uint64_t value) {
    hash = (hash ^ value) * 0x9E3779B97F4A7C15ULL;
    return hash ^ (hash >> 32);
}

}  // namespace kiln
