#include "assembler/text/listing.hpp"

#include <charconv>
#include <set>
#include <vector>

#include "assembler/registers.hpp"
#include "assembler/text/jit_listing.hpp"
#include "assembler/text/lexer.hpp"
#include "assembler/text/lines.hpp"
#include "support/error.hpp"

namespace kiln::assembler {
namespace {

using Lines = std::vector<std::string_view>;
constexpr size_t npos = std::string_view::npos;

bool has(std::string_view text, std::string_view part) { return text.find(part) != npos; }

std::optional<uint64_t> hexadecimal(std::string_view text) {
    if (text.starts_with("0x")) text.remove_prefix(2);
    uint64_t value = 0;
    auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, 16);
    return error == std::errc() && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

std::string label_at(uint64_t address) { return fmt::format("L{:04x}", address); }

/// A line of objdump or gdb: `  1f:<tab>89 f8<tab>mov eax,edi`, `=> 0x401000 <+4>:<tab>ret`.
struct Row {
    uint64_t address = 0;
    size_t byte_count = 0;
    std::string_view text;
};

std::optional<Row> read_row(std::string_view line) {
    line = trimmed(line);
    if (line.starts_with("=> ")) line.remove_prefix(3);
    size_t end = line.find_first_of(" :");
    std::optional<uint64_t> address = end == npos ? std::nullopt : hexadecimal(line.substr(0, end));
    size_t colon = !address ? npos : line.substr(end).starts_with(" <") ? line.find(">:", end) + 1 : end;
    if (colon == npos || line[colon] != ':') return std::nullopt;
    Row row{*address, 0, trimmed(line.substr(colon + 1))};
    for (std::string_view rest = row.text;; row.text = rest, ++row.byte_count) {
        std::string_view word = take_word(rest);
        if (word.size() != 2 || !is_made_of(word, hexadecimal_digits)) break;
    }
    return row;
}

/// objdump's `0000000000001139 <main>:`.
std::string_view heading_in(std::string_view line) {
    std::string_view address = take_word(line);
    bool is_heading = address.size() >= 8 && hexadecimal(address) && line.starts_with('<') && line.ends_with(">:");
    return is_heading ? line.substr(1, line.size() - 3) : std::string_view();
}

/// False for a line that could be a numbered label, as in `1: db 10`.
bool starts_dump(std::string_view line) {
    if (!heading_in(line).empty()) return true;
    std::optional<Row> row = read_row(line);
    if (!row) return false;
    line = trimmed(line);
    std::string_view first = trimmed(line.substr(line.find(':') + 1)).substr(0, 2);
    return line.starts_with("0x") || line.starts_with("=> ") ||
           (row->byte_count != 0 && first != "db" && first != "dd");
}

/// Gives each function that a listing names a label, unless an earlier one has that name.
class Headings {
public:
    std::string label(std::string_view name) {
        if (name.empty() || find_register(lower_case(name)) || !seen_.insert(name).second) return {};
        return fmt::format("\"{}\":", name);
    }

private:
    std::set<std::string_view> seen_;
};

/// objdump's and gdb's listings, whose branches give addresses.
class Dump {
public:
    explicit Dump(const Lines& lines) {
        for (std::string_view line : lines) {
            std::optional<Row> row = read_row(line);
            if (!row || row->text.empty()) continue;
            if (row->text.starts_with("R_"))
                relocated_ = true;
            else
                addresses_.insert(row->address);
        }
    }

    std::string convert(std::string_view line) {
        if (std::string_view name = heading_in(line); !name.empty()) return headings_.label(name);
        std::optional<Row> row = read_row(line);
        if (!row) {
            if (trimmed(line) == "...") fail("the listing leaves out a run of zeros: use `objdump -z`");
            return is_remark(trimmed(line)) ? std::string() : std::string(line);
        }
        if (row->text.empty()) return {};  // the rest of a long instruction's bytes
        if (row->text.starts_with("R_")) {
            std::string_view type = take_word(row->text);
            fail("the linker has yet to fill in `{}` here ({}): give the compiler's assembly text instead", row->text,
                 type);
        }
        if (has(row->text, "%"))
            fail("this listing is in AT&T syntax: use `objdump -M intel`, or in gdb `set disassembly-flavor intel`");
        std::string margin = label_at(row->address) + ": ";
        margin.resize(std::max<size_t>(margin.size(), row->text.data() - line.data()), ' ');
        return margin + instruction(*row);
    }

private:
    static bool is_remark(std::string_view line) {
        return has(line, "file format ") || line.starts_with("Disassembly of ") || line.starts_with("Dump of ") ||
               line.starts_with("End of assembler") || line.starts_with("Address range ") || line.starts_with("(gdb)");
    }

    std::string instruction(const Row& row) const {
        std::string_view text = trimmed(row.text.substr(0, row.text.find(" #")));
        if (size_t rip = text.find("[rip+"); rip != npos) {
            std::string_view remark = row.text.substr(text.size());
            take_word(remark);
            std::optional<uint64_t> target = hexadecimal(take_word(remark));
            if (text.substr(rip).starts_with("[rip+0x0]")) return unlinked(text);
            if (!target || !addresses_.contains(*target) || text.find(']', rip) == npos) {
                fail("`{}` refers to data that the listing does not include", text);
            }
            return fmt::format("{}[rip+{}{}", text.substr(0, rip), label_at(*target), text.substr(text.find(']', rip)));
        }
        std::string_view rest = text;
        std::string_view word = take_word(rest);
        while (is_one_of(word, {"bnd", "notrack", "addr32", "data16", "cs", "ds"})) word = take_word(rest);
        bool branches = word.starts_with('j') || word.starts_with("loop") || word == "call" || word == "xbegin";
        std::string_view start = text.substr(0, rest.data() - text.data());
        std::optional<uint64_t> target = branches ? hexadecimal(take_word(rest)) : std::nullopt;
        if (!target) return std::string(text);
        // A placeholder of zero leads to the next instruction, and only a long branch has one.
        bool is_long = *target - row.address == (word == "call" || word == "jmp" ? 5 : 6);
        auto next = addresses_.upper_bound(row.address);
        if (is_long && (next == addresses_.end() || *next == *target)) return unlinked(text);
        if (addresses_.contains(*target) || addresses_.contains(*target - 1))
            return std::string(start) + label_at(*target);
        if (rest.starts_with('<') && rest.ends_with("@plt>"))
            return std::string(start).append(rest.substr(1, rest.size() - 2));
        fail("`{}` goes to code that the listing does not include", text);
    }

