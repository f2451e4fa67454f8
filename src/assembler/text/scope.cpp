#include "assembler/text/scope.hpp"

#include <charconv>

#include "assembler/layout.hpp"
#include "assembler/registers.hpp"
#include "support/error.hpp"

namespace kiln::assembler {

x86::Label Scope::use_label(const std::string& key, std::string_view spelling, uint32_t source) {
    Entry& entry = labels_[key];
    if (!entry.label) entry = {program_.make_label(), spelling, source};
    return entry.label;
}

void Scope::define_label(const std::string& key, std::string_view spelling) {
    if (find_register(key)) fail("`{}` is a register, so it cannot be a label", spelling);
    if (defines_label(key) || constants_.contains(key)) fail("`{}` is defined twice", spelling);
    program_.bind(use_label(key, spelling, 0));
}

void Scope::define_constant(const std::string& key, std::string_view spelling, int64_t value) {
    if (defines_label(key)) fail("`{}` is defined twice", spelling);
    if (labels_.contains(key)) fail("`{}` must be defined before it is used", spelling);
    add_constant(constants_, key, value);
}

bool Scope::defines_label(std::string_view key) const {
    auto found = labels_.find(key);
    return found != labels_.end() && program_.is_bound(found->second.label);
}

void Scope::define_numbered(const std::string& number) {
    auto awaited = labels_.extract(number + 'f');
    x86::Label label = awaited ? awaited.mapped().label : program_.make_label();
    program_.bind(label);
    numbered_[number] = label;
}

x86::Label Scope::previous_numbered(std::string_view number) const {
    auto found = numbered_.find(number);
    return found == numbered_.end() ? x86::Label() : found->second;
}

x86::Label Scope::here() {
    x86::Label label = program_.make_label();
    program_.bind(label);
    return label;
}

void Scope::define_labels_past_locks() {
    for (const auto& [key, entry] : labels_) {
        if (program_.is_bound(entry.label) || !key.starts_with('l')) continue;
        uint64_t offset = 0;
        if (std::from_chars(&key[1], &key[key.size()], offset, 16).ptr != &key[key.size()]) continue;
        auto anchor = labels_.find(fmt::format("l{:04x}", offset - 1));
        if (anchor != labels_.end()) program_.bind_past_lock(entry.label, anchor->second.label);
    }
}

void Scope::check_all_defined() const {
    const Entry* first = nullptr;
    for (const auto& [key, entry] : labels_) {
        if (!program_.is_bound(entry.label) && (!first || entry.first_use < first->first_use)) first = &entry;
    }
    if (!first) return;
    throw SourceError(
        first->first_use,
        fmt::format("`{0}` is not defined: a function of a loaded library needs `extern {0}` first", first->spelling));
}

void add_constant(Constants& constants, const std::string& key, int64_t value) {
    if (find_register(key)) fail("`{}` is a register, so it cannot be a constant", key);
    if (constants.try_emplace(key, value).first->second != value) fail("`{}` already has another value", key);
}

}  // namespace kiln::assembler
