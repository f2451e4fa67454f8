#pragma once

#include "types/type.hpp"

namespace kiln::types {

/// What `isinst` does with an object. It must ask one whose class is an `IDynamicInterfaceCastable` about any interface
/// that the class lacks.
enum class Cast : uint8_t { fails, passes, ask_object };

/// `cast_of` without the cache.
Cast compute_cast(Type* from, Type* to);

/// For an object of exactly type `from` (boxed, for a value type) and `isinst to`. `T` casts to `Nullable<T>`. The
/// result is cached in `from`'s lookup table, keyed by `to`.
inline Cast cast_of(Type* from, Type* to) {
    if (from == to) return Cast::passes;
    if (const LookupCell* cell = from->lookup(to)) return static_cast<Cast>(cell->value);
    const Cast result = compute_cast(from, to);
    from->remember(to, static_cast<uintptr_t>(result));
    return result;
}

inline bool can_cast(Type* from, Type* to) { return cast_of(from, to) == Cast::passes; }

/// Whether `unbox to` accepts a box of `from`: the same type, or enums and primitives of one underlying type. The
/// caller must handle `Nullable`.
inline bool can_unbox(const Type* from, const Type* to) {
    return from == to ||
           (from->is_value_type() && to->is_value_type() && !to->is_struct() && from->storage() == to->storage());
}

/// Whether only objects of exactly this type can be cast to it, so that a cast is one comparison.
bool is_exact(Type* type);

}  // namespace kiln::types
