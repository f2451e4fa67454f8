#include "assembler/text/functions.hpp"

#include <algorithm>

#include "assembler/text/lines.hpp"

namespace kiln::assembler {

void Functions::note_label(std::string_view name, x86::Label label, bool is_local) {
    if (program_.section().kind == Section::Kind::code)
        labels_.push_back({name, label, is_local, false, falls_through_});
}

void Functions::note_alias(std::string_view name, x86::Label label, bool is_local) {
    if (!is_local) aliases_.push_back({name, label});
}

void Functions::note_instruction(ZydisMnemonic mnemonic) {
    if (!has_instruction_) first_code_labels_ = settled_;
    has_instruction_ = true;
    bool is_named = !has_begun_;
    for (Named& named : std::span(labels_).subspan(settled_)) {
        named.is_instruction = true;
        is_named |= !is_listing_label(named.name);
    }
    note_data();
    if (mnemonic == ZYDIS_MNEMONIC_CALL) open_sections_.insert(program_.section());
    switch (mnemonic) {
    case ZYDIS_MNEMONIC_NOP:
    case ZYDIS_MNEMONIC_XCHG:
    case ZYDIS_MNEMONIC_INT3: falls_through_ |= is_named; break;  // padding, if it follows a function
    case ZYDIS_MNEMONIC_RET:
    case ZYDIS_MNEMONIC_JMP:
    case ZYDIS_MNEMONIC_UD2: falls_through_ = false; break;
    default: falls_through_ = true;
    }
}

void Functions::note_data() {
    if (program_.section().kind != Section::Kind::code) return;
    if (!has_begun_) leading_labels_ = labels_.size();
    if (!has_begun_ && is_first_text_ && program_.has_sections()) {
        start_ = program_.make_label();
        program_.bind(start_);
    }
    has_begun_ = true;
    settled_ = labels_.size();
    open_sections_.erase(program_.section());
}

void Functions::finish(const std::function<bool(x86::Label)>& is_used) {
    auto leading = std::span(labels_).first(leading_labels_);
    // Compiler Explorer puts constants before the code, and hides the sections.
    bool starts_with_constant = std::any_of(leading.begin(), leading.end(), [&](const Named& named) {
        return !named.is_instruction && is_used(named.label);
    });
    auto name = std::find_if(leading.begin(), leading.end(), [](const Named& named) { return !named.is_local; });
    size_t first = starts_with_constant ? first_code_labels_ : name - leading.begin();
    bool starts_with_name = starts_with_constant || name != leading.end();
    auto is_global = [&](const Named& named) { return named.is_instruction && globals_.contains(named.name); };
    bool has_globals = std::any_of(labels_.begin(), labels_.end(), is_global);
    bool chooses = is_first_text_ && starts_with_name;

    for (size_t i = 0; i < labels_.size(); ++i) {
        const Named& named = labels_[i];
        bool is_root = !named.is_local && named.is_instruction && !named.is_fallen_into && !is_used(named.label);
        bool offered = chooses && (has_globals ? is_global(named) : i == first || is_root);
        if (offered || !named.is_local) program_.add_symbol({std::string(named.name), named.label.index, offered});
    }
    for (const Named& alias : aliases_) {
        bool is_code = program_.section_of(alias.label).kind == Section::Kind::code;
        if (is_code)
            program_.add_symbol({std::string(alias.name), alias.label.index, chooses && globals_.contains(alias.name)});
    }
    if (start_ && !starts_with_name) program_.add_symbol({"", start_.index, true});
}

}  // namespace kiln::assembler
