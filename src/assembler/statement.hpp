#pragma once

#include <Zydis/Encoder.h>

#include <kiln/x86/operands.hpp>
#include <span>

#include "assembler/spelling.hpp"

namespace kiln::assembler {

using Kind = x86::Operand::Kind;

struct Prefixes {
    ZydisInstructionAttributes attributes = 0;
    /// Bytes that go first whatever the instruction: `addr32`, `data16`, and segments.
    uint8_t raw[4] = {};
    uint8_t raw_count = 0;
    ZydisEncodableEncoding encoding = ZYDIS_ENCODABLE_ENCODING_DEFAULT;

    void add_raw(uint8_t byte);
    bool empty() const { return attributes == 0 && raw_count == 0; }
};

/// One instruction as its author wrote it.
struct Statement {
    static constexpr size_t max_operands = 5;

    Spelling spelling;
    Prefixes prefixes;
    bool near = false;      ///< A branch must not take the short form.
    bool absolute = false;  ///< Its label stands for an address, not for a distance from `rip`.
    x86::Operand operands[max_operands];
    size_t count = 0;
    std::optional<x86::Rounding> rounding;

    ZydisMnemonic mnemonic() const { return spelling.mnemonic(); }
    std::span<x86::Operand> list() { return {operands, count}; }
    std::span<const x86::Operand> list() const { return {operands, count}; }

    /// Throws `Error` when there are too many.
    void add(const x86::Operand& operand);

    /// The first operand of a kind, or null.
    const x86::Operand* find(Kind kind) const {
        for (const x86::Operand& operand : list()) {
            if (operand.kind == kind) return &operand;
        }
        return nullptr;
    }
    x86::Operand* find(Kind kind) { return const_cast<x86::Operand*>(static_cast<const Statement*>(this)->find(kind)); }

    bool is_evex_only() const;
};

/// Validates each operand, and rewrites assemblers' shorthands into the forms that Zydis knows.
void normalise(Statement& statement);

}  // namespace kiln::assembler
