#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "assembler/text/dialect.hpp"

namespace kiln::assembler {

/// Ends a statement without ending its line.
inline constexpr char statement_break = '\v';

struct Token {
    enum class Type : uint8_t { end, word, number, string, symbol };

    Type type = Type::end;
    std::string_view text;  ///< A view into the source, so it also gives the token's position.
    std::string key;        ///< In lower case.
};

/// Splits text into statements and hands out their tokens.
class Lexer {
public:
    /// `part` is the stretch of `whole` to read.
    Lexer(std::string_view whole, std::string_view part, const Dialect& dialect);

    /// Moves to the next statement, which may be empty; false at the end of the text.
    bool next_statement();

    /// The comment that `;` started after this statement.
    std::string_view comment() const { return comment_; }

    /// The last token of a statement is an `end`, which is never passed.
    const Token& peek(size_t ahead = 0) const { return tokens_[std::min(next_ + ahead, tokens_.size() - 1)]; }
    const Token& take() { return tokens_[next_ + 1 < tokens_.size() ? next_++ : next_]; }
    bool at_end() const { return peek().type == Token::Type::end; }
    void skip_rest() { next_ = tokens_.size() - 1; }

    /// For reading the rest of a statement again.
    size_t position() const { return next_; }
    void seek(size_t position) { next_ = position; }
    /// Throws `Error` once the text has repeated too many tokens in all.
    void count_repetition(size_t start);

    /// Takes the rest of the statement as what `name` stands for in later ones.
    void define_macro(const Token& name);

    /// Takes the next token if it is `key`.
    bool accept(std::string_view key);
    void expect(std::string_view key);

    /// The position in the text, counted like `Piece::source`.
    uint32_t source_of(const Token& token) const {
        return static_cast<uint32_t>(token.text.data() - whole_.data()) + 1;
    }

    /// These throw `SourceError`.
    [[noreturn]] void fail_at(const Token& token, const std::string& cause) const;
    [[noreturn]] void fail_expecting(std::string_view what) const;

private:
    bool skip_space();
    std::string_view skip_line();
    void read_token();
    void add_token(Token token, int depth);
    size_t long_name_length() const;
    size_t string_length() const;

    std::string_view whole_;
    std::string_view rest_;
    const Dialect& dialect_;
    bool semicolon_separates_;
    std::map<std::string_view, std::vector<Token>> macros_;
    std::vector<Token> tokens_;
    size_t next_ = 0;
    size_t repeated_ = 0;
    std::string_view comment_;
};

/// `line 3, column 7`, for a place counted like `Piece::source`.
std::string describe_place(std::string_view text, uint32_t source);

std::string lower_case(std::string_view text);

}  // namespace kiln::assembler
