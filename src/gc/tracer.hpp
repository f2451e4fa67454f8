#pragma once

#include <exception>

namespace kiln::gc {

class Embedder;

/// How handles and finalization see the collection at hand, whether it is young or full.
class Tracer {
public:
    /// Keeps what a root slot refers to, and updates the slot.
    virtual void visit(void** slot) = 0;

    /// Follows all that has been visited. False if this pause has no time to finish.
    virtual bool drain() = 0;

    /// Where an object is now; null if it has not been reached. Null and addresses outside the heap give themselves.
    virtual void* survivor(void* reference) const = 0;

protected:
    ~Tracer() = default;
};

/// Calls `Embedder::drop_dead`, and returns what that throws.
std::exception_ptr report_survivors(Embedder& embedder, const Tracer& tracer, bool is_full);

}  // namespace kiln::gc
