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

/// Reads the shape that follows an array's element type. Its sizes and bounds are no part of the type.
uint32_t read_array_rank(metadata::BlobReader& reader);

/// Compares two method signatures, or two field signatures, with their modifiers. It loads a type only if both sides
/// name it alike, so passing over an overload costs nothing and cannot fail.
bool signatures_match(const RawSignature& a, const RawSignature& b);

}  // namespace kiln::types