    /// Where relocations are listed, the next line is refused with a better message.
    std::string unlinked(std::string_view text) const {
        if (relocated_) return std::string(text);
        fail("`{}` holds a placeholder for a relocation: list a linked file, or give the compiler's assembly text",
             text);
    }

    std::set<uint64_t> addresses_;
    Headings headings_;
    bool relocated_ = false;
};

/// What `DOTNET_JitDisasm` prints.
class RyuJit {
public:
    std::string convert(std::string_view line) {
        constexpr std::string_view heading = "; Assembly listing for method ";
        if (line.starts_with(heading)) {
            line.remove_prefix(heading.size());
            return headings_.label(line.substr(0, line.rfind(')', line.rfind(" (")) + 1));
        }
        std::string_view remark = line.substr(std::min(line.find(';'), line.size()));
        line.remove_suffix(remark.size());
        std::string_view rest = line;
        std::string_view word = take_word(rest);
        if (word == "align") return {};
        if (word.starts_with("RWD") || word == "dd" || word == "dq") return data(line, word, remark);
        if (word == "lea" && has(rest, "G_M")) table_base_ = rest.substr(rest.find("G_M"));
        if (has(rest, "CORINFO_") || has(rest, "(reloc") || has(rest, "0xD1FFAB1E") ||
            (rest.starts_with('[') && has(rest, ":"))) {
            fail("`{}` exists only in the process that printed this listing", rest);
        }
        std::string text(line);
        for (auto [from, to] : {std::pair("gword", "qword"),
                                {"bword", "qword"},
                                {"reloc @", "       "},
                                {"tail.", "     "},
                                {"rex.", "    "},
                                {"rdx:rax,", "        "},
                                {"edx:eax,", "        "}}) {
            if (size_t at = text.find(from); at != npos) text.replace(at, std::string_view(from).size(), to);
        }
        return text;
    }

private:
    /// A jump table holds offsets in the original code, and names their labels in comments.
    std::string data(std::string_view line, std::string_view word, std::string_view remark) const {
        std::string text = word == "RWD00" ? fmt::format("align 64{}", statement_break) : "";
        if (word.starts_with("RWD")) text.append(take_word(line)).append(": ");
        if (!remark.starts_with("; case ")) return text.append(line);
        remark.remove_prefix(remark.find("case") + 4);
        if (take_word(line) == "dq") return text.append("dq ").append(remark);
        return text + fmt::format("dd {} - {}", remark, table_base_);
    }

    Headings headings_;
    std::string_view table_base_;
};

bool is_kiln_row(std::string_view line) {
    return line.starts_with('L') && has(line, ": ") && is_listing_label(line.substr(0, line.find(": ")));
}

/// The listings of `kiln disasm`, which names functions in comments, and of `kiln jit`, which gives their signatures.
class Own {
public:
    Own(const Lines& lines, JitListing& jit) : lines_(lines), jit_(jit) {}

    std::string convert(std::string_view line) {
        size_t next = ++count_;
        if (is_kiln_row(line)) return is_jit_ ? jit_.convert(line) : std::string(line.substr(0, line.find("  ; ")));
        if (line.starts_with(';')) return {};
        while (!line.empty() && next < lines_.size() && lines_[next].starts_with(';')) ++next;
        if (next == lines_.size() || !is_kiln_row(lines_[next])) return std::string(line);
        if (line.starts_with("# ")) {
            bool is_name = has(line, "(") || !has(line.substr(2), " ");
            return is_name ? headings_.label(line.substr(2)) : std::string();
        }
        size_t parameters = line.rfind('(');
        if (!line.ends_with(')') || parameters == npos || !lines_[next].starts_with("L0000:")) return std::string(line);
        is_jit_ = true;
        return headings_.label(line.substr(line.rfind(' ', parameters) + 1));
    }

private:
    const Lines& lines_;
    JitListing& jit_;
    bool is_jit_ = false;  // only its listings start with a signature
    size_t count_ = 0;
    Headings headings_;
};

template <class Format>
std::string convert(const Lines& lines, Format format) {
    std::string source;
    for (const std::string_view& line : lines) {
        try {
            source.append(format.convert(line)).push_back('\n');
        } catch (const Error& error) {
            fail("line {}: {}", &line - lines.data() + 1, error.what());
        }
    }
    return source;
}

}  // namespace

std::optional<std::string> source_of_listing(std::string_view text, std::vector<std::string>& notes) {
    if (!has(text, ":")) return std::nullopt;
    Lines lines;
    while (!text.empty()) lines.push_back(take_line(text));
    for (std::string_view line : lines) {
        if (is_kiln_row(line)) {
            JitListing jit;
            const std::string source = convert(lines, Own(lines, jit));
            return source + jit.finish(notes);
        }
        if (trimmed(line).starts_with("G_M") && has(line, "_IG")) return convert(lines, RyuJit());
        if (starts_dump(line)) return convert(lines, Dump(lines));
    }
    return std::nullopt;
}

}  // namespace kiln::assembler
