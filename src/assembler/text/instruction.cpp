#include "assembler/text/instruction.hpp"

#include <charconv>

#include "assembler/encoder.hpp"
#include "assembler/registers.hpp"
#include "assembler/text/expression.hpp"
#include "disasm/decoder.hpp"
#include "support/error.hpp"

namespace kiln::assembler {
namespace {

using x86::Operand;

struct PrefixWord {
    char name[9];
    uint8_t raw;
    ZydisInstructionAttributes attribute = 0;
};

constexpr PrefixWord prefix_words[] = {
    {"lock", 0, ZYDIS_ATTRIB_HAS_LOCK},
    {"rep", 0, ZYDIS_ATTRIB_HAS_REP},
    {"repe", 0, ZYDIS_ATTRIB_HAS_REP},
    {"repz", 0, ZYDIS_ATTRIB_HAS_REP},
    {"repne", 0, ZYDIS_ATTRIB_HAS_REPNE},
    {"repnz", 0, ZYDIS_ATTRIB_HAS_REPNE},
    {"bnd", 0, ZYDIS_ATTRIB_HAS_BND},
    {"notrack", 0, ZYDIS_ATTRIB_HAS_NOTRACK},
    {"xacquire", 0, ZYDIS_ATTRIB_HAS_XACQUIRE},
    {"xrelease", 0, ZYDIS_ATTRIB_HAS_XRELEASE},
    {"addr32", 0x67},
    {"data16", 0x66},
    {"cs", 0x2e},
    {"ds", 0x3e},
    {"es", 0x26},
    {"ss", 0x36},
    {"fs", 0x64},
    {"gs", 0x65},
};

bool accept_prefix(Lexer& lexer, Prefixes& prefixes) {
    if (lexer.accept("{")) {
        bool evex = lexer.accept("evex");
        if (!evex && !lexer.accept("vex")) lexer.fail_expecting("`vex` or `evex`");
        lexer.expect("}");
        prefixes.encoding = evex ? ZYDIS_ENCODABLE_ENCODING_EVEX : ZYDIS_ENCODABLE_ENCODING_VEX;
        return true;
    }
    for (const PrefixWord& word : prefix_words) {
        if (lexer.peek().key[0] != word.name[0] || !lexer.accept(word.name)) continue;
        if (word.raw != 0) prefixes.add_raw(word.raw);
        prefixes.attributes |= word.attribute;
        return true;
    }
    return false;
}

uint16_t size_named(std::string_view key) {
    if (!key.ends_with("word") && !key.ends_with("byte")) return 0;
    constexpr std::pair<std::string_view, uint16_t> other_names[] = {
        {"mmword", 8}, {"tword", 10}, {"xword", 10}, {"oword", 16}, {"dqword", 16}, {"yword", 32}, {"zword", 64}};
    for (auto [name, size] : other_names) {
        if (key == name) return size;
    }
    for (uint16_t size = 1; size <= 64; ++size) {
        if (key == disasm::size_keyword(size)) return size;
    }
    return 0;
}

/// Reads one operand, with the keywords before it and the braces after it, into a statement.
class OperandParser {
public:
    OperandParser(Lexer& lexer, Scope& scope, Statement& statement)
        : lexer_(lexer), scope_(scope), statement_(statement) {}

    void parse() {
        if (lexer_.peek().key == "{") return decorations();
        // gcc writes `jmp [QWORD PTR 8[rax]]`.
        bool wrapped = lexer_.peek().key == "[" && lexer_.peek(2).key == "ptr" && lexer_.accept("[");
        keywords();
        body();
        if (wrapped) lexer_.expect("]");
        decorations();
        statement_.add(operand_);
    }

private:
    void keywords() {
        // A keyword with nothing after it is a label that happens to have that name.
        while (lexer_.peek(1).type != Token::Type::end && lexer_.peek(1).key != ",") {
            if (names_variable()) return;
            if (uint16_t size = size_named(lexer_.peek().key)) {
                lexer_.take();
                operand_.size = size;
                operand_.broadcasts = lexer_.accept("bcst");
                said_pointer_ = lexer_.accept("ptr") || operand_.broadcasts;
            } else if (lexer_.accept("far")) {
                statement_.spelling.extra = Spelling::Extra::far;
            } else if (lexer_.accept("near")) {
                statement_.near = true;
            } else if (lexer_.peek(1).type != Token::Type::symbol && lexer_.accept("offset")) {
                said_offset_ = true;
                if (lexer_.peek(1).key == ":" && lexer_.accept("flat")) lexer_.take();
            } else if (!lexer_.accept("short") && !lexer_.accept("ptr") && !lexer_.accept("strict")) {
                return;
            }
        }
    }

