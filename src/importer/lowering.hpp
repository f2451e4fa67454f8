#pragma once

#include "ir/function.hpp"
#include "types/method.hpp"

// How managed types and signatures become the IR's scalars.

namespace kiln::importer {

/// `Vector128`, `Vector256` or `Vector<T>`, whose layout is one leaf.
bool is_hardware_vector(types::Type* type);

/// The memory access for a value of any type but a struct.
ir::Access access_of(types::Type* type);

/// Lives as long as the type.
const ir::Layout* layout_of(types::Type* type);

/// The fields of an instance or a box, at their offsets in the object.
const ir::Layout* object_layout_of(types::Type* type, Arena& arena);

/// Whether a value is passed in registers, as the leaves (scalar fields) of its layout. If not, an argument is a
/// pointer to a stack copy that the callee may modify, and a result is written through a pointer to the stack that is
/// passed last.
bool travels_in_registers(const ir::Layout& layout);

inline bool is_passed_by_address(types::Type* type) {
    return type->is_struct() && !travels_in_registers(*layout_of(type));
}

const ir::Signature* lower(const types::Signature& signature, Arena& arena);

/// How many words a value takes as an argument of an `Implementation::Kind::runtime` function.
inline uint32_t word_count(types::Type* type) { return (type->size() + 7) / 8; }

}  // namespace kiln::importer
