#include "assembler/text/parser.hpp"

#include <utility>

#include "assembler/layout.hpp"
#include "assembler/text/data.hpp"
#include "assembler/text/directives.hpp"
#include "assembler/text/expression.hpp"
#include "assembler/text/instruction.hpp"
#include "assembler/text/lines.hpp"
#include "assembler/text/listing.hpp"
#include "assembler/text/sections.hpp"
#include "support/error.hpp"

namespace kiln::assembler {
namespace {

bool is_hexadecimal(std::string_view key) { return is_made_of(key, hexadecimal_digits); }

class Parser {
public:
    Parser(std::string_view whole, std::string_view part, Scope& scope)
        : whole_(whole),
          lexer_(whole, part, scope.dialect()),
          scope_(scope),
          sections_(lexer_, scope),
          is_trial_(part.size() != whole.size()) {}

    /// Returns the number of instructions.
    size_t parse_statements() {
        while (lexer_.next_statement()) {
            const Token& first = lexer_.peek();
            try {
                parse_statement();
            } catch (const SourceError&) {
                throw;
            } catch (const Error& error) {
                lexer_.fail_at(blamed_ ? *blamed_ : first, error.what());
            }
        }
        if (!prefixes_.empty()) lexer_.fail_at(lexer_.peek(), "a prefix must be followed by an instruction");
        return instructions_;
    }

    /// Rejects a `;` comment that parses as an instruction. GNU as separates instructions with `;`, and text in that
    /// style would silently lose all but the first of each line.
    void check_comments() const {
        for (std::string_view comment : comments_) {
            for (size_t start = 0; start < comment.size();) {
                std::string_view part = comment.substr(start, comment.find(';', start) - start);
                start += part.size() + 1;
                if (!is_instruction(part)) continue;
                lexer_.fail_at({.text = part.substr(part.find_first_not_of(" \t"))},
                               "in text of several lines `;` starts a comment, but this is an instruction: "
                               "give it a line of its own, or start the comment with `#`");
            }
        }
    }

private:
    void parse_statement() {
        blamed_ = nullptr;
        if (sections_.is_skipping()) {
            sections_.accept_directive();
            return;
        }
        while (accept_label()) {
        }
        blamed_ = &lexer_.peek();
        scope_.program().set_source(lexer_.source_of(*blamed_));
        if (!is_trial_ && prefixes_.empty()) {
            if (sections_.accept_directive() || accept_directive(lexer_, scope_)) return;
            if (lexer_.accept("times")) return repeat(lexer_, parse_integer(lexer_, scope_), [&] { parse_content(); });
        }
        parse_content();
    }

    void parse_content() {
        if (!is_trial_ && prefixes_.empty() && accept_data(lexer_, scope_)) return;
        parse_prefixes(lexer_, prefixes_);
        if (!prefixes_.empty() || !lexer_.at_end()) note_comment();
        if (lexer_.at_end()) return;  // as in `lock; inc dword [rax]`, prefixes wait for the next statement
        if (scope_.program().section().kind != Section::Kind::code && find_spelling(lexer_.peek().key)) {
            fail("an instruction cannot be in a data section: go back to `.text` first");
        }
        Statement statement = parse_instruction(lexer_, scope_, std::exchange(prefixes_, {}));
        scope_.functions().note_instruction(statement.mnemonic());
        scope_.program().add(statement);
        ++instructions_;
    }

    void note_comment() {
        std::string_view comment = lexer_.comment();
        if (comment.empty() || (!comments_.empty() && comments_.back().data() == comment.data())) return;
        char before = whole_[comment.data() - whole_.data() - 2];
        bool is_surely_comment = scope_.dialect().has_plain_strings() && (before == ' ' || before == '\t');
        if (!is_surely_comment) comments_.push_back(comment);
    }

    bool accept_label() {
        const Token* name = label_ahead(lexer_, scope_.dialect());
        if (!name) return false;
        if (name->type == Token::Type::number || name->key == "@@") {
            scope_.define_numbered(name->key);
        } else {
            scope_.define_label(name->text);
        }
        lexer_.take();
        lexer_.accept(":");
        if (name->key.starts_with('l') && is_hexadecimal(name->key.substr(1))) skip_listed_bytes();
        return true;
    }

    /// A listing may show an instruction's bytes after its label, in a column that no mnemonic is padded to.
    void skip_listed_bytes() {
        constexpr ptrdiff_t column_width = 22;
        const Token& bytes = lexer_.peek();
        const Token& text = lexer_.peek(1);
        if (!is_hexadecimal(bytes.key) || bytes.key.size() % 2 != 0 || text.type != Token::Type::word) return;
        if (text.text.data() - bytes.text.data() >= column_width) lexer_.take();
    }

    /// `; loop counter` is prose unless `counter` is a label.
    bool is_instruction(std::string_view comment) const {
        Program program;
        const Dialect without_imports{.family = Dialect::Family::listing};
        Scope trial(program, scope_.constants(), comment, without_imports);
        try {
            if (Parser(whole_, comment, trial).parse_statements() == 0) return false;
        } catch (const Error&) {
            return false;
        }
        return trial.all_labels([&](std::string_view key) { return scope_.defines_label(key); });
    }

    std::string_view whole_;
    Lexer lexer_;
    Scope& scope_;
    Sections sections_;
    bool is_trial_;  // of a comment, which must define nothing
    Prefixes prefixes_;
    const Token* blamed_ = nullptr;
    size_t instructions_ = 0;
    std::vector<std::string_view> comments_;
};

/// Some faults show only once everything has its place, such as a `loop` that cannot reach its label.
void check_layout(const Program& program, Program::Mark start) {
    auto needs_address = [](const Piece& piece) {
        return piece.type == Piece::Type::branch && piece.label == Piece::no_label;
    };
    if (start.pieces == 0 && std::none_of(program.pieces().begin(), program.pieces().end(), needs_address))
        Layout(program, 0);
}

/// False if it had to guess a constant.
bool read(std::string_view text, const Dialect& dialect, Program& program, Constants& constants) {
    Scope scope(program, constants, text, dialect);
    Parser parser(text, text, scope);
    parser.parse_statements();
    if (scope.has_guessed()) return false;
    parser.check_comments();
    scope.finish();
    return true;
}

}  // namespace

TextFacts parse(std::string_view text, Program& program, Constants& constants) {
    if (text.size() > max_program_size) fail("the text is longer than {} MiB", max_program_size >> 20);
    TextFacts facts;
    const std::optional<std::string> listed = source_of_listing(text, facts.notes);
    const Dialect dialect = detect_dialect(listed ? *listed : text, listed.has_value());
    if (dialect.is(Dialect::Family::masm) || is_from_windows_tool(text)) facts.abi = Abi::win64;
    if (listed) text = *listed;
    Program::Mark start = program.mark();
    Constants extended = constants;
    try {
        // If a constant is used before its definition, the first pass only learns its value.
        if (!read(text, dialect, program, extended)) {
            program.rewind(start);
            if (!read(text, dialect, program, extended))
                fail("a constant is used, but its definition is never reached");
        }
        check_layout(program, start);
    } catch (const SourceError& error) {
        program.rewind(start);
        fail("{}: {}", describe_place(text, error.source), error.what());
    } catch (const Error&) {
        program.rewind(start);
        throw;
    }
    constants = std::move(extended);
    return facts;
}

}  // namespace kiln::assembler
