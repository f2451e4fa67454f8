#pragma once

#include <functional>
#include <set>
#include <string_view>
#include <vector>

#include "assembler/program.hpp"

namespace kiln::assembler {

/// Watches the code of one text, to tell which of its labels a call may be meant to enter: the global ones, or else the
/// first and any that nothing leads to.
class Functions {
public:
    explicit Functions(Program& program) : program_(program), is_first_text_(program.bytes().empty()) {}

    void declare_global(std::string_view name) { globals_.insert(name); }
    void note_label(std::string_view name, x86::Label label, bool is_local);
    void note_alias(std::string_view name, x86::Label label, bool is_local);
    /// These come before the thing is added.
    void note_instruction(ZydisMnemonic mnemonic);
    void note_data();

    /// Gives the program its symbols. `is_used` tells whether other code refers to a label.
    void finish(const std::function<bool(x86::Label)>& is_used);

    /// The sections whose last instruction is a call, unless the text is only a part of some function.
    std::set<Section> open_sections() const {
        return is_first_text_ && !labels_.empty() ? open_sections_ : std::set<Section>();
    }

private:
    struct Named {
        std::string_view name;
        x86::Label label;
        bool is_local = false;
        bool is_instruction = false;
        bool is_fallen_into = false;
    };

    Program& program_;
    bool is_first_text_;
    std::set<std::string_view> globals_;
    std::set<Section> open_sections_;
    std::vector<Named> labels_;
    std::vector<Named> aliases_;
    size_t settled_ = 0;         // labels before this have something after them
    size_t leading_labels_ = 0;  // those before the first instruction or data
    size_t first_code_labels_ = 0;
    bool has_begun_ = false;
    bool has_instruction_ = false;
    bool falls_through_ = false;
    x86::Label start_;
};

}  // namespace kiln::assembler
