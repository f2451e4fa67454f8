#pragma once

#include <cstdint>
#include <string>

namespace kiln::disasm::dwarf {

// Call frame instructions, as `DebuggerEntry` takes them. The CFA is the stack pointer before the call.

inline void append_uleb128(std::string& out, uint64_t value) {
    for (; value >= 0x80; value >>= 7) out += static_cast<char>(value | 0x80);
    out += static_cast<char>(value);
}

inline void advance(std::string& rules, uint32_t distance) {
    constexpr char advance_loc4 = 0x04;
    (rules += advance_loc4).append(reinterpret_cast<const char*>(&distance), sizeof distance);
}

/// The CFA is `depth` above the register.
inline void define_frame(std::string& rules, uint32_t column, int64_t depth) {
    constexpr char def_cfa = 0x0c;
    append_uleb128(rules += def_cfa, column);
    append_uleb128(rules, static_cast<uint64_t>(depth));
}

/// The register is saved `depth` below the CFA, or is unchanged if that is 0.
inline void define_saved(std::string& rules, uint32_t column, int64_t depth) {
    constexpr uint32_t same_value = 0x08, saved_at = 0x80;
    rules += static_cast<char>(depth != 0 ? saved_at | column : same_value);
    append_uleb128(rules, depth != 0 ? static_cast<uint64_t>(depth / 8) : column);
}

}  // namespace kiln::disasm::dwarf
