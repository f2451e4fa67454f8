#pragma once

#include "metadata/image.hpp"

/// The PATTERN of the inspection commands: a glob over `Namespace.Type.Method`.
namespace kiln::inspect {

/// `Namespace.Outer.Inner`1.Method`. A part that is damaged is replaced by its token.
std::string qualified_name(const metadata::Image& image, metadata::Token method);

/// The MethodDefs that match, in order. `+`, `/` and `::` may stand for a dot. If nothing matches the full names,
/// generic parameters are ignored (`List<T>.Add`, `List.Add`); then the pattern may leave out the start of the name;
/// then it may name a type.
std::vector<metadata::Token> match_methods(const metadata::Image& image, std::string_view pattern);

/// What is inside each `<...>` that `match_methods` ignores: "int, string" for `Dictionary<int, string>.Add`.
std::vector<std::string_view> argument_lists(std::string_view pattern);

/// The message for a pattern that matches nothing: what to type, and the nearest names.
std::string describe_no_match(const metadata::Image& image, std::string_view pattern);

}  // namespace kiln::inspect
