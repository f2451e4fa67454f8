#pragma once

#include "importer/calls.hpp"

// CoreLib methods that become IR directly, because their CIL is unusable or slower.

namespace kiln::importer {

/// Expands every overload of one name. Sets `call.result`, or emits nothing and returns false to fall back to the CIL.
/// Arguments match their parameter types but may be deferred or borrowed, and `this` may be null.
using Expander = bool (*)(Emitter& e, Call& call);

struct Intrinsic {
    std::string_view method;
    Expander expand;
};

struct IntrinsicType {
    std::string_view name_space;
    std::string_view name;
    std::span<const Intrinsic> methods;
};

std::span<const IntrinsicType> memory_intrinsics();
std::span<const IntrinsicType> numeric_intrinsics();
std::span<const IntrinsicType> string_intrinsics();
std::span<const IntrinsicType> type_intrinsics();

/// The types of `System.Runtime.Intrinsics` and the vectors of `System.Numerics` have too many methods to list by name.
bool has_vector_intrinsics(Type* owner);
bool expand_vector_intrinsic(Emitter& e, Call& call);

bool may_be_intrinsic(Method* method);
bool expand_intrinsic(Emitter& e, Call& call);

/// Sets the result and returns true, so that an expander can end with `return give(...)`.
inline bool give(Call& call, const Item& result = {}) {
    call.result = result;
    return true;
}

// As `cpblk`, `initblk` and `localloc`.
void copy_block(Emitter& e, Item to, Item from, Item size);
void fill_block(Emitter& e, Item to, Item byte, Item size);
Value allocate_on_stack(Emitter& e, Value size, bool zeroed, bool in_loop);

}  // namespace kiln::importer
