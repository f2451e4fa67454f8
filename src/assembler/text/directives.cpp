#include "assembler/text/directives.hpp"

#include <bit>
#include <charconv>

#include "assembler/text/expression.hpp"
#include "os/loaded_code.hpp"
#include "support/error.hpp"

namespace kiln::assembler {
namespace {

enum class Action : uint8_t {
    data,
    floats,
    terminated_strings,
    reserve,
    align,
    align_to_power,
    constant,
    external,
    bits,
    section,
    ignore,
};

struct Directive {
    char name[14];
    Action action;
    uint8_t size = 0;
};

using enum Action;

constexpr Directive directives[] = {
    {"db", data, 1},
    {"dw", data, 2},
    {"dd", data, 4},
    {"dq", data, 8},
    {".byte", data, 1},
    {".word", data, 2},
    {".short", data, 2},
    {".value", data, 2},
    {".long", data, 4},
    {".int", data, 4},
    {".quad", data, 8},
    {".ascii", data, 1},
    {".float", floats, 4},
    {".double", floats, 8},
    {".asciz", terminated_strings, 1},
    {".string", terminated_strings, 1},
    {".zero", reserve, 1},
    {"align", align},
    {".align", align},
    {".balign", align},
    {".p2align", align_to_power},
    {".equ", constant},
    {".set", constant},
    {"extern", external},
    {".extern", external},
    {"bits", bits},
    {"section", section},
    {".section", section},
    {".data", section},
    {".bss", section},
    {".text", ignore},
    {".code", ignore},
    {"global", ignore},
    {".global", ignore},
    {".globl", ignore},
    {".intel_syntax", ignore},
    {"default", ignore},
    {"use64", ignore},
    {".code64", ignore},
    {".type", ignore},
    {".size", ignore},
    {".file", ignore},
    {".loc", ignore},
    {".ident", ignore},
    {".addrsig", ignore},
};

const Directive* find_directive(std::string_view key) {
    for (const Directive& directive : directives) {
        if (key.starts_with(directive.name[0]) && key == directive.name) return &directive;
    }
    return nullptr;
}

bool is_fraction(const Token& token) {
    return token.type == Token::Type::number && token.key.find('.') != std::string::npos;
}

class DirectiveParser {
public:
    DirectiveParser(Lexer& lexer, Scope& scope) : lexer_(lexer), scope_(scope), program_(scope.program()) {}

    void run(const Directive& directive) {
        switch (directive.action) {
        case data:
        case floats:
        case terminated_strings:
            do add_item(directive);
            while (lexer_.accept(","));
            return;
        case reserve: return add_zeros(integer());
        case align:
        case align_to_power: return add_padding(directive.action == align_to_power);
        case constant: {
            const Token& name = take_name();
            lexer_.expect(",");
            return define(name);
        }
        case external:
            do import(take_name());
            while (lexer_.accept(","));
            return;
        case bits:
            if (integer() != 64) fail("kiln assembles 64-bit code only");
            return;
        case section: return check_section();
        case ignore: return lexer_.skip_rest();
        }
    }

    void define(const Token& name) { scope_.define_constant(name.key, name.text, integer()); }

private:
    int64_t integer() { return parse_integer(lexer_, scope_); }

    const Token& take_name() {
        if (lexer_.peek().type != Token::Type::word) lexer_.fail_expecting("a name");
        return lexer_.take();
    }

    void add_item(const Directive& directive) {
        bool alone = lexer_.peek(1).key == "," || lexer_.peek(1).type == Token::Type::end;
        if (lexer_.peek().type == Token::Type::string && directive.size == 1 && alone) {
            std::string text = unquote(lexer_.take().text);
            size_t size = text.size() + (directive.action == terminated_strings);
            return program_.add_data({reinterpret_cast<const uint8_t*>(text.c_str()), size});
        }
        if (directive.action == floats || is_fraction(lexer_.peek(lexer_.peek().key == "-"))) {
            if (directive.size < 4) fail("a floating-point number takes 4 or 8 bytes");
            return directive.size == 4 ? add_float<float, uint32_t>() : add_float<double, int64_t>();
        }
        Value value = parse_expression(lexer_, scope_);
        if (value.is_number()) return program_.add_integer(value.number(), directive.size);
        if (value.has_registers() || !value.sum.label) fail("data is a number, a label, or one label less another");
        program_.add_label_value(value.sum.label, value.subtracted, value.number(), directive.size);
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

    void add_zeros(int64_t count) {
        if (count < 0 || static_cast<size_t>(count) > max_program_size) fail("cannot reserve {} bytes", count);
        program_.add_data(std::vector<uint8_t>(count));
    }

    void add_padding(bool is_power) {
        auto value = static_cast<uint64_t>(integer());
        program_.add_padding(!is_power ? value : uint64_t{1} << std::min<uint64_t>(value, 63));
        // Ignore the fill value, and the maximum skip, which only saves space.
        if (lexer_.accept(",")) lexer_.skip_rest();
    }

    void import(const Token& name) {
        if (scope_.constants().contains(name.key)) return;
        const void* address = find_global_symbol(std::string(name.text));
        if (!address) lexer_.fail_at(name, fmt::format("no loaded library has a symbol `{}`", name.text));
        scope_.define_constant(name.key, name.text, static_cast<int64_t>(reinterpret_cast<uintptr_t>(address)));
    }

    /// Everything goes into one read-only block, which is entered at its start.
    void check_section() {
        const std::string& name = lexer_.peek().key;
        bool constants_after_code = name.starts_with(".rodata") && !program_.bytes().empty();
        if (!name.starts_with(".text") && !name.starts_with(".note") && !constants_after_code) {
            fail("there is one section, and it is read-only: put constants after the code");
        }
        lexer_.skip_rest();
    }

    Lexer& lexer_;
    Scope& scope_;
    Program& program_;
};

}  // namespace

bool accept_directive(Lexer& lexer, Scope& scope) {
    if (lexer.peek().type != Token::Type::word) return false;
    if (lexer.peek(1).key == "equ" || lexer.peek(1).key == "=") {
        const Token& name = lexer.take();
        lexer.take();
        DirectiveParser(lexer, scope).define(name);
    } else if (const Directive* directive = find_directive(lexer.peek().key)) {
        lexer.take();
        DirectiveParser(lexer, scope).run(*directive);
    } else if (lexer.peek().key.starts_with(".cfi_")) {
        lexer.skip_rest();
    } else {
        return false;
    }
    if (!lexer.at_end()) lexer.fail_expecting("the end of the statement");
    return true;
}

bool is_data_directive(std::string_view key) {
    const Directive* directive = find_directive(key);
    return directive && directive->action == data;
}

}  // namespace kiln::assembler
