#pragma once

#include <cstddef>

namespace kiln::gc {

class Tracer;
struct Pause;

class RootVisitor {
public:
    /// Any word in the range that points into an object, or just past it, keeps that object alive and in place. The
    /// words are read before this returns.
    virtual void scan_conservatively(const void* start, const void* end) = 0;

    /// Each slot holds null, the address of an object, or an address outside the heap. The collector rewrites the slot
    /// of an object that it moves, at any time until the world resumes.
    virtual void scan_slots(void** slots, size_t count) = 0;

    /// Whether this pause marks old objects. If not, roots that are only held by `HandleKind::keeper` may be left out.
    virtual bool marks_old() const = 0;

protected:
    ~RootVisitor() = default;
};

/// Both take the address that an object had before this collection.
class Liveness {
public:
    /// False if this collection frees the object.
    virtual bool survives(const void* object) const = 0;

    /// Whether old objects may die, and not only young ones and those that are being moved.
    virtual bool is_full() const { return false; }

    /// Where a survivor is now.
    virtual void* new_address(void* object) const { return object; }

protected:
    ~Liveness() = default;
};

/// What the collector needs from the runtime. A pause calls these in the order that they are listed, on the thread that
/// asked for it. It may call those between `stop_world` and `resume_world` several times.
class Embedder {
public:
    /// Brings every other thread to a safepoint. Returns false, leaving the world running, if this thread had to stop
    /// for another's collection instead.
    virtual bool stop_world() = 0;

    virtual void scan_roots(RootVisitor& visitor) = 0;

    /// For a type whose shape is `collectible`: the objects that its instances keep alive, from index 0 up to a null.
    /// Each must be in a handle of kind `keeper`. Called often and on several threads at once, so it must only read.
    virtual void* keeper_of(const void* /*type*/, size_t /*index*/) { return nullptr; }

    /// In a full collection: visits the unreached objects that must live because of those that have been reached.
    /// Returns whether there were any.
    virtual bool mark_implied(Tracer& /*tracer*/) { return false; }

    /// Offers an unreachable object that has a finalizer. Returns true if it has been dealt with on the spot, and need
    /// not be queued. May destroy handles. Must not follow the object's references.
    virtual bool finalize_eagerly(void* /*object*/) { return false; }

    /// Lets tables that are keyed by address forget the objects about to be freed, and follow those that have moved.
    /// The collection is completed even if this throws.
    virtual void drop_dead(const Liveness& /*liveness*/) {}

    virtual void resume_world() = 0;

    /// The finalization queue has gained objects.
    virtual void finalizers_ready() {}

    /// The heap is not locked, but the thread may be inside an allocation, so this must not allocate from the heap.
    virtual void pause_ended(const Pause& /*pause*/) {}

protected:
    ~Embedder() = default;
};

}  // namespace kiln::gc
