#pragma once

#include <cstdint>
#include <mutex>
#include <span>
#include <utility>
#include <vector>

#include "interp/interpreter.hpp"
#include "support/arena.hpp"
#include "vm/tiering/method_state.hpp"

namespace kiln::vm {

/// The interpreter's code for a method of an editable assembly, with its profile and all that describes its frames.
/// Unlike other code it can be retired, and then freed.
class Translation final : private Arena::Listener {
public:
    explicit Translation(MemoryAccount& account) : memory(&account, MemoryKind::code, this) {}

    /// Whether any of these words of a stack points into it, or a job in the compiler's queue does.
    bool is_pointed_to(std::span<const uintptr_t> words) const;

    Method* method = nullptr;
    Method* source = nullptr;  ///< see `editable_source`
    interp::Code* code = nullptr;
    uint32_t edition = 0;  ///< of its CIL
    LoopState loops{};
    bool is_in_use = false;  ///< for a sweep, once it has been retired

private:
    void chunk_added(const void* start, size_t size) override;

    std::vector<std::pair<uintptr_t, size_t>> chunks_;

public:
    std::mutex mutex;  ///< Guards `memory`, once the code has been published.
    Arena memory;
};

/// The method of an editable assembly whose CIL this one runs, as itself, its filter or its synchronised body; else
/// null.
Method* editable_source(Method* method);

/// Null unless its method has an `editable_source`.
inline Translation* translation_of(const interp::Code& code) { return static_cast<Translation*>(interp::keeper(code)); }

inline uint32_t edition_of(const interp::Code& code) {
    const Translation* translation = translation_of(code);
    return translation != nullptr ? translation->edition : 0;
}

inline LoopState& loops_of(Method* method, const interp::Code& code) {
    Translation* translation = translation_of(code);
    return translation != nullptr ? translation->loops : state_of(method).loops;
}

}  // namespace kiln::vm
