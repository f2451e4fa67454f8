#include "debugger/expressions/syntax.hpp"

#include <algorithm>
#include <charconv>
#include <optional>
#include <utility>

#include "support/error.hpp"
#include "support/unicode.hpp"
#include "types/source_names.hpp"

namespace kiln::debugger {
namespace {

using Kind = Syntax::Kind;

/// Parsing and evaluating recurse, on a stack that is the program's.
constexpr size_t most_tokens = 400;
constexpr unsigned deepest = 40;

struct Token {
    enum Kind : uint8_t { end, word, number, character, string, symbol } kind;
    std::string text;
};

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_letter(char c) { return ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || c == '_' || c == '$' || (c & 0x80) != 0; }

class Lexer {
public:
    explicit Lexer(std::string_view text) : rest_(text) {}

    std::vector<Token> read() {
        std::vector<Token> tokens;
        do {
            if (tokens.size() == most_tokens) fail("the expression is too long");
            rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
            tokens.push_back(next());
        } while (tokens.back().kind != Token::end);
        return tokens;
    }

private:
    char at(size_t index) const { return index < rest_.size() ? rest_[index] : '\0'; }
    std::string take(size_t count) { return std::string(std::exchange(rest_, rest_.substr(count)).substr(0, count)); }

    Token next() {
        if (rest_.empty() || rest_ == ";") return {Token::end};
        if (rest_.starts_with("$\"")) fail("interpolated strings are not supported: use + or string.Format");
        const bool is_verbatim = at(0) == '@';
        if (is_verbatim) take(1);
        if (at(0) == '"' || at(0) == '\'') return quoted(is_verbatim);
        size_t size = 0;
        if (is_letter(at(0))) {
            while (is_letter(at(size)) || is_digit(at(size))) ++size;
            return {Token::word, take(size)};
        }
        if (is_digit(at(0)) || (at(0) == '.' && is_digit(at(1)))) {
            const auto goes_on = [&] {
                const bool is_exponent = size != 0 && (at(size - 1) | 0x20) == 'e' && (at(1) | 0x20) != 'x';
                const bool joins = at(size) == '.' || (is_exponent && (at(size) == '+' || at(size) == '-'));
                return is_letter(at(size)) || is_digit(at(size)) || (joins && is_digit(at(size + 1)));
            };
            while (goes_on()) ++size;
            return {Token::number, take(size)};
        }
        if (rest_.starts_with("=>")) fail("lambda expressions are not supported");
        // `>>` is two tokens, since it may close type arguments.
        for (const char* pair : {"==", "!=", "<=", ">=", "&&", "||", "??", "<<", "++", "--",
                                 "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^="}) {
            if (rest_.starts_with(pair)) return {Token::symbol, take(2)};
        }
        if (rest_.empty()) fail("the expression ends too soon");
        return {Token::symbol, take(1)};
    }

    Token quoted(bool is_verbatim) {
        const char quote = take(1)[0];
        std::string text;
        while (at(0) != quote || (is_verbatim && at(1) == quote)) {
            if (rest_.empty()) fail("a closing {} is missing", quote);
            const char c = take(1)[0];
            if (c == quote) take(1);
            c == '\\' && !is_verbatim && !rest_.empty() ? escape(text) : text.push_back(c);
        }
        take(1);
        return {quote == '"' ? Token::string : Token::character, text};
    }

    void escape(std::string& text) {
        constexpr std::string_view letters = "0abefnrtv\\'\"", meanings{"\0\a\b\x1b\f\n\r\t\v\\'\"", letters.size()};
        const char letter = take(1)[0];
        if (const size_t index = letters.find(letter); index != std::string_view::npos)
            return text.push_back(meanings[index]);
        uint32_t code = 0;
        const std::string_view digits = rest_.substr(0, letter == 'U' ? 8 : 4);
        const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), code, 16);
        if ((letter != 'u' && letter != 'U' && letter != 'x') || error != std::errc() || code > 0x10FFFF)
            fail("\\{} is not an escape sequence", letter);
        take(static_cast<size_t>(end - digits.data()));
        unicode::append_utf8(text, code);
    }

