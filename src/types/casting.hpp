#pragma once

#include "types/type.hpp"

namespace kiln::types {

/// `can_cast` without the cache.
bool compute_cast(Type* from, Type* to);

/// Whether an object of exactly type `from` (boxed, for a value type) passes `isinst to`. `T` casts to `Nullable<T>`.
/// The result is cached in `from`'s lookup table, keyed by `to`.
inline bool can_cast(Type* from, Type* to) {
    if (from == to) return true;
    if (const LookupCell* cell = from->lookup(to)) return cell->value != 0;
    bool result = compute_cast(from, to);
    from->remember(to, result);
    return result;
}

/// Whether `unbox to` accepts a box of `from`: the same type, or enums and primitives of one underlying type. The
/// caller must handle `Nullable`.
inline bool can_unbox(const Type* from, const Type* to) {
    return from == to ||
           (from->is_value_type() && to->is_value_type() && !to->is_struct() && from->storage() == to->storage());
}

/// Whether only objects of exactly this type can be cast to it, so that a cast is one comparison.
bool is_exact(Type* type);

}  // namespace kiln::types
