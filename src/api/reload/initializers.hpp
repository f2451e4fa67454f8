#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "api/reload/outline.hpp"
#include "metadata/pdb.hpp"

namespace kiln::api {

/// The body of a class constructor, reduced to the initialisers of the static fields that `is_wanted` picks. Its tokens
/// are the build's. Nothing if none of those has an initialiser.
std::optional<std::vector<uint8_t>> initializers_of(Outline& build, const metadata::Pdb& pdb, Token constructor,
                                                    const std::function<bool(Token field)>& is_wanted);

}  // namespace kiln::api