    std::string_view rest_;
};

/// Higher binds tighter; 0 if it is no binary operator.
int precedence_of(std::string_view op) {
    constexpr std::string_view levels[] = {
        " ?? ", " || ", " && ", " | ", " ^ ", " & ", " == != ", " < > <= >= is as ", " << >> >>> ", " + - ", " * / % "};
    const std::string spaced = fmt::format(" {} ", op);
    const auto* found = std::ranges::find_if(
        levels, [&](std::string_view level) { return level.find(spaced) != std::string_view::npos; });
    return found != std::end(levels) ? static_cast<int>(found - levels) + 1 : 0;
}

Syntax node(Kind kind, std::string text, auto... operands) {
    Syntax made{kind, std::move(text)};
    (made.operands.push_back(std::move(operands)), ...);
    return made;
}

class Parser {
public:
    explicit Parser(std::string_view text) : tokens_(Lexer(text).read()) {}

    Syntax parse() {
        Syntax whole = expression();
        if (token().kind != Token::end) unexpected();
        return whole;
    }

private:
    const Token& token(size_t ahead = 0) const { return tokens_[std::min(next_ + ahead, tokens_.size() - 1)]; }
    bool is(std::string_view text, size_t ahead = 0) const {
        const Token& each = token(ahead);
        return (each.kind == Token::symbol || each.kind == Token::word) && each.text == text;
    }
    bool accept(std::string_view text) { return is(text) && ++next_ != 0; }
    void expect(std::string_view text) {
        if (!accept(text)) unexpected();
    }
    [[noreturn]] void unexpected() const {
        if (token().kind == Token::end) fail("the expression ends too soon");
        fail("`{}` is not expected here", token().text);
    }

    template <class Parse>
    auto nested(Parse parse) {
        if (++depth_ > deepest) fail("the expression is nested too deeply");
        auto result = parse();
        --depth_;
        return result;
    }

    Syntax expression() {
        return nested([&] {
            Syntax left = binary(1);
            if (accept("?")) {
                Syntax chosen = expression();
                expect(":");
                return node(Kind::choice, "", std::move(left), std::move(chosen), expression());
            }
            if (token().kind != Token::symbol || !token().text.ends_with('=')) return left;
            const std::string op = tokens_[next_++].text;
            return node(Kind::assignment, op.substr(0, op.size() - 1), std::move(left), expression());
        });
    }

    Syntax binary(int least) {
        Syntax left = unary();
        while (token().kind == Token::symbol || token().kind == Token::word) {
            const std::string op = !is(">") || !is(">", 1) ? token().text : is(">", 2) ? ">>>" : ">>";
            const int precedence = precedence_of(op);
            if (precedence < least) break;
            next_ += op.starts_with(">>") ? op.size() : 1;
            left = op == "is" || op == "as" ? type_test(op, std::move(left))
                                            : node(Kind::binary, op, std::move(left), binary(precedence + 1));
        }
        return left;
    }

    Syntax type_test(const std::string& op, Syntax subject) {
        if (op == "is" && accept("not"))
            return node(Kind::unary, "!", nested([&] { return type_test(op, std::move(subject)); }));
        if (token().kind != Token::word || is("null") || is("true") || is("false"))
            return node(Kind::binary, "==", std::move(subject), unary());
        return node(Kind::type_test, op, std::move(subject), required_type(op == "as"));
    }

    Syntax unary() {
        for (const char* op : {"-", "+", "!", "~", "^"}) {
            if (accept(op)) return node(Kind::unary, op, nested([&] { return unary(); }));
        }
        if (is("++") || is("--")) fail("{} is not supported: use += or -=", token().text);
        if (std::optional<Syntax> target = cast_prefix())
            return node(Kind::cast, "", std::move(*target), nested([&] { return unary(); }));
        return postfix(primary());
    }

