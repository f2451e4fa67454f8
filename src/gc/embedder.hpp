#pragma once

#include <cstddef>

namespace kiln::gc {

class RootVisitor {
public:
    /// Any word in the range that points into an object, or just past it, keeps that object alive.
    virtual void scan_conservatively(const void* start, const void* end) = 0;

    /// Each slot holds null, the address of an object, or an address outside the heap.
    virtual void scan_slots(void* const* slots, size_t count) = 0;

protected:
    ~RootVisitor() = default;
};

class Liveness {
public:
    /// False if this collection frees the object.
    virtual bool survives(const void* object) const = 0;

protected:
    ~Liveness() = default;
};

/// What the collector needs from the runtime. A collection calls these in the order that they are listed, on the thread
/// that asked for it.
class Embedder {
public:
    /// Brings every other thread to a safepoint. Returns false, leaving the world running, if this thread had to stop
    /// for another's collection instead.
    virtual bool stop_world() = 0;

    virtual void scan_roots(RootVisitor& visitor) = 0;

    /// Offers an unreachable object that has a finalizer. Returns true if it has been dealt with on the spot, and need
    /// not be queued. May destroy handles.
    virtual bool finalize_eagerly(void* /*object*/) { return false; }

    /// Lets tables that are keyed by address forget the objects about to be freed.
    virtual void drop_dead(const Liveness& /*liveness*/) {}

    virtual void resume_world() = 0;

    /// The finalization queue has gained objects.
    virtual void finalizers_ready() {}

protected:
    ~Embedder() = default;
};

}  // namespace kiln::gc
