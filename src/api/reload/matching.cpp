#include "api/reload/matching.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

namespace kiln::api {

using metadata::Table;

Matching::Matching(Outline& build, const metadata::Image& running, const Identities& identities)
    : build_(build), image_(build.image), is_running_(&build.image == &running), identities_(identities) {
    using Key = std::optional<std::string>;
    for (const Table table : {Table::type_def, Table::field, Table::method_def, Table::property, Table::event})
        row_counts_[table] = running.row_count(table);

    // The key of a part has the token of what it belongs to, which must therefore be matched first.
    const auto method_key = [&](Token method) {
        const Token root = build_.root_of(method);
        return is_matched(image_.owner_of(method)) && (!root || is_matched(root)) ? key_of_method(method) : Key();
    };
    match(Table::type_def, [&](Token type) { return build_.is_part(type) ? Key() : build_.text(type); });
    match(Table::method_def, method_key);
    for (const bool wants_state_machines : {false, true}) {
        match(Table::type_def, [&](Token type) {
            return build_.is_state_machine(type) == wants_state_machines ? key_of_part(type) : Key();
        });
        match(Table::method_def, method_key);
    }
    match(Table::field, [&](Token field) { return Key(key_of_field(field)); });
    for (const Table table : {Table::property, Table::event})
        match(table, [&](Token member) { return Key(fmt::format("{}{}", int(table), key_of_member(member))); });
}

/// Matches the rows that are not matched yet, and for which `key_of` gives a key.
template <class KeyOf>
void Matching::match(Table table, const KeyOf& key_of) {
    Groups groups;
    std::vector<Token> in_order;
    for (const Token token : image_.rows(table)) {
        if (is_matched(token)) continue;
        if (const std::optional<std::string> key = key_of(token)) {
            groups[*key].push_back(token);
            in_order.push_back(token);
        }
    }
    for (const auto& [key, group] : groups) match_group(key, group);
    for (const Token token : in_order) {
        if (is_matched(token)) continue;
        added_[table].push_back(token);
        live_[token.value] = Token(table, row_counts_[table] + static_cast<uint32_t>(added_[table].size()));
    }
    for (const auto& [key, group] : groups) {
        for (const Token token : group) {
            const bool may_have_twins = build_.is_part(token);
            // A stand-in has few of its parts, if any.
            if (may_have_twins && build_.is_stand_in(table == Table::type_def ? token : image_.owner_of(token)))
                continue;
            latest_.by_key[key].push_back({live(token), may_have_twins ? build_.fingerprint(token) : 0});
        }
    }
}

/// Pairs those whose code is the same. The rest are paired in order if that leaves none over. Otherwise it would be a
/// guess which lambda an existing delegate stands for, so they are new, and the delegate keeps its old code.
void Matching::match_group(const std::string& key, const Group& group) {
    if (is_running_) {
        for (const Token token : group) live_[token.value] = token;
        return;
    }
    const auto found = identities_.by_key.find(key);
    if (found == identities_.by_key.end()) return;
    std::vector<Identities::Known> before = found->second;
    Group rest;
    for (const Token token : group) {
        const size_t fingerprint = build_.is_part(token) ? build_.fingerprint(token) : 0;
        const auto same = std::ranges::find(before, fingerprint, &Identities::Known::fingerprint);
        if (same == before.end()) {
            rest.push_back(token);
        } else {
            live_[token.value] = same->token;
            before.erase(same);
        }
    }
    if (rest.size() != before.size()) return;
    for (size_t i = 0; i < rest.size(); ++i) live_[rest[i].value] = before[i].token;
}

std::string Matching::key_of_member(Token member) {
    return fmt::format("{:x}.{}", live(image_.owner_of(member)).value, build_.text(member));
}

std::string Matching::key_of_part(Token part) {
    const Token user = build_.is_state_machine(part) ? build_.kickoff_of(part) : build_.root_of(part);
    std::string key = fmt::format("{:x}{}", user && is_matched(user) ? live(user).value : 0, build_.text(part));
    // The call sites of `dynamic` are only numbered, and remember what they were first used for.
    if (image_.type_def(part).name().starts_with("<>o__")) {
        for (const Token method : image_.rows(Table::method_def)) {
            if (method == user || build_.root_of(method) == user) key += fmt::format(" {}", build_.fingerprint(method));
        }
    }
    return key;
}

/// A method is another one if the runtime must call it in another way.
std::string Matching::key_of_method(Token method) {
    namespace flags = metadata::method_impl_flags;
    const Token root = build_.root_of(method);
    std::string key =
        fmt::format("m{} {:x} {} {}", key_of_member(method), root ? live(root).value : 0, image_.has_body(method),
                    image_.method_def(method).impl_flags() & flags::synchronized);
    if (const Token import = image_.impl_map_of(method)) {
        const auto row = image_.impl_map(import);
        key += fmt::format(" {} {} {}", row.flags(), row.import_name(), build_.text(row.import_scope()));
    }
    for (const Token parameter : image_.generic_params_of(method)) {
        key += fmt::format(" {}", image_.generic_param(parameter).flags());
        for (const Token row : image_.constraints_of(parameter))
            key += build_.text(image_.generic_param_constraint(row).constraint());
    }
    return key;
}

std::string Matching::key_of_field(Token field) {
    namespace flags = metadata::field_flags;
    const uint32_t storage = image_.field(field).flags() & (flags::static_ | flags::literal | flags::has_rva);
    const bool is_per_thread = bool(image_.find_attribute(field, "System", "ThreadStaticAttribute"));
    std::string key = fmt::format("f{} {} {}", key_of_member(field), storage, is_per_thread);
    if (const Token function = build_.cached_in(field)) {
        const Token own = build_.definition_of(function);
        key += fmt::format(" {:x} {}", own ? live(own).value : 0, build_.text(function));
    }
    return key;
}

void Matching::record_in(Identities& identities) {
    for (auto& [key, known] : latest_.by_key) identities.by_key[key] = std::move(known);
}

}  // namespace kiln::api
