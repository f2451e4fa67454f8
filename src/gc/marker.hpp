#pragma once

#include <cstddef>
#include <vector>

#include "gc/space.hpp"

namespace kiln::gc {

/// Marks all that is reachable from the references it is given, without entering objects that are marked already.
class Marker {
public:
    explicit Marker(Space& space) : space_(space) {}

    /// Queues an object, unless it is marked, null or outside the heap.
    void visit(void* reference) {
        if (!is_unmarked(reference)) return;
        if (size_ == stack_.size()) grow_stack();
        stack_[size_++] = static_cast<char*>(reference);
    }

    /// Queues what the old objects under a block's dirty cards refer to. Returns the number of such cards.
    size_t visit_dirty_cards(size_t block_index);

    /// Marks everything that is queued, and all that it reaches.
    void drain();

    bool is_unmarked(const void* reference) const { return space_.is_unmarked(reference); }

    size_t marked_bytes() const { return marked_bytes_; }
    /// As `marked_bytes`, less the contents of arrays without references: a measure of the time taken.
    size_t traced_bytes() const { return marked_bytes_ - skipped_bytes_; }

private:
    struct Elements {
        const ObjectShape* shape;
        Range range;
    };

    void drain_stack();
    void visit_irregular(char* object);
    void visit_part(char* object, Range part);
    void visit_elements(const ObjectShape& shape, Range elements);
    void grow_stack();

    Space& space_;
    std::vector<char*> stack_;
    size_t size_ = 0;
    /// While the top of the stack is at or below this, there is room for the references of any small instance.
    char** roomy_until_ = nullptr;
    std::vector<Elements> long_arrays_;  ///< Scanned a piece at a time, to keep the stack short.
    size_t marked_bytes_ = 0;
    size_t skipped_bytes_ = 0;
};

}  // namespace kiln::gc
