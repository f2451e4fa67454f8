#pragma once

#include <string>
#include <string_view>
#include <vector>

// The one grammar of the names that people type, for the C++ API and for every command:
//
//     pattern    name [ "(" parameter types ")" ]
//     name       part { separator part }
//     separator  "." | "+" | "/" | "::" | ":"
//     part       text [ "<" name { "," name } ">" ]
//
// A `<` that follows no text starts one of a compiler's names, such as `<Main>$`. Nothing inside brackets separates.
// Only length is an error: what is malformed just names nothing. The results point into the text.

namespace kiln::api {

constexpr size_t longest_name = 4096;

struct NamePart {
    std::string_view text;  ///< "Dictionary<int, string>".
    std::string_view bare;  ///< "Dictionary". All of `text` unless that ends with its only list of arguments.
    std::vector<std::string_view> arguments;
};

struct Name {
    explicit Name(std::string_view typed);

    /// All that is before the last part, less the separators: "System.String" for "System.String..ctor".
    std::string_view owner() const;

    std::string_view text;
    std::vector<NamePart> parts;  ///< At least one.
    /// The type arguments of every part, in order, including those followed by a wildcard, as in `List<int>*`.
    std::vector<std::string_view> type_arguments;
    /// The text with a dot for each separator.
    std::string dotted;
};

struct Pattern {
    explicit Pattern(std::string_view typed);

    std::string_view text;
    std::string_view parameters;  ///< "(int, int)"; empty if there is no list.
    Name name;
};

/// Drops each "`1", and each list of type arguments, from `from` on.
void strip_generics(std::string& name, size_t from = 0);

}  // namespace kiln::api
