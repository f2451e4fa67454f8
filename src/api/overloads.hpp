#pragma once

#include "api/name_syntax.hpp"
#include "metadata/image.hpp"

// The parameter list of a pattern. It is compared with signatures as text, so no other assembly is needed.

namespace kiln::api {

/// Those of `methods` that take the pattern's parameters; all of them if it has no list. Types are spelled as in C#,
/// with or without their namespaces. The pattern's type arguments stand in for a method's generic parameters.
std::vector<metadata::Token> choose_overloads(const metadata::Image& image, std::vector<metadata::Token> methods,
                                              const Pattern& pattern);

/// The message for a list that none of `methods` takes.
std::string describe_no_overload(const metadata::Image& image, const std::vector<metadata::Token>& methods,
                                 const Pattern& pattern);

}  // namespace kiln::api
