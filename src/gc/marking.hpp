#pragma once

#include <algorithm>

#include "gc/helper_threads.hpp"
#include "gc/marker.hpp"
#include "gc/slice.hpp"
#include "gc/tracer.hpp"

namespace kiln::gc {

/// The marking of one full collection, which goes on from pause to pause. It runs only just after a young collection,
/// so it meets only old objects. That collection tells it of every reference that was stored since the last slice.
class Marking final : public Tracer {
public:
    Marking(Space& space, Embedder& embedder, Evacuation& evacuation, HelperThreads& helpers)
        : shared_{space, embedder, evacuation}, helpers_(helpers), marker_(shared_) {}

    /// Queues an old object, unless it is marked.
    void shade(void* object) {
        if (!shared_.space.traced().test(object)) marker_.push(object);
    }

    /// If not, what was stored in this part of the object need not be shaded.
    bool may_have_scanned(const char* object, Range part) const {
        return shared_.space.traced().test(object) && !marker_.is_waiting_to_scan(part);
    }

    /// Bounds the calls of `drain` from now on.
    void begin(const Slice& slice);
    const Slice& slice() const { return slice_; }

    /// Lets the slice trace this much more, even past its deadline.
    void extend(size_t bytes) { slice_.quota = std::max(slice_.quota, bytes_in_slice() + bytes); }

    /// Counts work on roots towards the slice. Returns whether that has time left.
    bool note_roots(size_t bytes);

    void visit(void** slot) override;
    bool drain() override;
    void* survivor(void* reference) const override;

    /// The process ran out of memory, so the marks will never be complete.
    bool failed() const { return marker_.failed(); }
    size_t marked_bytes() const { return marker_.marked_bytes(); }
    size_t traced_bytes() const { return marker_.traced_bytes(); }
    /// The same measure, for handles and finalizable objects.
    size_t root_bytes() const { return root_bytes_; }
    size_t work_bytes() const { return traced_bytes() + root_bytes_; }

private:
    class Team;

    size_t bytes_in_slice() const { return work_bytes() - work_before_slice_; }

    Marker::Shared shared_;
    HelperThreads& helpers_;
    Marker marker_;
    Slice slice_;
    size_t root_bytes_ = 0;
    size_t work_before_slice_ = 0;
};

}  // namespace kiln::gc
