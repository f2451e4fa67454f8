#pragma once

#include "assembler/statement.hpp"

namespace kiln::assembler {

struct Encoding {
    uint8_t bytes[24];
    uint8_t length = 0;
    uint8_t displacement_at = 0;  ///< Of a memory operand.
};

bool takes_branch_target(ZydisMnemonic mnemonic);

/// True for a call or jump to a label or an address.
bool is_direct_branch(const Statement& statement);

/// Encodes a normalised statement, or throws `Error` with the cause. A direct branch gets its shortest form, with the
/// distance left as zero.
Encoding encode(const Statement& statement);

/// The encoding, if the statement has one. Every memory operand must have its size.
std::optional<Encoding> try_encode(const Statement& statement);

/// The sizes that the statement's memory operand can have.
struct MemorySizes {
    uint16_t sizes[8];
    size_t count = 0;
};

MemorySizes possible_sizes(Statement statement);

/// Finds out why a statement has no encoding, and throws `Error` with that.
[[noreturn]] void fail_to_encode(const Statement& statement);

}  // namespace kiln::assembler
