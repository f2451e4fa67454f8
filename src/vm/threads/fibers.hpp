#pragma once

#include <map>

#include "os/thread.hpp"

namespace kiln::vm {

struct Thread;

/// The stacks that one OS thread has declared. A host switches among them without telling kiln, so whatever belongs to
/// a stack is found by the stack pointer.
class Fibers {
public:
    struct Fiber {
        StackBounds stack;
        Thread* current = nullptr;  ///< See `Thread::current_slot`. Null unless a call is in progress on this stack.
    };

    explicit Fibers(StackBounds system_stack) : system_stack_(system_stack) {}

    /// Replaces the stacks that it overlaps. Throws if one of those has a call in progress.
    void declare(StackBounds stack);
    void forget_idle();

    /// Null if no declared stack holds the address.
    Fiber* find(uintptr_t address);

    /// Whether a declared stack lies inside the system's, as a local array does.
    bool any_is_in_system_stack() const;

    auto begin() const { return by_top_.begin(); }
    auto end() const { return by_top_.end(); }

private:
    const StackBounds system_stack_;
    std::map<uintptr_t, Fiber> by_top_;
    Fiber* recent_ = nullptr;
};

}  // namespace kiln::vm
