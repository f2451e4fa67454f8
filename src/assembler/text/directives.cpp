#include "assembler/text/directives.hpp"

#include "assembler/text/data.hpp"
#include "assembler/text/expression.hpp"
#include "assembler/text/imports.hpp"
#include "assembler/text/lines.hpp"
#include "support/error.hpp"

namespace kiln::assembler {
namespace {

enum class Action : uint8_t { align, align_to_power, constant, external, global, bits, syntax, ignore, macro, refuse };

struct Directive {
    char name[14];
    Action action;
};

using enum Action;

constexpr Directive directives[] = {
    {"align", align},
    {"alignb", align},
    {".align", align},
    {".balign", align},
    {".p2align", align_to_power},
    {".equ", constant},
    {".set", constant},
    {"extern", external},
    {"extrn", external},
    {".extern", external},
    {"global", global},
    {".global", global},
    {".globl", global},
    {"public", global},
    {"bits", bits},
    {".intel_syntax", ignore},
    {".att_syntax", syntax},
    {"default", ignore},
    {"use64", ignore},
    {".code64", ignore},
    {"cpu", ignore},
    {".type", ignore},
    {".size", ignore},
    {".file", ignore},
    {".loc", ignore},
    {".ident", ignore},
    {".addrsig", ignore},
    {".addrsig_sym", ignore},
    {".local", ignore},
    {".weak", ignore},
    {".hidden", ignore},
    {".protected", ignore},
    {".internal", ignore},
    {"end", ignore},
    {"option", ignore},
    {"includelib", ignore},
    {".pushreg", ignore},
    {".allocstack", ignore},
    {".setframe", ignore},
    {".savereg", ignore},
    {".savexmm128", ignore},
    {".endprolog", ignore},
    {".macro", macro},
    {".rept", macro},
    {".irp", macro},
    {".irpc", macro},
    {".if", macro},
    {".ifdef", macro},
    {".ifndef", macro},
    {"rept", macro},
    {"if", macro},
    {"ifdef", macro},
    {"ifndef", macro},
    {"invoke", macro},
    {".while", macro},
    {".include", refuse},
    {"include", refuse},
    {".incbin", refuse},
    {"incbin", refuse},
    {"struc", refuse},
    {"istruc", refuse},
    {"local", refuse},
    {"org", refuse},
    {".org", refuse},
    {".code32", refuse},
    {".code16", refuse},
    {"use32", refuse},
    {".model", refuse},
    {"dt", refuse},
};

const Directive* find_directive(std::string_view key) {
    for (const Directive& directive : directives) {
        if (key.starts_with(directive.name[0]) && key == directive.name) return &directive;
    }
    return nullptr;
}

[[noreturn]] void refuse_macro(std::string_view name) {
    fail("macros and conditional assembly (`{}`) are not supported: expand them first, as `nasm -E` does", name);
}

class DirectiveParser {
public:
    DirectiveParser(Lexer& lexer, Scope& scope) : lexer_(lexer), scope_(scope), program_(scope.program()) {}

    bool accept() {
        const Token& first = lexer_.peek();
        if (first.key == "%") {
            preprocess();
            return true;
        }
        if (first.key == "[" && lexer_.peek(1).key == "bits") {
            lexer_.take();
            accept();
            lexer_.expect("]");
            return true;
        }
        if (first.type != Token::Type::word) return false;
        if (accept_after_name()) return true;
        if (const Directive* directive = find_directive(first.key)) {
            run(lexer_.take(), directive->action);
            return true;
        }
        if (!first.key.starts_with('.') || is_data_directive(first.key, scope_.dialect())) return false;
        if (!first.key.starts_with(".cfi_") && !first.key.starts_with(".seh_"))
            fail("the directive `{}` is not supported", first.text);
        lexer_.skip_rest();
        return true;
    }

private:
    void run(const Token& word, Action action) {
        switch (action) {
        case align:
        case align_to_power: return add_padding(action == align_to_power);
        case constant: {
            const Token& name = take_name();
            lexer_.expect(",");
            return define(name);
        }
        case external:
        case global:
            do declare(action);
            while (lexer_.accept(","));
            return;
        case bits:
            if (integer() != 64) fail("kiln assembles 64-bit code only");
            return;
        case syntax: fail("this is AT&T syntax, and kiln reads Intel's");
        case ignore: return lexer_.skip_rest();
        case macro: refuse_macro(word.text);
        case refuse: fail("the directive `{}` is not supported", word.text);
        }
    }

