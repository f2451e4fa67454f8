#pragma once

// What the placement functions share.

#include <algorithm>

#include "abi/placement.hpp"

namespace kiln::abi {

Placement place_sysv(const Signature& signature);
Placement place_win64(const Signature& signature);
Placement place_aarch64(const Signature& signature);
Placement place_arm32(const Signature& signature);

/// Calls `visit(scalar, offset)` for every scalar within `type`.
template <class Visit>
void for_each_scalar(const Type& type, uint32_t offset, const Visit& visit) {
    if (!type.is_aggregate()) return visit(type, offset);
    for (const Member& member : type.members) {
        for (uint32_t i = 0; i < member.count; ++i) {
            for_each_scalar(member.type, offset + member.offset + i * member.type.size, visit);
        }
    }
}

/// Cuts a value into pieces of `step` bytes, asking `locate(n)` for the place of each in turn.
template <class Locate>
ValuePlacement split(const Type& type, uint32_t step, Locate locate) {
    ValuePlacement value;
    for (uint32_t offset = 0; offset < type.size; offset += step) {
        value.pieces.push_back({locate(offset / step), offset, std::min(step, type.size - offset)});
    }
    return value;
}

inline ValuePlacement whole(const Type& type, Location location) { return {{{location, 0, type.size}}}; }

inline ValuePlacement by_address(Location location, Abi abi) { return {{{location, 0, pointer_size(abi)}}, true}; }

}  // namespace kiln::abi
