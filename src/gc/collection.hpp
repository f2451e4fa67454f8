#pragma once

#include "gc/conservative_roots.hpp"
#include "gc/heap_state.hpp"
#include "gc/marker.hpp"

namespace kiln::gc {

/// One collection, from roots to sweep. The world is stopped and the heap locked for as long as it exists.
class Collection final : RootVisitor, Liveness {
public:
    Collection(HeapState& heap, bool full);

    CollectionResult run();

private:
    void scan_conservatively(const void* start, const void* end) override;
    void scan_slots(void** slots, size_t count) override;
    bool marks_old() const override { return full_; }
    bool survives(const void* object) const override { return !marker_.is_unmarked(object); }

    void find_roots();
    void mark_reachable();
    void mark_finalizable();
    void mark_all(const std::vector<char*>& objects);

    HeapState& heap_;
    const bool full_;
    Marker marker_;
    ConservativeRoots conservative_;
    std::vector<std::span<void* const>> embedder_slots_;
    CollectionResult result_;
};

}  // namespace kiln::gc
