#include "assembler/text/scope.hpp"

#include <charconv>

#include "assembler/layout.hpp"
#include "assembler/registers.hpp"
#include "assembler/text/lines.hpp"
#include "support/error.hpp"

namespace kiln::assembler {

namespace {

using Family = Dialect::Family;

bool is_local(std::string_view name) {
    return name.starts_with('.') || name.starts_with("RWD") || is_listing_label(name);
}

}  // namespace

const Definitions& Scope::definitions() {
    if (!definitions_) definitions_ = find_definitions(text_, dialect_);
    return *definitions_;
}

/// A name matches a label in another letter case if it matches none exactly. A local label that is defined more than
/// once belongs to the label or procedure before it.
std::string Scope::key_of(std::string_view name) {
    if (name[0] >= '0' && name[0] <= '9') return lower_case(name);  // `1f`
    const Definitions& defined = definitions();
    auto label = defined.labels.find(name);
    if (label == defined.labels.end()) {
        auto other = defined.other_spellings.find(lower_case(name));
        if (other == defined.other_spellings.end() || other->second.empty()) return std::string(name);
        label = defined.labels.find(other->second);
        if (label->first.size() != name.size() && label->second > 1) return std::string(name);  // `f.loop`
    }
    bool is_scoped = label->second > 1 && (dialect_.is(Family::masm) || (is_local(name) && !dialect_.is(Family::gnu)));
    return std::string(is_scoped ? owner_ : "").append(label->first);
}

Scope::Entry& Scope::entry_for(const std::string& key, std::string_view spelling, uint32_t source) {
    Entry& entry = labels_[key];
    if (!entry.label) entry = {program_.make_label(), spelling, source};
    return entry;
}

x86::Label Scope::use_label(std::string_view name, uint32_t source) {
    Entry& entry = entry_for(key_of(name), name, source);
    entry.is_used_elsewhere |= name != owner_;
    return entry.label;
}

void Scope::define_label(std::string_view name, bool starts_procedure) {
    std::string folded = lower_case(name);
    if (find_register(folded)) fail("`{}` is a register, so it cannot be a label", name);
    if (dialect_.is(Family::masm) ? starts_procedure : !is_local(name)) owner_ = name;
    x86::Label label = entry_for(key_of(name), name, 0).label;
    bool is_constant = constants_.contains(folded) && !definitions().constants.contains(folded);
    if (program_.is_bound(label) || is_constant) fail("`{}` is defined twice", name);
    program_.bind(label);
    functions_.note_label(name, label, is_local(name));
}

void Scope::define_alias(std::string_view name, const x86::Address& place, uint32_t source) {
    x86::Label label = entry_for(key_of(name), name, source).label;
    aliases_.push_back({label, place, source});
    functions_.note_alias(name, label, is_local(name));
}

void Scope::define_constant(const Token& name, int64_t value) {
    if (definitions().labels.contains(name.text)) fail("`{}` is defined twice", name.text);
    if (labels_.contains(name.text)) fail("`{}` must be defined before it is used", name.text);
    add_constant(constants_, name.key, value);
}

bool Scope::defines_label(std::string_view name) {
    return definitions().other_spellings.contains(lower_case(name)) || labels_.contains(name);
}

int64_t Scope::guess_constant() {
    has_guessed_ = true;
    return 1;
}

x86::Label Scope::slot_for(const x86::Address& value) {
    slots_.push_back({program_.make_label(), value});
    return slots_.back().label;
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

void Scope::finish() {
    define_aliases();
    define_labels_past_locks();
    check_all_defined();
    end_open_sections();
    add_slots();
    program_.enter({});
    std::set<uint32_t> used;
    for (const auto& [key, entry] : labels_) {
        if (entry.is_used_elsewhere) used.insert(entry.label.index);
    }
    functions_.finish([&](x86::Label label) { return used.contains(label.index); });
}

void Scope::define_aliases() {
    for (const Alias& alias : aliases_) {
        if (program_.is_bound(alias.label)) throw SourceError(alias.source, "the name is defined twice");
        if (!program_.is_bound(alias.place.label)) continue;
        try {
            program_.bind_after(alias.label, alias.place.label, alias.place.displacement);
        } catch (const Error& error) {
            throw SourceError(alias.source, error.what());
        }
    }
}

/// A compiler puts nothing after a call that never returns.
void Scope::end_open_sections() {
    if (!dialect_.is(Family::gnu)) return;
    for (Section section : functions_.open_sections()) {
        program_.enter(section);
        Statement trap{.spelling = {ZYDIS_MNEMONIC_UD2}};
        program_.add(trap);
    }
}

void Scope::add_slots() {
    if (slots_.empty()) return;
    program_.enter({Section::Kind::constants});
    program_.add_padding(8);
    for (const Alias& slot : slots_) {
        program_.bind(slot.label);
        if (slot.place.label) {
            program_.add_label_value(slot.place.label, {}, slot.place.displacement, 8);
        } else {
            program_.add_integer(slot.place.displacement, 8);
        }
    }
}

void Scope::define_labels_past_locks() {
    for (const auto& [key, entry] : labels_) {
        if (program_.is_bound(entry.label) || !key.starts_with('L')) continue;
        uint64_t offset = 0;
        if (std::from_chars(&key[1], &key[key.size()], offset, 16).ptr != &key[key.size()]) continue;
        auto anchor = labels_.find(fmt::format("L{:04x}", offset - 1));
        if (anchor != labels_.end()) program_.bind_past_lock(entry.label, anchor->second.label);
    }
}

void Scope::check_all_defined() const {
    const Entry* first = nullptr;
    for (const auto& [key, entry] : labels_) {
        if (!program_.is_bound(entry.label) && (!first || entry.first_use < first->first_use)) first = &entry;
    }
    if (!first) return;
    std::string_view name = first->spelling;
    std::string advice = fmt::format("a function of a loaded library needs `extern {}` first", name);
    if (dialect_.is(Family::gnu)) advice = "neither the text nor a loaded library has it";
    if (dialect_.is(Family::listing)) {
        advice = "the listing names it, as the target of a relocation or a constant, but does not include it";
        if (!is_local(name)) advice += fmt::format("; a function of a loaded library needs `extern {}` first", name);
    }
    throw SourceError(first->first_use, fmt::format("`{}` is not defined: {}", name, advice));
}

void add_constant(Constants& constants, const std::string& key, int64_t value) {
    if (find_register(key)) fail("`{}` is a register, so it cannot be a constant", key);
    if (constants.try_emplace(key, value).first->second != value) fail("`{}` already has another value", key);
}

}  // namespace kiln::assembler