    /// `n equ 4`, `f proc`.
    bool accept_after_name() {
        const std::string& key = lexer_.peek(1).key;
        bool assigns = key == "equ" || key == "=";
        if (!assigns && !is_one_of(key, {"proc", "endp", "ends", "macro", "textequ", "struct"})) return false;
        if (!assigns && (find_spelling(lexer_.peek().key) || find_directive(lexer_.peek().key))) return false;
        const Token& name = lexer_.take();
        const Token& word = lexer_.take();
        if (key == "macro" || key == "textequ") refuse_macro(word.text);
        if (key == "struct") run(word, refuse);
        if (assigns) define(name);
        if (key == "proc") start_procedure(name);
        return true;
    }

    void start_procedure(const Token& name) {
        scope_.define_label(name.text, true);
        if (!lexer_.accept("private")) scope_.functions().declare_global(name.text);
        while (lexer_.accept("public") || lexer_.accept("export") || lexer_.accept("frame")) {
        }
        if (!lexer_.at_end()) fail("`PROC` with `USES` or parameters is not supported: write the prologue out");
    }

    /// NASM's `%define name text`.
    void preprocess() {
        lexer_.take();
        const Token& word = lexer_.take();
        if (word.key == "include") fail("the directive `%include` is not supported");
        if (word.key == "line") return lexer_.skip_rest();
        if (word.key != "define") refuse_macro("%" + word.key);
        const Token& name = take_name();
        if (lexer_.peek().key == "(" && lexer_.peek().text.data() == name.text.data() + name.text.size())
            refuse_macro("%define with parameters");
        lexer_.define_macro(name);
    }

    void define(const Token& name) {
        const Token& first = lexer_.peek();
        Value value = parse_expression(lexer_, scope_);
        if (value.is_number()) return scope_.define_constant(name, value.number());
        if (value.has_registers() || value.subtracted)
            lexer_.fail_at(first, "expected a number that is known by this point");
        scope_.define_alias(name.text, value.sum, lexer_.source_of(name));
    }

    int64_t integer() { return parse_integer(lexer_, scope_); }

    const Token& take_name() {
        if (lexer_.peek().type != Token::Type::word) lexer_.fail_expecting("a name");
        return lexer_.take();
    }

    void add_padding(bool is_power) {
        auto value = static_cast<uint64_t>(integer());
        program_.add_padding(!is_power ? value : uint64_t{1} << std::min<uint64_t>(value, 63));
        // Ignore the fill value, and the maximum skip, which only saves space.
        if (lexer_.accept(",")) lexer_.skip_rest();
    }

    /// A type may follow the name, as in `f:function` and `puts:PROC`.
    void declare(Action action) {
        const Token& name = take_name();
        bool is_variable = lexer_.peek().key == ":" && !is_one_of(lexer_.peek(1).key, {"proc", "near", "function"});
        while (!lexer_.at_end() && lexer_.peek().key != ",") lexer_.take();
        if (action == global) return scope_.functions().declare_global(name.text);
        if (is_variable) lexer_.fail_at(name, "a variable of a library cannot be declared with a type");
        if (scope_.constants().contains(name.key)) return;
        std::optional<int64_t> address = find_import(name.text);
        if (!address) lexer_.fail_at(name, fmt::format("no loaded library has a symbol `{}`", name.text));
        scope_.define_constant(name, *address);
    }

    Lexer& lexer_;
    Scope& scope_;
    Program& program_;
};

}  // namespace

bool accept_directive(Lexer& lexer, Scope& scope) {
    if (!DirectiveParser(lexer, scope).accept()) return false;
    if (!lexer.at_end()) lexer.fail_expecting("the end of the statement");
    return true;
}

}  // namespace kiln::assembler
