#pragma once

#include <algorithm>
#include <cstdint>

#include "support/arena_vector.hpp"

namespace kiln::ir {

/// Follows the addresses that a function embeds, so that its code can be given other ones in another process. That is
/// sound if the compiler only adds offsets to them and tests them for equality. A pass that could learn more from an
/// address's bits must ignore them, or else call `note_examined`.
class Addresses {
public:
    /// `address` was made by adding to `source`. If they are equal, it points into data that the importer was given.
    struct Origin {
        int64_t address;
        int64_t source;
    };

    /// True of every address in the function, and of the few plain numbers that lie among them.
    bool may_include(int64_t bits) const { return bits >= low_ && bits <= high_; }

    void add(int64_t address) {
        if (address == 0) return;
        if (address < lowest) return note_examined();  // it could not be told from a number
        low_ = std::min(low_, address - reach);
        high_ = std::max(high_, address + reach);
    }
    void add_origin(Arena& arena, Origin origin) {
        if (!may_include(origin.address)) note_examined();
        origins_.push_back(arena, origin);
    }
    /// The code now depends on where things are in this process.
    void note_examined() { are_examined_ = true; }

    std::span<const Origin> origins() const { return origins_.span(); }
    bool are_examined() const { return are_examined_; }

    static constexpr int64_t lowest = int64_t{1} << 33;

private:
    static constexpr int64_t reach = int64_t{1} << 31;

    int64_t low_ = INT64_MAX;
    int64_t high_ = 0;
    bool are_examined_ = false;
    ArenaVector<Origin> origins_;
};

}  // namespace kiln::ir
