#include "assembler/text/expression.hpp"

#include <charconv>
#include <cstring>

#include "assembler/layout.hpp"
#include "assembler/registers.hpp"
#include "assembler/text/imports.hpp"
#include "assembler/text/lines.hpp"
#include "support/error.hpp"

namespace kiln::assembler {
namespace {

int precedence(const Token& token) {
    constexpr std::pair<std::string_view, int> levels[] = {{"|", 1}, {"^", 2}, {"&", 3}, {"<<", 4}, {">>", 4},
                                                           {"+", 5}, {"-", 5}, {"*", 6}, {"/", 6},  {"%", 6}};
    if (token.type != Token::Type::symbol) return 0;
    for (auto [symbol, level] : levels) {
        if (token.key == symbol) return level;
    }
    return 0;
}

Value number(uint64_t bits) { return {x86::Address(static_cast<int64_t>(bits))}; }

/// `0x1f`, `1fh`, `0b101`, `101b`, `0o17` or `31`, with `_` between digits.
uint64_t parse_number(const Token& token) {
    std::string digits = token.key;
    std::erase(digits, '_');
    int base = 10;
    if (digits.ends_with('h') && !digits.starts_with("0x")) {
        base = 16;
        digits.pop_back();
    } else if (digits.size() > 2 && digits[0] == '0' && std::strchr("xbo", digits[1])) {
        base = digits[1] == 'x' ? 16 : digits[1] == 'b' ? 2 : 8;
        digits.erase(0, 2);
    } else if (digits.ends_with('b')) {
        base = 2;
        digits.pop_back();
    }
    uint64_t value = 0;
    auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value, base);
    if (error == std::errc::result_out_of_range) fail("`{}` does not fit in 64 bits", token.text);
    if (error != std::errc() || end != digits.data() + digits.size()) fail("`{}` is not an integer", token.text);
    if (base == 10 && digits[0] == '0' && value > 7) {
        fail("`{}` is octal to some assemblers and decimal to others: drop the zero, or write 0x or 0o", token.text);
    }
    return value;
}

uint64_t apply(std::string_view symbol, int64_t left, int64_t right) {
    auto a = static_cast<uint64_t>(left);
    auto b = static_cast<uint64_t>(right);
    switch (symbol[0]) {
    case '|': return a | b;
    case '^': return a ^ b;
    case '&': return a & b;
    case '*': return a * b;
    case '<': return b < 64 ? a << b : 0;
    case '>': return b < 64 ? a >> b : 0;
    default: break;
    }
    if (right == 0) fail("division by zero");
    if (right == -1) return symbol == "/" ? 0 - a : 0;
    return symbol == "/" ? left / right : left % right;
}

class ExpressionParser {
public:
    ExpressionParser(Lexer& lexer, Scope& scope, bool is_called)
        : lexer_(lexer), scope_(scope), is_called_(is_called) {}

    Value parse(int least_precedence) {
        Value left = unary();
        while (precedence(lexer_.peek()) >= least_precedence) {
            const Token& symbol = lexer_.take();
            Value right = parse(precedence(symbol) + 1);
            left = located(symbol, [&] { return combine(symbol.key, left, right); });
        }
        return left;
    }

private:
    static constexpr int max_depth = 64;

    template <class Compute>
    Value located(const Token& token, Compute compute) const {
        try {
            return compute();
        } catch (const Error& error) {
            lexer_.fail_at(token, error.what());
        }
    }

    Value combine(std::string_view symbol, Value left, Value right) const {
        if (symbol == "+") return add(left, right);
        if (symbol == "-") return add(left, negate(right));
        if (symbol == "*" && left.is_number()) std::swap(left, right);
        bool lone_register =
            left.sum.base && !left.sum.index && !left.sum.label && !left.subtracted && left.number() == 0;
        if (symbol == "*" && lone_register && right.is_number()) return {left.sum.base * right.number()};
        if (!left.is_number() || !right.is_number()) fail("`{}` needs plain numbers", symbol);
        return number(apply(symbol, left.number(), right.number()));
    }

