#include "assembler/text/dialect.hpp"

#include "assembler/text/lexer.hpp"
#include "assembler/text/lines.hpp"

namespace kiln::assembler {
namespace {

using enum Dialect::Family;

/// `.L3:`, `.LC0:`, `.LBB0_2:`, `.L.str:`.
bool is_compiler_label(std::string_view word) {
    if (!word.starts_with(".L") || !word.ends_with(':')) return false;
    word = word.substr(2, word.size() - 3);
    if (word.starts_with("BB") || word.starts_with("CPI") || word.starts_with(".str")) return true;
    return is_made_of(word.substr(word.starts_with('C')), decimal_digits);
}

bool is_nasm(const std::string& first, const std::string& second, std::string_view line) {
    if (line.find("[rel ") != std::string_view::npos) return true;
    if (second.empty()) return false;
    return is_one_of(first, {"section", "segment", "global", "bits", "[bits", "default", "times", "%define"}) ||
           is_one_of(second, {"times", "resb", "resw", "resd", "resq"});
}

/// The name that a line defines, if it is not a single word; otherwise empty.
std::string_view long_name_in(std::string_view line) {
    if (!line.ends_with(':')) return {};
    std::string_view name = line.substr(0, line.size() - 1);
    if (name.starts_with('"')) return name.size() > 2 && name.ends_with('"') ? name : std::string_view();
    bool is_long = name.find_first_of("(<") != std::string_view::npos || name.find("::") != std::string_view::npos;
    bool has_more = name.find(": ") != std::string_view::npos || name.find_first_of(";\"'") != std::string_view::npos;
    return is_long && !has_more && !name.starts_with('/') ? name : std::string_view();
}

}  // namespace

Dialect detect_dialect(std::string_view text, bool is_listing) {
    Dialect dialect;
    bool says_gnu = false;
    bool looks_gnu = false;
    Dialect::Family other = unknown;
    while (!text.empty()) {
        std::string_view line = take_line(text);
        line = trimmed(line.substr(0, std::min({line.find(';'), line.find(" #"), line.find("\t#"), line.find("//")})));
        if (line.empty() || line.starts_with('#')) continue;
        if (std::string_view name = long_name_in(line); !name.empty()) {
            dialect.long_names.insert(name);
            // A listing's calls give the name without quotes.
            if (is_listing && name.starts_with('"') && name.ends_with(")\""))
                dialect.long_names.insert(name.substr(1, name.size() - 2));
        }
        if (is_listing) continue;
        std::string_view rest = line;
        std::string_view word = take_word(rest);
        std::string first = lower_case(word);
        std::string second = lower_case(take_word(rest));
        says_gnu |= first == ".intel_syntax";
        dialect.from_compiler |= first == ".file" || first == ".ident";
        looks_gnu |= is_compiler_label(word) || is_one_of(first, {".globl", ".global", ".section"});
        if (first == ".code" || (second == "proc" && !is_one_of(first, {"call", "jmp", "global", "extern"})))
            other = masm;
        if (other == unknown && is_nasm(first, second, line)) other = nasm;
    }
    looks_gnu |= dialect.from_compiler || !dialect.long_names.empty();
    dialect.family = is_listing ? listing : says_gnu || (looks_gnu && other == unknown) ? gnu : other;
    return dialect;
}

bool is_from_windows_tool(std::string_view text) {
    while (!text.empty()) {
        const std::string_view line = trimmed(take_line(text));
        if (line.starts_with(".seh_proc") || line.ends_with("file format pe-x86-64") ||
            line.ends_with("file format pei-x86-64") ||
            (line.starts_with("; Emitting ") && line.ends_with("Windows"))) {
            return true;
        }
    }
    return false;
}

}  // namespace kiln::assembler
