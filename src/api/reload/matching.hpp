#pragma once

#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "api/reload/outline.hpp"

namespace kiln::api {

/// Gives the token in the running image of everything that any build of the assembly has defined.
struct Identities {
    struct Known {
        Token token;
        size_t fingerprint;
    };
    /// A key has several definitions only if they are parts of one method that look alike.
    std::unordered_map<std::string, std::vector<Known>> by_key;
};

/// Matches the definitions of a build with those of the running image. It changes neither.
class Matching {
public:
    /// If `build` is an outline of `running` itself, every definition is matched with itself.
    Matching(Outline& build, const metadata::Image& running, const Identities& identities);

    /// The token in the running image that a definition has, or will have once `added` has been appended to it.
    Token live(Token definition) const { return live_.at(definition.value); }
    bool is_added(Token definition) const { return live(definition).row() > row_counts_.at(definition.table()); }
    /// The build's new definitions of one table, in the order of their tokens.
    const std::vector<Token>& added(metadata::Table table) { return added_[table]; }

    /// Makes this build the one that the next is matched with.
    void record_in(Identities& identities);

private:
    using Group = std::vector<Token>;
    using Groups = std::map<std::string, Group>;

    template <class KeyOf>
    void match(metadata::Table table, const KeyOf& key_of);
    void match_group(const std::string& key, const Group& group);
    std::string key_of_member(Token member);
    std::string key_of_part(Token part);
    std::string key_of_method(Token method);
    std::string key_of_field(Token field);
    bool is_matched(Token definition) const { return live_.contains(definition.value); }

    Outline& build_;
    const metadata::Image& image_;
    const bool is_running_;
    const Identities& identities_;
    Identities latest_;
    std::map<metadata::Table, uint32_t> row_counts_;
    std::unordered_map<uint32_t, Token> live_;
    std::map<metadata::Table, std::vector<Token>> added_;
};

}  // namespace kiln::api
