#pragma once

#include <cstddef>
#include <span>
#include <string>

namespace kiln {

/// Bytes that differ for any other build of the program or library that holds kiln, and on a processor with other
/// features. Empty if the system cannot tell.
const std::string& build_identity();

/// The machine code of that program or library, if it has an identity.
std::span<const std::byte> own_code();

}  // namespace kiln
