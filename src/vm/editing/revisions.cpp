#include "vm/editing/revisions.hpp"

#include <algorithm>

namespace kiln::vm {

KeptBody body_of(Runtime& runtime, const Method* method, uint32_t edition) {
    const types::Assembly& assembly = *method->assembly();
    if (!assembly.is_editable()) return {method->body()};
    Revisions& revisions = runtime.part<Revisions>();
    std::optional<Revisions::Revision> found = revisions.find(assembly, method->token(), edition);
    if (!found) found = revisions.find(assembly, method->token(), latest_edition);
    if (!found || !found->body) return {assembly.original_image().method_body(method->token())};
    return {metadata::read_method_body(*found->body, assembly.image().file_name().c_str()), found->body, found->since};
}

std::optional<Revisions::Revision> Revisions::find(const types::Assembly& assembly, metadata::Token method,
                                                   uint32_t edition) {
    const std::lock_guard lock(mutex_);
    const auto methods = histories_.find(&assembly);
    if (methods == histories_.end()) return Revision();
    const auto history = methods->second.find(method.value);
    if (history == methods->second.end()) return Revision();
    for (const Revision& revision : history->second.revisions) {
        if (revision.since <= edition && edition < revision.until) return revision;
    }
    return std::nullopt;
}

void Revisions::record(types::Assembly& assembly, const metadata::Edit& edit, uint32_t edition) {
    std::unique_lock lock(mutex_);
    const auto [entry, is_first] = histories_.try_emplace(&assembly);
    std::map<uint32_t, History>& methods = entry->second;
    for (const auto& [method, encoded] : edit.bodies) {
        std::vector<Revision>& revisions = methods[method.value].revisions;
        revisions.back().until = edition;
        if (!assembly.image().has_body(method)) revisions.clear();
        revisions.push_back({.since = edition, .body = encoded, .has_own_symbols = true});
    }
    for (const metadata::Token method : edit.retired) methods[method.value].retired_in = edition;
    for (const metadata::Edit::Initializer& once : edit.initializers) methods[once.method.value].retired_in = edition;
    for (const auto& [method, in_pdb] : edit.symbols) {
        History& history = methods[method.value];
        history.revisions.back().has_own_symbols = true;
        history.revisions.back().pdb = edit.pdb;
        history.revisions.back().in_pdb = in_pdb;
        if (std::ranges::count(edit.initializers, method, &metadata::Edit::Initializer::method) == 0)
            history.retired_in = 0;
    }
    lock.unlock();
    if (!is_first) return;
    owner_of(&assembly).on_free([this, &assembly] {
        const std::lock_guard guard(mutex_);
        histories_.erase(&assembly);
    });
}

void Revisions::forget_unused(uint32_t edition, std::span<const uint32_t> in_use) {
    // An exception's trace is turned into lines only when it is printed, which may be a few edits later.
    constexpr uint32_t recent = 8;
    const auto is_unused = [&](const Revision& revision) {
        if (revision.until > edition || edition - revision.until < recent) return false;
        const auto user = std::ranges::lower_bound(in_use, revision.since);
        return user == in_use.end() || *user >= revision.until;
    };
    const std::lock_guard lock(mutex_);
    for (auto& [assembly, methods] : histories_) {
        for (auto& [method, history] : methods) {
            std::erase_if(history.revisions, is_unused);
            // A deleted method would otherwise keep the whole PDB of its last build.
            if (history.retired_in != 0 && edition - history.retired_in >= recent) history.revisions.back().pdb.reset();
        }
    }
}

uint32_t Revisions::number_filter(uint32_t clause, uint32_t edition) {
    const std::lock_guard lock(mutex_);
    const auto found = std::ranges::find(filters_, std::pair(clause, edition));
    const auto number = static_cast<uint32_t>(found - filters_.begin());
    if (found == filters_.end()) filters_.emplace_back(clause, edition);
    return number;
}

std::pair<uint32_t, uint32_t> Revisions::filter_numbered(uint32_t number) {
    const std::lock_guard lock(mutex_);
    return filters_[number];
}

}  // namespace kiln::vm
