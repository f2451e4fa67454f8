#pragma once

#include <atomic>
#include <cstdint>

namespace kiln::types {

enum class CallableKind : uint8_t {
    method,    ///< a `Method`
    resolver,  ///< a `SlotResolver`
    other,     ///< made by an upper layer
};

/// What a managed function pointer, a virtual slot and a delegate point to.
struct Callable {
    std::atomic<const void*> entry;
    CallableKind callable_kind;
};

/// The placeholder in a vtable slot until `resolve_slot` fills it. Shared by all types of a loader.
struct SlotResolver : Callable {
    uint32_t slot;
};

}  // namespace kiln::types
