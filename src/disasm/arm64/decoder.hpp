#pragma once

// What listings need to know of an AArch64 instruction, besides its text.

#include <array>
#include <cstdint>
#include <optional>

#include "disasm/decoder.hpp"

namespace kiln::disasm::arm64 {

inline constexpr uint32_t instruction_size = 4;
/// As a base register. In most other places this number is the zero register.
inline constexpr uint32_t stack_pointer = 31;

struct Word {
    uint32_t field(unsigned lowest, unsigned width) const { return bits >> lowest & ((1U << width) - 1); }
    int64_t signed_field(unsigned lowest, unsigned width) const {
        return static_cast<int32_t>(bits << (32 - lowest - width)) >> (32 - width);
    }
    bool is(uint32_t mask, uint32_t pattern) const { return (bits & mask) == pattern; }
    uint32_t rd() const { return field(0, 5); }
    uint32_t rn() const { return field(5, 5); }

    bool is_page_address() const { return is(0x9F000000, 0x90000000); }
    bool is_literal_load() const { return is(0x3B000000, 0x18000000); }
    bool is_move_keeping() const { return is(0x7F800000, 0x72800000); }
    /// `ldp` or `stp`, in any addressing mode.
    bool is_pair() const { return is(0x3A000000, 0x28000000); }

    Flow flow() const;
    /// Where a direct branch at `address` goes.
    std::optional<uint64_t> branch_target(uint64_t address) const;
    /// What `adr`, `adrp` or a literal load at `address` refers to.
    std::optional<uint64_t> data_address(uint64_t address) const;
    /// What a load or store, or a 64-bit `add` or `sub`, adds to Rn, if that is a constant and leaves Rn as it is.
    std::optional<int64_t> displacement() const;

    uint32_t bits;
};

/// The general registers whose values follow from the instructions just before, since an address takes several.
class KnownRegisters {
public:
    std::optional<uint64_t> operator[](uint32_t number) const { return values_[number]; }
    void step(Word word, uint64_t address);

private:
    std::optional<uint64_t> result_of(Word word, uint64_t address) const;

    std::array<std::optional<uint64_t>, 32> values_{};
};

}  // namespace kiln::disasm::arm64