    std::optional<Syntax> cast_prefix() {
        const size_t start = next_;
        std::optional<Syntax> target = accept("(") ? type(true) : std::nullopt;
        if (target && accept(")")) {
            const bool is_keyword = std::ranges::any_of(types::type_keywords,
                                                        [&](const auto& entry) { return entry.first == target->text; });
            const bool starts_operand = token().kind == Token::symbol
                                            ? is("(") || is("!") || is("~") || (is_keyword && (is("-") || is("+")))
                                            : token().kind != Token::end && !is("is") && !is("as");
            if (starts_operand) return target;
        }
        next_ = start;
        return std::nullopt;
    }

    Syntax primary() {
        if (accept("(")) {
            Syntax inner = expression();
            expect(")");
            return inner;
        }
        if (accept("typeof")) {
            expect("(");
            Syntax made = node(Kind::type_of, "", required_type(true));
            expect(")");
            return made;
        }
        if (accept("new")) {
            Syntax made = node(Kind::creation, "", required_type(false));
            if (!accept("(")) fail("only `new Type(...)` is supported");
            return with_arguments(std::move(made), ")");
        }
        if (is("await")) fail("await is not supported");
        const Token::Kind kind = token().kind;
        if (kind == Token::word) return named(node(Kind::name, ""));
        if (kind == Token::end || kind == Token::symbol) unexpected();
        return {kind == Token::number   ? Kind::number
                : kind == Token::string ? Kind::string
                                        : Kind::character,
                tokens_[next_++].text};
    }

    /// Reads a name, with its type arguments if what follows them shows that `<` is no comparison.
    Syntax named(Syntax made) {
        if (token().kind != Token::word) unexpected();
        made.text = tokens_[next_++].text;
        const size_t start = next_;
        if (!type_arguments(made) || !(is("(") || is(".") || token().kind == Token::end)) {
            made.type_arguments.clear();
            next_ = start;
        }
        return made;
    }

    Syntax postfix(Syntax left) {
        bool is_chain = false;
        while (true) {
            if (is("?") && (is(".", 1) || is("[", 1))) {
                ++next_;
                is_chain = true;
                left = node(Kind::conditional_access, "", std::move(left));
            } else if (accept(".")) {
                left = named(node(Kind::member, "", std::move(left)));
            } else if (accept("(")) {
                left = with_arguments(node(Kind::call, "", std::move(left)), ")");
            } else if (accept("[")) {
                left = with_arguments(node(Kind::index, "", std::move(left)), "]");
            } else if (is("++") || is("--")) {
                fail("{} is not supported: use += or -=", token().text);
            } else if (!accept("!")) {
                return is_chain ? node(Kind::chain, "", std::move(left)) : std::move(left);
            }
        }
    }

    Syntax with_arguments(Syntax made, std::string_view close) {
        if (accept(close)) return made;
        do {
            made.operands.push_back(expression());
        } while (accept(","));
        expect(close);
        return made;
    }

    /// False if they are malformed.
    bool type_arguments(Syntax& made) {
        if (!accept("<")) return true;
        do {
            std::optional<Syntax> argument = nested([&] { return type(true); });
            if (!argument) return false;
            made.type_arguments.push_back(std::move(*argument));
        } while (accept(","));
        return accept(">");
    }

    std::optional<Syntax> type(bool may_be_nullable) {
        std::optional<Syntax> made;
        do {
            if (token().kind != Token::word) return std::nullopt;
            const std::string& name = tokens_[next_++].text;
            made = made ? node(Kind::member, name, std::move(*made)) : node(Kind::name, name);
            if (!type_arguments(*made)) return std::nullopt;
        } while (accept("."));
        if (may_be_nullable && accept("?")) made = node(Kind::nullable_type, "", std::move(*made));
        for (; is("[") && is("]", 1); next_ += 2) made = node(Kind::array_type, "", std::move(*made));
        return made;
    }

    Syntax required_type(bool may_be_nullable) {
        std::optional<Syntax> made = type(may_be_nullable);
        if (!made) unexpected();
        return std::move(*made);
    }

    const std::vector<Token> tokens_;
    size_t next_ = 0;
    unsigned depth_ = 0;
};

}  // namespace

Syntax parse_expression(std::string_view text) { return Parser(text).parse(); }

}  // namespace kiln::debugger
