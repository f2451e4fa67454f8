#pragma once

#include "metadata/image.hpp"

// The PATTERN of the inspection commands: a glob over `Namespace.Type.Method`, in the syntax of name_syntax.hpp.

namespace kiln::api {

/// `Namespace.Outer.Inner`1.Method`. A part that is damaged is replaced by its token.
std::string qualified_name(const metadata::Image& image, metadata::Token method);

/// The MethodDefs whose names match, in order; a list of parameters is left to `choose_overloads`. If nothing matches
/// the full names, generic parameters are ignored (`List<T>.Add`, `List.Add`); then the pattern may leave out the start
/// of the name; then it may name a type.
std::vector<metadata::Token> match_methods(const metadata::Image& image, std::string_view pattern);

/// The message for a pattern that matches nothing: what to type, and the nearest names.
std::string describe_no_match(const metadata::Image& image, std::string_view pattern);

}  // namespace kiln::api
