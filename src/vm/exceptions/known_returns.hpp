#pragma once

#include <array>
#include <cstdint>

#include "support/bits.hpp"

namespace kiln::vm {

struct CompiledMethod;

/// The code that a thread's stack walks have lately found at return addresses. A deep stack repeats the same few calls,
/// and each throw walks the same frames several times.
class KnownReturns {
public:
    struct Entry {
        const void* return_address = nullptr;
        const CompiledMethod* method = nullptr;  ///< null for a stub
        uint32_t site = 0;
    };

    /// Call it before a walk, with `CodeMap::changes`. The code of the frames to be walked cannot change afterwards.
    void forget_if_changed(uint64_t changes) {
        if (changes != changes_) entries_ = {};
        changes_ = changes;
    }

    /// It may hold another address.
    Entry& place_of(const void* return_address) {
        return entries_[hash_mix(0, reinterpret_cast<uintptr_t>(return_address)) % entries_.size()];
    }

private:
    uint64_t changes_ = 0;
    std::array<Entry, 64> entries_;
};

}  // namespace kiln::vm
