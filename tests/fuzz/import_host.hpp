#pragma once

#include "importer/importer.hpp"

namespace kiln::fuzz {

/// Imports `method` for both tiers, with its filters and from each of its loops, and verifies all the IR. No runtime is
/// needed, since nothing runs. Throws `InternalError` for faulty IR, and any other `Error` as a refusal.
void import_and_verify(types::Method* method);

}  // namespace kiln::fuzz
