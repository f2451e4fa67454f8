#pragma once

// Alias analysis.

#include "opt/context.hpp"

namespace kiln::opt {

/// A set of alias classes, one bit each. Memory is partitioned by `Space`, by offset, and by whether it holds
/// references.
using Classes = uint64_t;
inline constexpr Classes all_memory = UINT64_MAX;

/// The memory that an instruction reads or writes.
struct Location {
    Classes classes = 0;
    int64_t offset = 0;
    uint32_t size = 0;      // 0 if only the classes are known
    Value base = no_value;  // none for an absolute address
    Value root = no_value;  // what `base` was derived from
    bool is_field = false;
};

/// Splits an address into base and offset as `Location` does, so an absolute address has no base.
inline Offset address_of(const Function& function, Value pointer, int64_t offset) {
    auto [base, bytes] = split_offset(function, pointer, offset);
    if (!function.is_constant(base)) return {base, bytes};
    return {no_value, static_cast<int64_t>(static_cast<uint64_t>(bytes) + function[base].imm)};
}

Location location_read_by(const Function& function, const Inst& load);

/// Has no classes if the instruction changes nothing. A load that acquires counts as writing everything.
Location location_written_by(const Function& function, const Inst& inst);

/// The load of the flag that a side exit tests. It is repeated each time, but orders no other access.
inline bool is_exit_flag(const Inst& inst) { return inst.is_volatile && inst.space == Space::invariant; }

inline bool may_write(const Inst& inst) {
    return has_any(inst.op, writes) || (inst.is_volatile && !is_exit_flag(inst));
}

bool may_overlap(const Function& function, const Location& written, const Location& read);

Classes classes_written_in(const Function& function, BlockId block);

}  // namespace kiln::opt
