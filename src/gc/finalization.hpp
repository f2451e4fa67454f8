#pragma once

#include <cstddef>
#include <cstdint>
#include <mutex>
#include <vector>

namespace kiln::gc {

class Embedder;
class Marker;
class Space;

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

private:
    friend class Collection;

    bool is_suppressed(const void* object) const;
    bool exchange_suppressed(const void* object, bool suppressed);

    void visit_ready(Marker& marker);
    /// Makes the unmarked objects ready, and queues them for marking. Returns how many.
    size_t queue_dead(Marker& marker, Embedder& embedder, bool full);

    const Space& space_;
    std::mutex mutex_;
    std::vector<void*> registered_;
    size_t old_count_ = 0;  ///< The number of entries at the front of `registered_` that have survived a collection.
    std::vector<void*> ready_;
    std::vector<void*> ready_critical_;
};

}  // namespace kiln::gc
