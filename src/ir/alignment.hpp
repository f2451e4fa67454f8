#pragma once

#include "ir/function.hpp"

namespace kiln::ir {

/// Whether `base + offset` is certain to be a multiple of the size of `access`, a scalar. Pointers, explicit layouts
/// and packed structs can put a number anywhere, but objects and references are always aligned.
inline bool is_known_aligned(const Function& function, Value base, int64_t offset, Space space, Access access) {
    const uint32_t size = size_of(access);
    if (size == 1 || access == Access::ref) return true;
    auto bytes = static_cast<uint64_t>(offset);
    for (; function[base].op == Op::add; base = function[base].a()) {
        if (!function.is_constant(function[base].b())) return false;
        bytes += static_cast<uint64_t>(function[function[base].b()].imm);
    }
    if (function.is_constant(base)) return (bytes + static_cast<uint64_t>(function[base].imm)) % size == 0;
    return (space == Space::field || function[base].op == Op::thread) && bytes % size == 0;
}

}  // namespace kiln::ir
