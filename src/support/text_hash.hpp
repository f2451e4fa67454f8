#pragma once

#include <string_view>

#include "support/bits.hpp"

namespace kiln {

/// A third of the cost of `std::hash` on a name. Starting a runtime hashes some 3,000 of them.
inline uint64_t hash_text(std::string_view text) {
    uint64_t hash = text.size();
    if (text.size() < 8) {
        for (const char letter : text) hash = hash << 8 | static_cast<uint8_t>(letter);
        return hash_mix(hash_mix(0, hash), 0);
    }
    const char* last = text.data() + text.size() - 8;
    for (const char* at = text.data(); at < last; at += 8) hash = hash_mix(hash, load_unaligned<uint64_t>(at));
    return hash_mix(hash_mix(hash, load_unaligned<uint64_t>(last)), 0);
}

}  // namespace kiln
