#include "assembler/text/definitions.hpp"

#include "assembler/layout.hpp"
#include "assembler/text/data.hpp"
#include "assembler/text/lines.hpp"

namespace kiln::assembler {
namespace {

class Scan {
public:
    Scan(std::string_view text, const Dialect& dialect) : lexer_(text, text, dialect), dialect_(dialect) {}

    Definitions run() {
        try {
            while (lexer_.next_statement()) statement();
        } catch (const SourceError&) {  // NOLINT(bugprone-empty-catch): the parser reports it when it gets there
        }
        for (const Assignment& assignment : assignments_) {
            if (is_one_of(assignment.anchor, {"$", "."}) || found_.labels.contains(assignment.anchor)) {
                add_label(assignment.name);
            } else {
                found_.constants.insert(lower_case(assignment.name));
            }
        }
        return std::move(found_);
    }

private:
    /// `name equ anchor + 4` makes a label if `anchor` is one.
    struct Assignment {
        std::string_view name, anchor;
    };

    void statement() {
        while (const Token* label = label_ahead(lexer_, dialect_)) {
            add_label(lexer_.take().text);
            if (!label->text.starts_with('.')) owner_ = label->text;
            lexer_.accept(":");
        }
        const Token& first = lexer_.take();
        const Token& second = lexer_.take();
        if (second.key == "proc" && dialect_.is(Dialect::Family::masm)) return add_label(first.text);
        if (is_one_of(first.key, {".comm", ".lcomm"})) return add_label(second.text);
        if (is_one_of(second.key, {"equ", "="})) return add_assignment(first.text);
        if (is_one_of(first.key, {".set", ".equ"}) && lexer_.accept(",")) add_assignment(second.text);
    }

    void add_assignment(std::string_view name) {
        Assignment assignment{name, lexer_.peek().text};
        while (!lexer_.at_end()) {
            if (lexer_.take().key == "-") assignment.anchor = {};
        }
        assignments_.push_back(assignment);
    }

    void add_label(std::string_view name) {
        ++found_.labels[name];
        add_spelling(lower_case(name), name);
        if (name.starts_with('.')) add_spelling(lower_case(owner_) + lower_case(name), name);
    }

    void add_spelling(const std::string& spelling, std::string_view name) {
        auto [entry, is_new] = found_.other_spellings.try_emplace(spelling, name);
        if (!is_new && entry->second != name) entry->second = {};
    }

    Lexer lexer_;
    const Dialect& dialect_;
    Definitions found_;
    std::vector<Assignment> assignments_;
    std::string_view owner_;
};

}  // namespace

Definitions find_definitions(std::string_view text, const Dialect& dialect) { return Scan(text, dialect).run(); }

const Token* label_ahead(const Lexer& lexer, const Dialect& dialect) {
    const Token& name = lexer.peek();
    const std::string& next = lexer.peek(1).key;
    bool is_word = name.type == Token::Type::word;
    if (next == ":") return is_word || is_made_of(name.key, decimal_digits) ? &name : nullptr;
    if (!is_word || lexer.peek(2).type == Token::Type::end || next.starts_with('.')) return nullptr;
    bool before_data = next == "times" || (is_data_directive(next, dialect) && lexer.peek(2).key != "ptr");
    return before_data && !find_spelling(name.key) && name.key != "times" ? &name : nullptr;
}

}  // namespace kiln::assembler
