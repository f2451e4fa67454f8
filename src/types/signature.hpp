#pragma once

#include <cstdint>
#include <span>

namespace kiln::types {

class Type;

using TypeList = std::span<Type* const>;

/// The generic arguments that `!n` and `!!n` refer to.
struct GenericContext {
    TypeList type_arguments;
    TypeList method_arguments;
};

/// Numbered as in signatures.
enum class Convention : uint8_t {
    managed = 0,
    c = 1,
    standard = 2,
    this_call = 3,
    fast = 4,
    vararg = 5,
    unmanaged = 9
};

/// A method signature with its types resolved and its custom modifiers dropped. Those that the loader hands out are
/// interned, so equal signatures have one address.
struct Signature {
    Type* result = nullptr;  ///< `System.Void` for none
    TypeList parameters;     ///< without `this`, unless `explicit_this`
    bool has_this = false;
    bool explicit_this = false;
    Convention convention = Convention::managed;
    bool suppress_gc_transition = false;

    bool is_unmanaged() const { return convention != Convention::managed && convention != Convention::vararg; }
};

}  // namespace kiln::types
