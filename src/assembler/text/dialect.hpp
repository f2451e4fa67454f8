#pragma once

#include <cstdint>
#include <set>
#include <string_view>

namespace kiln::assembler {

/// Whose text this is. It matters where assemblers read the same words differently; with `unknown` those are refused.
struct Dialect {
    enum class Family : uint8_t { unknown, gnu, nasm, masm, listing };

    Family family = Family::unknown;
    bool from_compiler = false;  ///< Its `;` is never a comment.
    /// Labels that are more than one word, as in `square(int):`.
    std::set<std::string_view> long_names;

    bool is(Family other) const { return family == other; }
    bool has_plain_strings() const { return is(Family::nasm) || is(Family::masm); }
};

/// Judges by the directives that start lines.
Dialect detect_dialect(std::string_view text, bool is_listing);

/// Whether a compiler or a disassembler says in the text that the code is for Windows.
bool is_from_windows_tool(std::string_view text);

}  // namespace kiln::assembler