    Value add(const Value& left, const Value& right) const {
        if (left.subtracted && right.subtracted) fail("only one label can be subtracted");
        Value value{left.sum + right.sum, left.subtracted ? left.subtracted : right.subtracted,
                    left.is_import || right.is_import};
        if (!value.sum.label || !value.subtracted) return value;
        if (std::optional<int64_t> distance = scope_.program().distance(value.subtracted, value.sum.label)) {
            value.sum.label = value.subtracted = {};
            value.sum = value.sum + *distance;
        }
        return value;
    }

    static Value negate(Value value) {
        if (value.has_registers()) fail("a register cannot be subtracted");
        std::swap(value.sum.label, value.subtracted);
        value.sum.displacement = static_cast<int64_t>(0 - static_cast<uint64_t>(value.number()));
        return value;
    }

    Value unary() {
        const Token& first = lexer_.peek();
        if (++depth_ > max_depth) lexer_.fail_at(first, "the expression is nested too deeply");
        Value value;
        if (lexer_.accept("-") || lexer_.accept("~")) {
            Value operand = unary();
            value = located(first,
                            [&] { return first.key == "-" ? negate(operand) : combine("^", operand, number(~0ULL)); });
        } else if (lexer_.accept("+")) {
            value = unary();
        } else if (lexer_.accept("(")) {
            value = parse(1);
            lexer_.expect(")");
        } else {
            value = primary();
        }
        --depth_;
        return value;
    }

    Value primary() {
        if (x86::Register reg = accept_register(lexer_)) return {reg};
        const Token& token = lexer_.peek();
        if (token.key == "%" ||
            (token.key.starts_with('$') && token.key.size() > 1 && !scope_.defines_label(token.text))) {
            if (token.key == "$$")
                lexer_.fail_at(token, "`$$` is not supported: put a label at the start of the section");
            lexer_.fail_at(token, "this looks like AT&T syntax, and kiln reads Intel's");
        }
        if (token.type == Token::Type::end || token.type == Token::Type::symbol) lexer_.fail_expecting("an operand");
        lexer_.take();
        return located(token, [&] {
            if (token.type == Token::Type::number) return numeral(token);
            return token.type == Token::Type::string ? characters(token) : name(token);
        });
    }

    Value numeral(const Token& token) const {
        std::string_view stem(token.key.data(), token.key.size() - 1);
        if (stem.find_first_not_of("0123456789") == std::string_view::npos) {
            if (token.key.ends_with('f')) return {scope_.use_label(token.text, lexer_.source_of(token))};
            if (x86::Label label = scope_.previous_numbered(stem); label && token.key.ends_with('b')) return {label};
        }
        return number(parse_number(token));
    }

    Value characters(const Token& token) const {
        std::string bytes = unquote(token.text, scope_.dialect());
        uint64_t value = 0;
        if (bytes.empty() || bytes.size() > sizeof value) fail("a character constant has 1 to 8 bytes");
        std::memcpy(&value, bytes.data(), bytes.size());
        return number(value);
    }

    Value name(const Token& token) const {
        if (token.key == "$" || token.key == ".") return {scope_.here()};
        if (is_one_of(lexer_.peek().key, {"(", ":"}) && lexer_.peek(1).key != "%" && !scope_.defines_label(token.text))
            refuse_long_name(token);
        if (token.key == "@f") return {scope_.use_label("@@f", lexer_.source_of(token))};
        if (x86::Label label = token.key == "@b" ? scope_.previous_numbered("@@") : x86::Label()) return {label};
        size_t at = std::min(token.key.rfind('@'), token.key.size());
        std::string_view modifier = std::string_view(token.key).substr(at);
        std::string_view stem = token.text.substr(0, at);
        if (modifier == "@plt") return symbol(token, stem, true);
        if (modifier == "@gotpcrel") return {scope_.slot_for(symbol(token, stem, true).sum)};
        if (modifier.ends_with("tpoff") || modifier.starts_with("@tls"))
            fail("thread-local variables are not supported");
        if (modifier.starts_with("@got") || modifier.starts_with("@pltoff"))
            fail("the large code model is not supported");
        const Dialect& dialect = scope_.dialect();
        bool imports = dialect.is(Dialect::Family::gnu) || (is_called_ && dialect.is(Dialect::Family::unknown));
        return symbol(token, token.text, imports);
    }

