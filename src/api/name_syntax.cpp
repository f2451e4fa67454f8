#include "api/name_syntax.hpp"

#include <algorithm>

#include "support/error.hpp"

namespace kiln::api {
namespace {

constexpr size_t npos = std::string_view::npos;
constexpr std::string_view separators = ".+/:";

std::string_view trimmed(std::string_view text) {
    while (text.starts_with(' ')) text.remove_prefix(1);
    while (text.ends_with(' ')) text.remove_suffix(1);
    return text;
}

/// The position of what closes the `<` or `[` at `at`, or `npos`.
size_t closing_bracket(std::string_view text, size_t at) {
    const char open = text[at], close = open == '<' ? '>' : ']';
    for (size_t depth = 0; at < text.size(); ++at) {
        if (text[at] == open) ++depth;
        if (text[at] == close && --depth == 0) return at;
    }
    return npos;
}

/// The first of `wanted` from `at` on that is outside brackets, or the size of the text.
size_t find_outside_brackets(std::string_view text, std::string_view wanted, size_t at = 0) {
    for (; at < text.size() && wanted.find(text[at]) == npos; ++at) {
        if (text[at] != '<' && text[at] != '[') continue;
        if (const size_t close = closing_bracket(text, at); close != npos) at = close;
    }
    return at;
}

/// Whether a `<` after this character opens type arguments, rather than a compiler-generated name.
bool takes_arguments(char before) { return before != '<' && before != '*' && separators.find(before) == npos; }

void split_arguments(std::string_view list, std::vector<std::string_view>& arguments) {
    for (size_t at = 0, end = 0; at <= list.size(); at = end + 1) {
        end = find_outside_brackets(list, ",", at);
        arguments.push_back(trimmed(list.substr(at, end - at)));
    }
}

/// Also appends the part's type arguments to `all`.
NamePart parse_part(std::string_view text, std::vector<std::string_view>& all) {
    NamePart part{text, text};
    const size_t earlier = all.size();
    for (size_t open = text.find('<'); open != npos;) {
        const size_t close = closing_bracket(text, open);
        if (close == npos) break;
        if (open > 0 && takes_arguments(text[open - 1])) {
            const bool is_only_list = all.size() == earlier && close + 1 == text.size();
            split_arguments(text.substr(open + 1, close - open - 1), all);
            if (is_only_list)
                part = {text, text.substr(0, open), {all.begin() + static_cast<ptrdiff_t>(earlier), all.end()}};
        }
        open = text.find('<', close);
    }
    return part;
}

std::string_view parameter_list(std::string_view text) {
    if (text.size() > longest_name) fail("a pattern may have {} bytes at most", longest_name);
    return text.ends_with(')') ? text.substr(find_outside_brackets(text, "(")) : std::string_view();
}

}  // namespace

Name::Name(std::string_view typed) : text(typed) {
    if (text.size() > longest_name) fail("a name may have {} bytes at most", longest_name);
    for (size_t at = 0, end = 0; at <= text.size(); at = end + (text.substr(end).starts_with("::") ? 2 : 1)) {
        end = find_outside_brackets(text, separators, at);
        const std::string_view part = text.substr(at, end - at);
        (dotted += parts.empty() ? "" : ".") += part;
        parts.push_back(parse_part(trimmed(part), type_arguments));
    }
}

std::string_view Name::owner() const {
    const std::string_view before = text.substr(0, parts.back().text.data() - text.data());
    return before.substr(0, before.find_last_not_of(".+/: ") + 1);
}

Pattern::Pattern(std::string_view typed)
    : text(typed), parameters(parameter_list(typed)), name(typed.substr(0, typed.size() - parameters.size())) {}

void strip_generics(std::string& name, size_t from) {
    size_t kept = std::min({name.find('`', from), name.find('<', from), name.size()});
    for (size_t at = kept; at < name.size();) {
        if (name[at] == '`') {
            at = std::min(name.find_first_not_of("0123456789", at + 1), name.size());
        } else if (name[at] == '<' && kept > 0 && takes_arguments(name[kept - 1])) {
            at = std::min(closing_bracket(name, at), name.size() - 1) + 1;
        } else {
            name[kept++] = name[at++];
        }
    }
    name.resize(kept);
}

}  // namespace kiln::api
