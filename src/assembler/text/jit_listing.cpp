#include "assembler/text/jit_listing.hpp"

#include <fmt/format.h>

#include <bit>
#include <charconv>
#include <optional>
#include <utility>

#include "assembler/registers.hpp"
#include "assembler/text/lexer.hpp"
#include "assembler/text/lines.hpp"
#include "os/isolation.hpp"

namespace kiln::assembler {
namespace {

constexpr size_t npos = std::string_view::npos;

/// Removes what comes before `separator` from `text`, and returns it.
std::string_view take_until(std::string_view& text, std::string_view separator) {
    const std::string_view part = text.substr(0, text.find(separator));
    text.remove_prefix(std::min(part.size() + separator.size(), text.size()));
    return part;
}

/// Whether it holds only registers, numbers and the listing's labels, and so names nothing of the runtime's.
bool is_plain(std::string_view operands) {
    constexpr std::string_view separators = " ,[]+-*";
    if (operands.find("[]") != npos) return false;
    for (size_t start = 0; (start = operands.find_first_not_of(separators, start)) != npos;) {
        const std::string_view word = operands.substr(start, operands.find_first_of(separators, start) - start);
        start += word.size();
        const bool is_keyword = is_one_of(word, {"ptr", "byte", "word", "dword", "qword", "xmmword", "ymmword"});
        if (!is_keyword && !find_register(word) && !is_listing_label(word) && decimal_digits.find(word[0]) == npos)
            return false;
    }
    return true;
}

size_t operand_size(std::string_view text) {
    for (auto [keyword, size] : {std::pair<std::string_view, size_t>{"ymmword ptr", 32},
                                 {"xmmword ptr", 16},
                                 {"qword ptr", 8},
                                 {"dword ptr", 4},
                                 {"word ptr", 2}}) {
        if (text.find(keyword) != npos) return size;
    }
    return 1;
}

template <class Number, class... Base>
std::optional<Number> number_in(std::string_view text, Base... base) {
    Number value{};
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base...);
    return error == std::errc() && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

std::optional<uint64_t> bits_of(std::string_view lane, size_t size) {
    if (lane.starts_with("0x")) return number_in<uint64_t>(lane.substr(2), 16);
    if (lane.find_first_of(decimal_digits) == npos) return std::nullopt;  // a name, such as `nan`
    if (const auto value = number_in<float>(lane); value && size == 4) return std::bit_cast<uint32_t>(*value);
    if (const auto value = number_in<double>(lane); value && size == 8) return std::bit_cast<uint64_t>(*value);
    return std::nullopt;
}

/// The directive for `size` bytes that are described as `2.5`, `[0x1, 0x2]` or `[2.5] x 4`; empty for anything else.
std::string directive_for(std::string_view comment, size_t size) {
    std::vector<std::string_view> lanes;
    if (comment.starts_with('[')) comment.remove_prefix(1);
    for (std::string_view list = take_until(comment, "]"); !list.empty();) lanes.push_back(take_until(list, ", "));
    if (comment.starts_with(" x ") && lanes.size() == 1)
        lanes.assign(std::min(number_in<size_t>(comment.substr(3)).value_or(0), size), std::string_view(lanes[0]));
    if (lanes.empty() || size % lanes.size() != 0 || size / lanes.size() > 8) return {};
    const size_t lane_size = size / lanes.size();
    std::vector<unsigned> bytes;
    for (const std::string_view lane : lanes) {
        const std::optional<uint64_t> bits = bits_of(lane, lane_size);
        if (!bits) return {};
        for (size_t i = 0; i < lane_size; ++i) bytes.push_back(*bits >> 8 * i & 0xff);
    }
    return fmt::format("db {}", fmt::join(bytes, ", "));
}

}  // namespace

std::string JitListing::convert(std::string_view line) {
    const std::string_view label = take_until(line, ": ");
    // A string may hold what looks like a comment, but then the instruction is a stop whatever follows.
    std::string_view text = take_until(line, "  ; ");
    if (const size_t gap = text.find("  "); gap != npos && is_made_of(text.substr(0, gap), hexadecimal_digits))
        text = trimmed(text.substr(gap));  // the bytes of `--bytes`
    return fmt::format("{}: {}", label, rewrite(text, line));
}

std::string JitListing::rewrite(std::string_view text, std::string_view comment) {
    const std::string_view table = std::exchange(table_, {});
    std::string_view operands = text;
    std::string_view mnemonic = take_word(operands);
    if (is_one_of(mnemonic, {"lock", "rep"})) mnemonic = take_word(operands);
    if (comment == "thread.limit" && text.starts_with("cmp rsp, ")) {
        has_polls_ = true;
        return "cmp rsp, rsp";
    }
    if (comment.starts_with("thread.")) return stop(text, comment);
    if (!is_plain(operands)) {
        std::string_view name = operands;
        if (mnemonic == "mov") take_until(name, ", ");
        return stop(text, name);
    }
    if (mnemonic == "jmp" && !table.empty() && is_plain(comment) && !comment.empty())
        return fmt::format("{1}{0}align 8{0}{2}: dq {3}", statement_break, text, table, comment);

    const size_t start = text.find("[rip+L");
    const size_t end = text.find(']', start);
    if (end == npos) return std::string(text);
    const size_t label = start + std::string_view("[rip+").size();
    if (mnemonic == "lea") {
        table_ = text.substr(label, end - label);
        return std::string(text);
    }
    const std::string directive = directive_for(comment, operand_size(text));
    if (directive.empty()) return stop(text, comment.empty() ? text.substr(label, end - label) : comment);
    return fmt::format("{}{}{}", text.substr(0, label), add_data(directive), text.substr(end));
}

std::string JitListing::add_data(std::string_view directive) {
    std::string label = fmt::format(".data{}", ++labels_);
    data_ += fmt::format("align 32\n{}: {}\n", label, directive);
    return label;
}

std::string JitListing::stop(std::string_view text, std::string_view need) {
    needs_.insert(need);
    const std::string aside = text.find(need) == npos ? fmt::format(" ({})", need) : "";
    const std::string message =
        fmt::format("the code reached `{}`{}, which needs the runtime that printed the listing", text, aside);
    const std::vector<unsigned char> bytes(message.begin(), message.end());
    const std::string message_label = add_data(fmt::format("db {:d}, 0", fmt::join(bytes, ", ")));
    // It passes the message as both conventions do.
    stops_ += fmt::format(".stop{}: lea rdi, [rip+{}]\nmov rcx, rdi\nand rsp, -16\nsub rsp, 32\ncall {:#x}\nud2\n",
                          labels_, message_label, reinterpret_cast<uintptr_t>(&give_up));
    const bool is_conditional = text.starts_with('j') && !text.starts_with("jmp");
    return fmt::format("{} .stop{}", is_conditional ? take_word(text) : "jmp", labels_);
}

std::string JitListing::finish(std::vector<std::string>& notes) const {
    if (has_polls_) notes.emplace_back("the checks of `thread.limit` were changed never to branch");
    if (!needs_.empty()) {
        notes.push_back(fmt::format("the code stops where it would need the runtime: `{}`", fmt::join(needs_, "`, `")));
    }
    return data_.empty() ? "" : stops_ + "section .rodata\n" + data_;
}

}  // namespace kiln::assembler