    /// A C variable may be called `far` or `word`.
    bool names_variable() const {
        return scope_.dialect().is(Dialect::Family::gnu) && lexer_.peek(1).type == Token::Type::symbol &&
               scope_.definitions().labels.contains(lexer_.peek().text);
    }

    void segment() {
        if (lexer_.peek(1).key != ":" || lexer_.peek(2).key == ":") return;
        operand_.reg = find_register(lexer_.peek().key);
        if (operand_.reg.kind != x86::RegisterKind::segment) lexer_.fail_expecting("a segment register");
        lexer_.take();
        lexer_.take();
    }

    /// `[rbp - 8]`, and also `-8[rbp]`, `table[rip]`, `[rax][rcx*4]` and `fs:0x28`.
    void body() {
        const Token& first = lexer_.peek();
        if (scope_.dialect().is(Dialect::Family::listing) && (first.key == "&" || first.key.starts_with('"'))) {
            lexer_.fail_at(first, "this object exists only in the process that printed the listing");
        }
        segment();
        Value value = lexer_.peek().key == "["
                          ? Value()
                          : parse_expression(lexer_, scope_, statement_.mnemonic() == ZYDIS_MNEMONIC_CALL);
        skip_plt_suffix();
        bool relative = false;
        bool bracketed = false;
        while (lexer_.accept("[")) {
            bracketed = true;
            segment();
            if (lexer_.peek(1).type != Token::Type::symbol) lexer_.accept("abs");
            relative = lexer_.peek(1).type == Token::Type::word && lexer_.accept("rel");
            Value inner = parse_expression(lexer_, scope_);
            if (relative && !inner.sum.label) lexer_.fail_at(first, "`rel` needs a label");
            value = {value.sum + inner.sum, inner.subtracted ? inner.subtracted : value.subtracted,
                     value.is_import || inner.is_import};
            lexer_.expect("]");
        }
        if (value.subtracted) lexer_.fail_at(first, "the distance between these labels is not known by this point");
        operand_.address = value.sum;
        if (bracketed || (!value.has_registers() && (operand_.reg || said_pointer_))) {
            operand_.kind = Kind::memory;
        } else if (value.has_registers()) {
            plain_register(first, value.sum);
        } else {
            operand_.kind = value.sum.label ? Kind::label : Kind::immediate;
        }
        bool is_address = operand_.kind != Kind::memory && (said_offset_ || is_branch());
        if (value.is_import && !is_address) {
            lexer_.fail_at(first, "a variable of a library is out of reach of this operand: compile with -fPIC");
        }
        if (operand_.kind == Kind::label && !is_branch()) read_bare_label(first);
        const x86::Address& sum = value.sum;
        statement_.absolute |= operand_.kind == Kind::memory && sum.label && value.has_registers() &&
                               sum.base.kind != x86::RegisterKind::rip && !relative;
    }

    /// NASM's `call puts wrt ..plt`.
    void skip_plt_suffix() {
        if (!lexer_.accept("wrt")) return;
        if (!lexer_.accept("..plt"))
            lexer_.fail_at(lexer_.peek(), "of the forms of `wrt`, only `wrt ..plt` is supported");
    }

    bool is_branch() const { return takes_branch_target(statement_.mnemonic()); }

