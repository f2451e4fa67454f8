#pragma once

#include "types/assembly.hpp"

namespace kiln::types {

/// A signature as it lies in an image.
struct RawSignature {
    Assembly* assembly;
    metadata::Bytes blob;
    /// What `!n` stands for. If both sides leave this empty, parameters are compared by position, as `!!n` always is.
    TypeList type_arguments;
};

/// Compares two method signatures, or two field signatures, with their modifiers. It loads a type only if both sides
/// name it alike, so passing over an overload costs nothing and cannot fail.
bool signatures_match(const RawSignature& a, const RawSignature& b);

}  // namespace kiln::types
