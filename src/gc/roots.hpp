#pragma once

#include <span>
#include <vector>

#include "gc/conservative_roots.hpp"
#include "gc/embedder.hpp"

namespace kiln::gc {

struct HeapState;

/// The roots of a stopped world, other than handles and the finalization queue. Finding them changes no object or mark.
class Roots final : RootVisitor {
public:
    enum class Purpose : uint8_t {
        young_collection,  ///< Old objects may be left out.
        evacuation,
        continued_marking,  ///< Traced objects may be left out.
        new_marking,
    };

    Roots(HeapState& heap, Purpose purpose);

    const ConservativeRoots& conservative() const { return conservative_; }

    template <class Visit>
    void for_each_slot(Visit visit) const {
        for (std::span<void*> slots : slots_) {
            for (void*& slot : slots) visit(&slot);
        }
    }

    /// A measure of the time that they take.
    size_t bytes() const { return bytes_; }

    /// At least as many as there are young objects.
    size_t most_young_objects() const { return most_young_objects_; }

private:
    void scan_conservatively(const void* start, const void* end) override;
    void scan_slots(void** slots, size_t count) override;
    bool marks_old() const override { return marks_old_; }
    void add_runs(std::span<const Range> runs);

    const bool marks_old_;
    ConservativeRoots conservative_;
    std::vector<std::span<void*>> slots_;
    size_t bytes_ = 0;
    size_t most_young_objects_ = 0;
};

}  // namespace kiln::gc
