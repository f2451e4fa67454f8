#pragma once

#include <compare>
#include <cstdint>

namespace kiln::importer {

/// Something that compiled code takes to be fixed. If it changes, the code must be retired.
class Assumption {
public:
    enum class Kind : uint8_t {
        body,         ///< of a `Method`, which the code is compiled from or has inlined
        direct_call,  ///< the start of other compiled code, which this calls without going through its cell
        guard,        ///< a `Type` or a `Method` that the profile suggested, and the code tests for
        statics,      ///< a `Type` whose `static readonly` values the code has folded
        failed_load,  ///< a `Method` that was not inlined, because it needs an assembly that was not loaded
    };

    /// `subject` is aligned to a word.
    Assumption(Kind kind, const void* subject)
        : bits_(reinterpret_cast<uintptr_t>(subject) | static_cast<uintptr_t>(kind)) {}

    Kind kind() const { return static_cast<Kind>(bits_ & kind_mask); }
    const void* subject() const { return reinterpret_cast<const void*>(bits_ & ~kind_mask); }

    auto operator<=>(const Assumption&) const = default;  // NOLINT(modernize-use-nullptr): a false alarm

private:
    static constexpr uintptr_t kind_mask = 7;

    uintptr_t bits_;
};

}  // namespace kiln::importer
