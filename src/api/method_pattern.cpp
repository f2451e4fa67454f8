#include "api/method_pattern.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "api/name_syntax.hpp"
#include "cil/literals.hpp"
#include "os/glob.hpp"

namespace kiln::api {
namespace {

using metadata::BadImage;
using metadata::Image;
using metadata::Table;
using metadata::Token;

std::string token_text(Token token) { return fmt::format("0x{:08X}", token.value); }

/// `Namespace.Outer.Inner.`; nothing for the type that holds the global members.
std::string type_prefix(const Image& image, Token type) {
    std::string prefix;
    try {
        Token part = type.row() == 1 ? Token() : type;
        for (unsigned depth = 0; part; part = image.enclosing_type_of(part)) {
            if (++depth > metadata::BlobReader::max_depth) return token_text(type) + '.';
            auto [name_space, name] = image.type_name(part);
            prefix.insert(0, ".").insert(0, name);
            if (!name_space.empty()) prefix.insert(0, ".").insert(0, name_space);
        }
    } catch (const BadImage&) {
        return token_text(type) + '.';
    }
    return prefix;
}

void append_method_name(std::string& out, const Image& image, Token method) {
    try {
        out += image.method_def(method).name();
    } catch (const BadImage&) {
        out += token_text(method);
    }
}

metadata::TokenRange methods_of(const Image& image, Token type) {
    try {
        return image.methods_of(type);
    } catch (const BadImage&) {
        return {};
    }
}

/// Calls `visit(method, name)`.
template <class Visit>
void for_each_method(const Image& image, bool without_generics, Visit visit) {
    for (Token type : image.rows(Table::type_def)) {
        std::string name = type_prefix(image, type);
        if (without_generics) strip_generics(name);
        size_t prefix_size = name.size();
        for (Token method : methods_of(image, type)) {
            name.resize(prefix_size);
            append_method_name(name, image, method);
            if (without_generics) strip_generics(name, prefix_size);
            visit(method, name);
        }
    }
}

/// The longest run of the pattern that every match must contain.
std::string_view longest_literal(std::string_view pattern) {
    std::string_view longest;
    pattern = pattern.substr(0, pattern.find_first_of("[\\"));
    for (size_t at = 0, end = 0; at < pattern.size(); at = end + 1) {
        end = std::min(pattern.find_first_of("*?", at), pattern.size());
        if (end - at > longest.size()) longest = pattern.substr(at, end - at);
    }
    return longest;
}

/// The edit distance from the pattern to the closest suffix of the name that starts at a dot, ignoring case.
unsigned distance(std::string_view pattern, std::string_view name) {
    constexpr size_t max_name = 256;
    name.remove_prefix(name.size() - std::min(name.size(), max_name));
    unsigned row[max_name + 1] = {0};
    for (size_t j = 1; j <= name.size(); ++j) row[j] = name[j - 1] == '.' ? 0 : row[j - 1] + 1;
    for (uint8_t wanted : pattern) {
        unsigned diagonal = row[0];
        row[0] += wanted != '*';
        for (size_t j = 1; j <= name.size(); ++j) {
            bool matches = wanted == '?' || (wanted | 0x20) == (static_cast<uint8_t>(name[j - 1]) | 0x20);
            unsigned step = std::min(row[j], row[j - 1]);
            diagonal = std::exchange(row[j], wanted == '*' ? step : std::min(step + 1, diagonal + !matches));
        }
    }
    return row[name.size()];
}

}  // namespace

std::string qualified_name(const Image& image, Token method) {
    try {
        std::string name = type_prefix(image, image.owner_of(method));
        append_method_name(name, image, method);
        return name;
    } catch (const BadImage&) {
        return token_text(method);
    }
}

std::vector<Token> match_methods(const Image& image, std::string_view pattern) {
    const Name typed = Pattern(pattern).name;
    std::string glob = typed.dotted;
    std::string_view literal = longest_literal(glob);
    std::vector<Token> matches;
    for_each_method(image, false, [&](Token method, const std::string& name) {
        const bool is_verbatim = name == pattern || name == typed.text;
        if (is_verbatim || (name.find(literal) != name.npos && matches_glob(glob, name))) matches.push_back(method);
    });
    if (!matches.empty() || glob.empty()) return matches;

    strip_generics(glob);
    literal = longest_literal(glob);
    const std::string readings[] = {glob, "*." + glob, glob + ".*", "*." + glob + ".*"};
    const std::string* best = std::end(readings) - 1;
    for_each_method(image, true, [&](Token method, const std::string& name) {
        if (name.find(literal) == name.npos) return;
        auto reading =
            std::find_if(readings, best + 1, [&](const std::string& each) { return matches_glob(each, name); });
        if (reading > best) return;
        if (std::exchange(best, reading) != reading) matches.clear();
        matches.push_back(method);
    });
    return matches;
}

std::string describe_no_match(const Image& image, std::string_view pattern) {
    constexpr size_t suggestion_count = 5, max_compared = 128;
    std::string glob = Pattern(pattern).name.dotted;
    strip_generics(glob);
    glob.erase(0, glob.size() - std::min(glob.size(), max_compared));
    std::set<std::pair<unsigned, std::string>> nearest;
    for_each_method(image, true, [&](Token method, const std::string& name) {
        unsigned edits = distance(glob, name);
        if (nearest.size() == suggestion_count && edits >= nearest.rbegin()->first) return;
        nearest.emplace(edits, qualified_name(image, method));
        if (nearest.size() > suggestion_count) nearest.erase(std::prev(nearest.end()));
    });

    std::string message;
    cil::append_plain(message, fmt::format("no method matches `{}`", pattern));
    if (nearest.empty()) {
        bool forwards = image.row_count(Table::exported_type) > 0;
        return message + (forwards ? ": the assembly only forwards types to others" : ": the assembly has no methods");
    }
    message += ". Type Namespace.Type.Method, with * for any text. The nearest names are:";
    for (const auto& [edits, name] : nearest) cil::append_plain(message += "\n  ", name);
    return message;
}

}  // namespace kiln::api
