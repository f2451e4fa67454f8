#pragma once

#include "metadata/image.hpp"

// Which methods have a virtual slot. Slots are numbered in order of declaration, after the parent's.

namespace kiln::types {

constexpr bool can_add_slots(uint32_t type_flags) {
    return (type_flags & (metadata::type_flags::sealed | metadata::type_flags::interface)) == 0;
}

constexpr bool takes_new_slot(uint32_t method_flags) {
    namespace flags = metadata::method_flags;
    constexpr uint32_t wanted = flags::virtual_ | flags::new_slot;
    return (method_flags & (wanted | flags::final | flags::static_)) == wanted;
}

/// The slots that a TypeDef adds, for its methods before `end` if that is one of them.
inline uint32_t count_new_slots(const metadata::Image& image, metadata::Token type, metadata::Token end = {}) {
    if (!can_add_slots(image.type_def(type).flags())) return 0;
    uint32_t count = 0;
    for (metadata::Token method : image.methods_of(type)) {
        if (method == end) break;
        count += takes_new_slot(image.method_def(method).flags());
    }
    return count;
}

}  // namespace kiln::types
