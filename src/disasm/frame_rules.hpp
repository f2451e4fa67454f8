#pragma once

#include <cstdint>
#include <span>
#include <string>

namespace kiln::disasm {

/// DWARF call frame instructions for x86-64 code in the JIT's style, as `DebuggerEntry` takes them. They are worked out
/// by following the code, so that generating it need record nothing.
///
/// `block` is the code, of `code_size` bytes, and then its jump tables. `entries` are the offsets that are called. Code
/// that no path reaches is taken for a landing pad, which runs inside the whole frame.
std::string derive_frame_rules(std::span<const uint8_t> block, size_t code_size, std::span<const uint32_t> entries);

/// The same for AArch64.
std::string derive_arm64_frame_rules(std::span<const uint8_t> code, std::span<const uint32_t> entries);

}  // namespace kiln::disasm
