#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "gc/space.hpp"

namespace kiln::gc {

/// Turns words that may be pointers into the objects that they point at. Old objects are found through the mark bits,
/// and young ones by walking the runs that they were allocated in, so allocation itself has to record nothing.
class ConservativeRoots {
public:
    /// Objects that are marked in `settled`, if that is not null, may be left out.
    ConservativeRoots(const Space& space, const MarkBits* settled) : space_(space), settled_(settled) {}

    /// Must be called before the marks change.
    void scan(const void* start, const void* end);

    /// Looks for the remaining words in `runs`, each a sequence of objects without gaps.
    void resolve(std::span<const Range> runs);

    void finish();

    const std::vector<char*>& objects() const { return objects_; }
    bool holds(const void* object) const { return std::binary_search(objects_.begin(), objects_.end(), object); }

    /// Non-array objects that only a one-past-the-end pointer refers to, which most likely means the next object. Their
    /// memory is kept in place, but they count as dead for finalizers and weak references. Sorted.
    const std::vector<char*>& neighbours() const { return neighbours_; }

private:
    struct Candidate {
        char* address;
        bool past_the_end;  ///< The word was one more than `address`.
    };

    void consider(Candidate candidate);
    void accept(Candidate candidate, char* object);

    const Space& space_;
    const MarkBits* settled_;
    std::vector<Candidate> unresolved_;
    bool sorted_ = false;
    std::vector<char*> objects_;
    std::vector<char*> neighbours_;
};

}  // namespace kiln::gc
