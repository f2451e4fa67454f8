#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <mutex>
#include <span>
#include <vector>

#include "gc/brief_mutex.hpp"

namespace kiln::gc {

class ConservativeRoots;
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

    enum class List : uint8_t { registered, ready, ready_critical };

    /// Stays the same, for as long as its object is in the list, until the next `begin_search`.
    struct Place {
        List list;
        size_t index;
    };

    void visit_ready(Tracer& tracer);
    /// Visits the ready objects at these places.
    void visit_ready(Tracer& tracer, std::span<const Place> places);
    /// Makes the objects that a young collection did not reach ready, and visits them. Returns how many. It looks at
    /// those that were added since the last collection, and at the places of those that are being evacuated.
    size_t queue_dead(Tracer& tracer, Embedder& embedder, std::span<const Place> evacuated);
    /// Instead of `queue_dead`, which a full collection in the same pause will call.
    void visit_young(Tracer& tracer);
    void note_move(const void* from, const void* to) { exchange_suppressed(to, is_suppressed(from)); }

    /// A measure of the time that a pass takes.
    size_t bytes();

    // Passes that take several pauses. Each call does a part, and returns a measure of the time taken, in bytes; 0 if
    // there was no more to do.

    /// Goes on from `position`, which starts at 0. `visit` gets each object's slot and index.
    size_t visit_some(List list, size_t& position, const std::function<void(void**, size_t)>& visit);

    /// Starts to look for the old objects that a marking did not reach. It must mark nothing until all are found.
    void begin_search();
    /// Puts them in the ready lists, but holds them back from `take_ready`.
    size_t search_some(Tracer& marking, Embedder& embedder, const ConservativeRoots& stacks);
    /// Returns how many were held.
    size_t release_held();

private:
    struct Ready {
        std::deque<void*> objects;  ///< Taken from the back.
        size_t held = 0;            ///< At the front.
    };

    bool is_suppressed(const void* object) const;
    bool exchange_suppressed(const void* object, bool suppressed);
    bool dispose_of(void* object, Embedder& embedder, bool holds);
    Ready& ready(List list) { return list == List::ready ? ready_ : ready_critical_; }

    const Space& space_;
    BriefMutex mutex_;
    /// Oldest first, with nulls among the old ones. It never shrinks, and grows without copying, since either would
    /// make a long pause.
    std::deque<void*> registered_;
    size_t count_ = 0;      ///< The entries of `registered_` that are in use.
    size_t old_count_ = 0;  ///< Those at its front that have survived a collection.
    Ready ready_;
    Ready ready_critical_;

    /// The search closes up `registered_` as it goes.
    struct Search {
        size_t kept = 0;
        size_t next = 0;
        size_t first_new = 0;  ///< From here on they were added after it began.
    } search_;
};

}  // namespace kiln::gc
