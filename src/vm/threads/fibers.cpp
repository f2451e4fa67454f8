#include "vm/threads/fibers.hpp"

#include "support/error.hpp"
#include "vm/threads/thread.hpp"

namespace kiln::vm {

void Fibers::declare(StackBounds stack) {
    const auto first = by_top_.upper_bound(stack.low);
    auto last = first;
    for (; last != by_top_.end() && last->second.stack.low < stack.high; ++last) {
        const Fiber& other = last->second;
        if (other.stack.low == stack.low && other.stack.high == stack.high) return;
        if (other.current != nullptr) fail("cannot declare a stack that overlaps one with a call in progress");
    }
    recent_ = nullptr;
    by_top_.erase(first, last);
    by_top_[stack.high] = {stack};
}

void Fibers::forget_idle() {
    recent_ = nullptr;
    std::erase_if(by_top_, [](const auto& entry) { return entry.second.current == nullptr; });
}

Fibers::Fiber* Fibers::find(uintptr_t address) {
    if (recent_ != nullptr && recent_->stack.contains(address)) return recent_;
    const auto found = by_top_.upper_bound(address);
    if (found == by_top_.end() || !found->second.stack.contains(address)) return nullptr;
    return recent_ = &found->second;
}

bool Fibers::any_is_in_system_stack() const {
    const auto found = by_top_.upper_bound(system_stack_.low);
    return found != by_top_.end() && found->second.stack.low < system_stack_.high;
}

/// An idle fiber defers to the system's stack, since it may be a local array that has gone out of scope.
Thread* detail::current_among_fibers() {
    const Fibers::Fiber* fiber = thread_local_state().fibers->find(reinterpret_cast<uintptr_t>(__builtin_dwarf_cfa()));
    return fiber != nullptr && fiber->current != nullptr ? fiber->current
                                                         : thread_local_state().current_on_system_stack;
}

}  // namespace kiln::vm
