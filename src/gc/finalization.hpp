#pragma once

#include <cstddef>
#include <cstdint>
#include <mutex>
#include <vector>

#include "gc/brief_mutex.hpp"

namespace kiln::gc {

class Embedder;
class Space;
class Tracer;

/// Objects with a finalizer to run. Except for `ready_count`, callable only by threads that a collection must stop.
class FinalizationQueue {
public:
    explicit FinalizationQueue(const Space& space) : space_(space) {}

    /// For a new object.
    void add(void* object);

    /// `GC.SuppressFinalize`: cancels the next run of the object's finalizer.
    void suppress(void* object);

    /// `GC.ReRegisterForFinalize`: takes back a suppression, or else asks for one more run.
    void register_again(void* object);

    /// The next unreachable object to finalize, or null. Critical finalizers come after all the others.
    void* take_ready();

    size_t ready_count();

    /// Every object whose finalizer has yet to run, reachable or not.
    std::vector<void*> pending();

    // The collector's side.

    void visit_ready(Tracer& tracer);
    /// Makes the objects that were not reached ready, and visits them. Returns how many. Unless `all`, only those that
    /// were added since the last collection are looked at.
    size_t queue_dead(Tracer& tracer, Embedder& embedder, bool all);
    /// Instead of `queue_dead`, which a full collection in the same pause will call.
    void visit_young(Tracer& tracer);
    void note_move(const void* from, const void* to) { exchange_suppressed(to, is_suppressed(from)); }

private:
    bool is_suppressed(const void* object) const;
    bool exchange_suppressed(const void* object, bool suppressed);

    const Space& space_;
    BriefMutex mutex_;
    std::vector<void*> registered_;
    size_t old_count_ = 0;  ///< The number of entries at the front of `registered_` that have survived a collection.
    std::vector<void*> ready_;
    std::vector<void*> ready_critical_;
};

}  // namespace kiln::gc
