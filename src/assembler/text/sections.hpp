#pragma once

#include <map>

#include "assembler/text/scope.hpp"

namespace kiln::assembler {

/// Follows the section directives of one text.
class Sections {
public:
    Sections(Lexer& lexer, Scope& scope) : lexer_(lexer), scope_(scope) {}

    /// Carries out the statement if it changes the section, or is `.comm`.
    bool accept_directive();

    /// True in a section that is only for a linker or debugger.
    bool is_skipping() const { return !current_; }

private:
    using Choice = std::optional<Section>;

    void enter_named();
    void enter(std::string_view name, std::string_view flags = {});
    void enter(Choice section);
    void add_common();

    Lexer& lexer_;
    Scope& scope_;
    std::map<std::string, Choice> by_name_;
    Choice current_ = Section();
    Choice previous_ = Section();
    std::vector<Choice> pushed_;
};

}  // namespace kiln::assembler
