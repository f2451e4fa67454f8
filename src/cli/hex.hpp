#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace kiln::cli {

/// Reads bytes as people paste them: `4889c8`, `48 89 C8`, `48-89-C8`, `{0x48, 0x89, 0xc8}` or `\x48\x89\xc8`.
/// The addresses and the text column of a dump from gdb, objdump, xxd, hexdump or od are left out.
std::vector<uint8_t> parse_hex(std::string_view text);

/// `4889c8`.
std::string to_hex(std::span<const uint8_t> bytes);

}  // namespace kiln::cli