    /// To NASM a label is its address; to GNU as and MASM it is what is there.
    void read_bare_label(const Token& first) {
        using enum Dialect::Family;
        const Dialect& dialect = scope_.dialect();
        // A name that a listing does not define is refused later, as such.
        if (said_offset_ || dialect.is(nasm) ||
            (dialect.is(listing) && !scope_.definitions().labels.contains(first.text))) {
            statement_.absolute = true;
        } else if (dialect.is(gnu) || dialect.is(masm) || statement_.mnemonic() == ZYDIS_MNEMONIC_LEA) {
            operand_.kind = Kind::memory;
        }
    }

    void plain_register(const Token& first, const x86::Address& sum) {
        if (sum.index || sum.label || sum.displacement != 0 || operand_.reg || said_pointer_) {
            lexer_.fail_at(first, "an address goes between `[` and `]`");
        }
        if (operand_.size != 0 && operand_.size != size_of(sum.base))
            lexer_.fail_at(first, "the register has another size");
        operand_ = sum.base;
    }

    void decorations() {
        while (lexer_.accept("{")) {
            const Token& first = lexer_.peek();
            std::string name;
            while (!lexer_.at_end() && lexer_.peek().key != "}") name += lexer_.take().key;
            lexer_.expect("}");
            if (!rounding(name) && !decorate(name))
                lexer_.fail_at(first, fmt::format("`{{{}}}` means nothing here", name));
        }
    }

    bool rounding(std::string_view name) {
        constexpr std::string_view modes[] = {"sae", "rn-sae", "rd-sae", "ru-sae", "rz-sae"};
        const auto* mode = std::find(std::begin(modes), std::end(modes), name);
        if (mode != std::end(modes)) statement_.add(static_cast<x86::Rounding>(mode - modes));
        return mode != std::end(modes);
    }

    bool decorate(std::string_view name) {
        if (operand_.kind == Kind::none) return false;
        if (name == "z") {
            operand_.zeroes = true;
        } else if (name.starts_with("1to")) {
            operand_.broadcasts = true;
            const char* end = name.data() + name.size();
            return std::from_chars(name.data() + 3, end, operand_.lanes).ptr == end && operand_.lanes != 0;
        } else if (x86::Register mask = find_register(name); mask && !operand_.write_mask) {
            operand_.write_mask = mask;
        } else {
            return false;
        }
        return true;
    }

    Lexer& lexer_;
    Scope& scope_;
    Statement& statement_;
    Operand operand_;
    bool said_pointer_ = false;
    bool said_offset_ = false;
};

/// NASM's `mov [rax], dword 5`.
void move_size_to_memory(Statement& statement) {
    Operand* memory = statement.find(Kind::memory);
    const Operand* immediate = statement.find(Kind::immediate);
    bool stores = statement.mnemonic() == ZYDIS_MNEMONIC_MOV || (immediate && immediate->size > 1);
    if (memory && immediate && stores && memory->size == 0) memory->size = immediate->size;
}

}  // namespace

void parse_prefixes(Lexer& lexer, Prefixes& prefixes) {
    while (accept_prefix(lexer, prefixes)) {
    }
}

Statement parse_instruction(Lexer& lexer, Scope& scope, const Prefixes& prefixes) {
    if (lexer.peek().type != Token::Type::word) lexer.fail_expecting("an instruction");
    const Token& name = lexer.take();
    std::optional<Spelling> spelling = find_spelling(name.key);
    if (!spelling) {
        if (name.key == "rex64") lexer.fail_at(name, "thread-local variables are not supported");
        bool att = lexer.peek().key == "%" || lexer.peek().key.starts_with('$');
        lexer.fail_at(name, fmt::format("`{}` is not an instruction{}", name.text, att ? " in Intel syntax" : ""));
    }
    Statement statement{.spelling = *spelling, .prefixes = prefixes};
    if (lexer.at_end()) return statement;
    do {
        OperandParser(lexer, scope, statement).parse();
    } while (lexer.accept(","));
    if (!lexer.at_end()) lexer.fail_expecting("`,` or the end of the statement");
    move_size_to_memory(statement);
    return statement;
}

}  // namespace kiln::assembler
