#include "assembler/text/data.hpp"

#include <bit>
#include <charconv>
#include <utility>

#include "assembler/text/expression.hpp"
#include "support/error.hpp"

namespace kiln::assembler {
namespace {

enum class Form : uint8_t { values, floats, terminated_strings, reserved, filled };

struct Directive {
    char name[8];
    uint8_t size;
    Form form = Form::values;
    bool is_masm_only = false;
};

using enum Form;

constexpr Directive directives[] = {
    {"db", 1},
    {"dw", 2},
    {"dd", 4},
    {"dq", 8},
    {".byte", 1},
    {".word", 2},
    {".short", 2},
    {".value", 2},
    {".2byte", 2},
    {".long", 4},
    {".int", 4},
    {".4byte", 4},
    {".quad", 8},
    {".8byte", 8},
    {".ascii", 1},
    {".float", 4, floats},
    {".single", 4, floats},
    {".double", 8, floats},
    {".asciz", 1, terminated_strings},
    {".string", 1, terminated_strings},
    {".zero", 1, filled},
    {".skip", 1, filled},
    {".space", 1, filled},
    {"resb", 1, reserved},
    {"resw", 2, reserved},
    {"resd", 4, reserved},
    {"resq", 8, reserved},
    {"byte", 1, values, true},
    {"sbyte", 1, values, true},
    {"word", 2, values, true},
    {"sword", 2, values, true},
    {"dword", 4, values, true},
    {"sdword", 4, values, true},
    {"qword", 8, values, true},
    {"sqword", 8, values, true},
    {"real4", 4, floats, true},
    {"real8", 8, floats, true},
};

const Directive* find_directive(std::string_view key, const Dialect& dialect) {
    for (const Directive& directive : directives) {
        if (!key.starts_with(directive.name[0]) || key != directive.name) continue;
        return !directive.is_masm_only || dialect.is(Dialect::Family::masm) ? &directive : nullptr;
    }
    return nullptr;
}

bool is_fraction(const Token& token) {
    return token.type == Token::Type::number && token.key.find('.') != std::string::npos;
}

class DataParser {
public:
    DataParser(Lexer& lexer, Scope& scope, const Directive& directive)
        : lexer_(lexer), scope_(scope), program_(scope.program()), directive_(directive) {}

    void run() {
        if (directive_.form != reserved && directive_.form != filled) return add_items();
        int64_t count = parse_integer(lexer_, scope_);
        check_size(count);
        uint8_t fill = 0;
        if (directive_.form == filled && lexer_.accept(",")) store_integer(&fill, parse_integer(lexer_, scope_), 1);
        program_.add_data(std::vector<uint8_t>(count * directive_.size, fill));
    }

private:
    void check_size(int64_t count) const {
        if (count < 0 || static_cast<size_t>(count) > max_program_size / directive_.size)
            fail("cannot reserve {} bytes", count);
    }

    void add_items() {
        do add_item();
        while (lexer_.accept(","));
    }

    void add_item() {
        if (lexer_.accept("?")) return program_.add_integer(0, directive_.size);
        const Token& after = lexer_.peek(1);
        bool alone = after.key == "," || after.key == ")" || after.type == Token::Type::end;
        if (lexer_.peek().type == Token::Type::string && directive_.size == 1 && alone) return add_string();
        if (after.key != "dup" && (directive_.form == floats || is_fraction(lexer_.peek(lexer_.peek().key == "-")))) {
            if (directive_.size < 4) fail("a floating-point number takes 4 or 8 bytes");
            return directive_.size == 4 ? add_float<float, uint32_t>() : add_float<double, int64_t>();
        }
        if (after.type == Token::Type::word) lexer_.accept("offset");
        Value value = parse_expression(lexer_, scope_);
        if (value.is_number() && lexer_.accept("dup")) return add_copies(value.number());
        if (value.is_number()) return program_.add_integer(value.number(), directive_.size);
        if (value.has_registers() || !value.sum.label) fail("data is a number, a label, or one label less another");
        program_.add_label_value(value.sum.label, value.subtracted, value.number(), directive_.size);
    }

    void add_string() {
        const Token& token = lexer_.take();
        const Dialect& dialect = scope_.dialect();
        bool is_ambiguous = directive_.name[0] != '.' && token.text[0] != '`' && dialect.is(Dialect::Family::unknown);
        if (is_ambiguous && token.text.find('\\') != std::string_view::npos) {
            lexer_.fail_at(token,
                           "a backslash here is itself to NASM and MASM, and an escape to others: for escapes use "
                           "`.ascii` or backquotes, and otherwise write 92");
        }
        std::string text = unquote(token.text, directive_.name[0] == '.' ? Dialect() : dialect);
        size_t size = text.size() + (directive_.form == terminated_strings);
        program_.add_data({reinterpret_cast<const uint8_t*>(text.c_str()), size});
    }

    /// MASM's `4 dup (0)`.
    void add_copies(int64_t count) {
        if (std::exchange(is_copying_, true)) fail("`dup` inside `dup` is not supported");
        lexer_.expect("(");
        if (lexer_.peek(1).key == ")" && (lexer_.accept("?") || lexer_.accept("0"))) {
            check_size(count);
            add_zeros(program_, count * directive_.size);
        } else {
            repeat(lexer_, count, [&] { add_items(); });
        }
        lexer_.expect(")");
        is_copying_ = false;
    }

    template <class Float, class Bits>
    void add_float() {
        bool negative = lexer_.accept("-");
        const std::string& text = lexer_.peek().key;
        Float value = 0;
        auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
        if (error != std::errc() || end != text.data() + text.size()) lexer_.fail_expecting("a floating-point number");
        lexer_.take();
        program_.add_integer(std::bit_cast<Bits>(negative ? -value : value), sizeof value);
    }

    Lexer& lexer_;
    Scope& scope_;
    Program& program_;
    const Directive& directive_;
    bool is_copying_ = false;
};

}  // namespace

bool accept_data(Lexer& lexer, Scope& scope) {
    const Directive* directive = find_directive(lexer.peek().key, scope.dialect());
    if (!directive) return false;
    lexer.take();
    scope.functions().note_data();
    DataParser(lexer, scope, *directive).run();
    if (!lexer.at_end()) lexer.fail_expecting("the end of the statement");
    return true;
}

bool is_data_directive(std::string_view key, const Dialect& dialect) { return find_directive(key, dialect) != nullptr; }

void add_zeros(Program& program, int64_t count) {
    if (count < 0 || static_cast<size_t>(count) > max_program_size) fail("cannot reserve {} bytes", count);
    program.add_data(std::vector<uint8_t>(count));
}

void repeat(Lexer& lexer, int64_t count, const std::function<void()>& read) {
    if (count < 0) fail("cannot repeat something {} times", count);
    if (count == 0) return lexer.skip_rest();
    size_t start = lexer.position();
    for (int64_t i = 0; i < count; ++i) {
        lexer.seek(start);
        read();
        lexer.count_repetition(start);
    }
}

}  // namespace kiln::assembler
