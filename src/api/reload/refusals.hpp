#pragma once

#include <kiln/sdk.hpp>
#include <vector>

#include "api/reload/matching.hpp"
#include "metadata/pdb.hpp"

namespace kiln::api {

/// The edits of a build that the objects and the code of the running image cannot follow. `pdb` may be null.
std::vector<Diagnostic> find_refusals(Outline& build, const metadata::Pdb* pdb, const Matching& matching,
                                      const metadata::Image& running);

}  // namespace kiln::api