    /// `kiln::allocate`, `std::max(int, int)`.
    [[noreturn]] void refuse_long_name(const Token& first) const {
        const char* end = first.text.data();
        for (size_t i = 0; lexer_.peek(i).type != Token::Type::end; ++i)
            end = lexer_.peek(i).text.data() + lexer_.peek(i).text.size();
        fail("the text does not include `{}`, which cannot be looked up by that name",
             std::string_view(first.text.data(), end));
    }

    Value symbol(const Token& token, std::string_view name, bool imports) const {
        const Definitions& defined = scope_.definitions();
        if (defined.labels.contains(name)) return {scope_.use_label(name, lexer_.source_of(token))};
        std::string key = lower_case(name);
        auto constant = scope_.constants().find(key);
        if (constant != scope_.constants().end()) return number(constant->second);
        if (defined.constants.contains(key)) return number(scope_.guess_constant());
        // To GNU as, `Exit` and `exit` are different names.
        imports &= scope_.dialect().is(Dialect::Family::gnu) || !defined.other_spellings.contains(key);
        std::optional<int64_t> address = imports ? find_import(name) : std::nullopt;
        if (!address) return {scope_.use_label(name, lexer_.source_of(token))};
        if (is_one_of(name, {"stdin", "stdout", "stderr"}) && name.size() == token.text.size()) {
            // A linker would copy these pointers into the program.
            return {scope_.slot_for(*reinterpret_cast<const int64_t*>(*address))};
        }
        return {x86::Address(*address), {}, true};
    }

    Lexer& lexer_;
    Scope& scope_;
    bool is_called_;
    int depth_ = 0;
};

/// Reads what follows a backslash.
char take_escape(std::string_view& rest) {
    constexpr std::string_view letters = "abefnrtv\\'\"`";
    if (size_t i = letters.find(rest[0]); i != std::string_view::npos) {
        rest.remove_prefix(1);
        return "\a\b\033\f\n\r\t\v\\'\"`"[i];
    }
    bool hexadecimal = rest[0] == 'x';
    std::string_view digits = hexadecimal ? rest.substr(1, 2) : rest.substr(0, 3);
    uint8_t value = 0;
    auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value, hexadecimal ? 16 : 8);
    if (error != std::errc()) fail("`\\{}` is not an escape", rest[0]);
    rest.remove_prefix(static_cast<size_t>(end - rest.data()));
    return static_cast<char>(value);
}

}  // namespace

Value parse_expression(Lexer& lexer, Scope& scope, bool is_called) {
    return ExpressionParser(lexer, scope, is_called).parse(1);
}

int64_t parse_integer(Lexer& lexer, Scope& scope) {
    const Token& first = lexer.peek();
    Value value = parse_expression(lexer, scope);
    if (!value.is_number()) lexer.fail_at(first, "expected a number that is known by this point");
    return value.number();
}

x86::Register accept_register(Lexer& lexer) {
    if (lexer.peek().type != Token::Type::word) return {};
    bool numbered = lexer.peek().key == "st" && lexer.peek(1).key == "(";
    x86::Register reg = find_register(numbered ? "st" + lexer.peek(2).key : lexer.peek().key);
    if (!reg) return {};
    for (int i = 0; i < (numbered ? 3 : 1); ++i) lexer.take();
    if (numbered) lexer.expect(")");
    return reg;
}

std::string unquote(std::string_view quoted, const Dialect& dialect) {
    if (dialect.has_plain_strings() && quoted[0] != '`') return std::string(quoted.substr(1, quoted.size() - 2));
    std::string bytes;
    for (std::string_view rest = quoted.substr(1, quoted.size() - 2); !rest.empty();) {
        char c = rest[0];
        rest.remove_prefix(1);
        bytes += c == '\\' ? take_escape(rest) : c;
    }
    return bytes;
}

}  // namespace kiln::assembler
