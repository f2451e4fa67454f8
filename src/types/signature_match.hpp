#pragma once

#include "types/assembly.hpp"

namespace kiln::types {

/// An unresolved signature blob, with its assembly.
struct RawSignature {
    Assembly* assembly;
    metadata::Bytes blob;
    /// What `!n` stands for. If both sides leave this empty, parameters are compared by position, as `!!n` always is.
    TypeList type_arguments;
};

/// Compares two method signatures, or two field signatures, including their modifiers. It loads a type only if both
/// sides give it the same name, so rejecting an overload is cheap and cannot fail.
bool signatures_match(const RawSignature& a, const RawSignature& b);

}  // namespace kiln::types
