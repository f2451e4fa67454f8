#pragma once

#include <span>

#include "c_base/boundary.hpp"

namespace kiln::c {

/// An array argument, which may be null only if it is empty.
template <class T>
std::span<const T> array_of(const T* items, size_t count, const char* parameter) {
    return {count == 0 ? items : &required(items, parameter), count};
}

}  // namespace kiln::c
