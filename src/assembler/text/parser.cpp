#include "assembler/text/parser.hpp"

#include <utility>

#include "assembler/layout.hpp"
#include "assembler/text/directives.hpp"
#include "assembler/text/instruction.hpp"
#include "support/error.hpp"

namespace kiln::assembler {
namespace {

bool is_made_of(std::string_view text, std::string_view characters) {
    return !text.empty() && text.find_first_not_of(characters) == std::string_view::npos;
}

bool is_hexadecimal(std::string_view key) { return is_made_of(key, "0123456789abcdef"); }

class Parser {
public:
    Parser(std::string_view whole, std::string_view part, Scope& scope)
        : whole_(whole), lexer_(whole, part), scope_(scope), is_trial_(part.size() != whole.size()) {}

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
        while (accept_label()) {
        }
        blamed_ = &lexer_.peek();
        scope_.program().set_source(lexer_.source_of(*blamed_));
        if (!is_trial_ && prefixes_.empty() && accept_directive(lexer_, scope_)) return;
        parse_prefixes(lexer_, prefixes_);
        if (lexer_.at_end()) return;  // as in `lock; inc dword [rax]`, prefixes wait for the next statement
        Statement statement = parse_instruction(lexer_, scope_, std::exchange(prefixes_, {}));
        scope_.program().add(statement);
        ++instructions_;
        if (!lexer_.comment().empty()) comments_.push_back(lexer_.comment());
    }

    bool accept_label() {
        const Token& name = lexer_.peek();
        bool word = name.type == Token::Type::word;
        bool numbered = is_made_of(name.key, "0123456789");
        bool before_data = word && is_data_directive(lexer_.peek(1).key) && lexer_.peek(2).type != Token::Type::end &&
                           !find_spelling(name.key);
        if (!before_data && (lexer_.peek(1).key != ":" || (!word && !numbered))) return false;
        if (numbered) {
            scope_.define_numbered(name.key);
        } else {
            scope_.define_label(name.key, name.text);
        }
        lexer_.take();
        lexer_.accept(":");
        if (name.key.starts_with('l') && is_hexadecimal(name.key.substr(1))) skip_listed_bytes();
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
        Scope trial(program, scope_.constants());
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

}  // namespace

void parse(std::string_view text, Program& program, Constants& constants) {
    if (text.size() > max_program_size) fail("the text is longer than {} MiB", max_program_size >> 20);
    Program::Mark start = program.mark();
    Constants extended = constants;
    Scope scope(program, extended);
    try {
        Parser parser(text, text, scope);
        parser.parse_statements();
        parser.check_comments();
        scope.define_labels_past_locks();
        scope.check_all_defined();
        check_layout(program, start);
    } catch (const SourceError& error) {
        program.rewind(start);
        fail("{}: {}", describe_place(text, error.source), error.what());
    }
    constants = std::move(extended);
}

}  // namespace kiln::assembler
