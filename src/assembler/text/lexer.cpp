#include "assembler/text/lexer.hpp"

#include <algorithm>

#include "assembler/layout.hpp"
#include "assembler/text/lines.hpp"
#include "support/error.hpp"

namespace kiln::assembler {
namespace {

constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";

constexpr size_t max_tokens = 1 << 20;

/// Word processors and web pages turn `-` into a minus sign or a dash, of three bytes.
bool starts_with_dash(std::string_view text) {
    return text.starts_with("\xe2\x88\x92") || text.starts_with("\xe2\x80\x93");
}

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_line_end(char c) { return c == '\n' || c == '\r'; }

bool is_word_character(char c) {
    bool letter = (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
    return letter || is_digit(c) || c == '_' || c == '.' || c == '@' || c == '$' || c == '?' || (c & 0x80) != 0;
}

/// The length of the blank that starts `text`: web pages and editors add no-break spaces and byte order marks.
size_t blank_length(std::string_view text) {
    if (text.empty()) return 0;
    if ((text[0] & 0x80) == 0) return text[0] == ' ' || text[0] == '\t' || text[0] == '\f';
    for (std::string_view blank : {std::string_view("\xc2\xa0"), std::string_view("\xe2\x80\x8b"), byte_order_mark}) {
        if (text.starts_with(blank)) return blank.size();
    }
    return 0;
}

bool has_one_line(std::string_view text) {
    bool past_text = false;
    bool past_line = false;
    while (!text.empty()) {
        size_t blank = blank_length(text);
        if (is_line_end(text[0])) {
            past_line = past_text;
        } else if (blank == 0) {
            if (past_line) return false;
            past_text = true;
        }
        text.remove_prefix(std::max<size_t>(blank, 1));
    }
    return true;
}

size_t word_length(std::string_view text) {
    size_t length = 0;
    while (length < text.size() && is_word_character(text[length]) && blank_length(text.substr(length)) == 0 &&
           !starts_with_dash(text.substr(length)))
        ++length;
    return length;
}

/// Includes the sign of an exponent, as in `1.5e-3`.
size_t number_length(std::string_view text) {
    size_t length = word_length(text);
    bool exponent = (text[length - 1] | 0x20) == 'e' && text.find_first_not_of("0123456789.") == length - 1;
    bool sign = length < text.size() && (text[length] == '-' || text[length] == '+');
    return exponent && sign ? length + 1 + word_length(text.substr(length + 1)) : length;
}

}  // namespace

Lexer::Lexer(std::string_view whole, std::string_view part, const Dialect& dialect)
    : whole_(whole),
      rest_(part),
      dialect_(dialect),
      semicolon_separates_(dialect.from_compiler || has_one_line(part)),
      tokens_(1) {}

bool Lexer::next_statement() {
    if (rest_.empty()) return false;
    tokens_.clear();
    next_ = 0;
    comment_ = {};
    while (skip_space() && rest_[0] != ';' && rest_[0] != statement_break && !is_line_end(rest_[0])) read_token();
    tokens_.push_back({Token::Type::end, rest_.substr(0, 0)});
    if (rest_.starts_with(';') && !semicolon_separates_) comment_ = skip_line().substr(1);
    if (!rest_.empty()) rest_.remove_prefix(1);
    return true;
}

/// Also skips comments that do not start with `;`. False at the end of the text.
bool Lexer::skip_space() {
    for (;;) {
        if (size_t blank = blank_length(rest_)) {
            rest_.remove_prefix(blank);
        } else if (rest_.starts_with('#') || rest_.starts_with("//")) {
            skip_line();
        } else if (rest_.starts_with("/*")) {
            size_t end = rest_.find("*/", 2);
            if (end == std::string_view::npos) fail_at({.text = rest_}, "the comment is never closed");
            rest_.remove_prefix(end + 2);
        } else {
            return !rest_.empty();
        }
    }
}

std::string_view Lexer::skip_line() {
    std::string_view line = rest_.substr(0, rest_.find_first_of("\r\n"));
    rest_.remove_prefix(line.size());
    return line;
}

void Lexer::read_token() {
    char first = rest_[0];
    Token::Type type = Token::Type::symbol;
    size_t length = rest_.starts_with("<<") || rest_.starts_with(">>") ? 2 : 1;
    if (starts_with_dash(rest_)) {
        add_token({type, rest_.substr(0, 3), "-"}, 0);
        return rest_.remove_prefix(3);
    }
    if (size_t name = long_name_length()) {
        type = Token::Type::word;
        length = name;
    } else if (is_digit(first)) {
        type = Token::Type::number;
        length = number_length(rest_);
    } else if (is_word_character(first)) {
        type = Token::Type::word;
        length = word_length(rest_);
    } else if (first == '"' || first == '\'' || first == '`') {
        type = Token::Type::string;
        length = string_length();
    } else if (first < ' ' || first == 0x7f) {
        fail_at({.text = rest_},
                fmt::format("control character {:#04x}: the text must be plain UTF-8, without colour codes", first));
    }
    std::string_view text = rest_.substr(0, length);
    if (type == Token::Type::word && first == '"') text = text.substr(1, length - 2);
    add_token({type, text, lower_case(text)}, 0);
    rest_.remove_prefix(length);
}

void Lexer::add_token(Token token, int depth) {
    constexpr int max_depth = 4;
    if (tokens_.size() > max_tokens) fail_at(tokens_[0], "the statement has more than a million tokens");
    bool expands = !macros_.empty() && token.type == Token::Type::word && (tokens_.empty() || tokens_[0].key != "%");
    auto macro = expands ? macros_.find(token.text) : macros_.end();
    if (macro == macros_.end()) return tokens_.push_back(std::move(token));
    if (depth == max_depth) fail_at(token, "`%define` is nested too deeply");
    for (const Token& part : macro->second) add_token(part, depth + 1);
}

void Lexer::count_repetition(size_t start) {
    repeated_ += next_ - start + 1;
    if (repeated_ > max_tokens) fail("`times` and `dup` repeat more than a million tokens");
}

void Lexer::define_macro(const Token& name) {
    constexpr size_t longest = 32;
    if (tokens_.size() - next_ > longest) fail_at(name, fmt::format("`%define` takes fewer than {} tokens", longest));
    macros_[name.text].assign(tokens_.begin() + static_cast<ptrdiff_t>(next_), tokens_.end() - 1);
    skip_rest();
}

/// Of the longest of the text's long names that comes next, or 0.
size_t Lexer::long_name_length() const {
    if (dialect_.long_names.empty()) return 0;
    bool wants_string = !tokens_.empty() && is_one_of(tokens_[0].key, {".string", ".ascii", ".asciz", ".file"});
    if (wants_string) return 0;
    auto after = dialect_.long_names.upper_bound(rest_);
    return after != dialect_.long_names.begin() && rest_.starts_with(*--after) ? after->size() : 0;
}

size_t Lexer::string_length() const {
    bool escapes = !dialect_.has_plain_strings() || rest_[0] == '`';
    for (size_t i = 1; i < rest_.size() && !is_line_end(rest_[i]); i += escapes && rest_[i] == '\\' ? 2 : 1) {
        if (rest_[i] == rest_[0]) return i + 1;
    }
    fail_at({.text = rest_}, "the string is never closed");
}

bool Lexer::accept(std::string_view key) {
    if (peek().key != key) return false;
    take();
    return true;
}

void Lexer::expect(std::string_view key) {
    if (!accept(key)) fail_expecting(fmt::format("`{}`", key));
}

void Lexer::fail_at(const Token& token, const std::string& cause) const { throw SourceError(source_of(token), cause); }

void Lexer::fail_expecting(std::string_view what) const {
    if (at_end()) fail_at(peek(), fmt::format("expected {} before the end of the statement", what));
    fail_at(peek(), fmt::format("expected {}, not `{}`", what, peek().text));
}

std::string describe_place(std::string_view text, uint32_t source) {
    size_t line = 1;
    size_t column = 1;
    for (size_t i = text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0; i + 1 < source; ++i) {
        if (is_line_end(text[i])) {
            line += !text.substr(i).starts_with("\r\n");
            column = 1;
        } else {
            column += (text[i] & 0xc0) != 0x80;
        }
    }
    return fmt::format("line {}, column {}", line, column);
}

std::string lower_case(std::string_view text) {
    std::string lower(text);
    for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c | 0x20) : c;
    return lower;
}

}  // namespace kiln::assembler
