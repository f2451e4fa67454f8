#pragma once

#include <new>

namespace kiln::gc {

/// False if `action` runs out of memory. Once objects have begun to move, a collection must go on regardless.
template <class Action>
bool try_allocating(Action action) {
    try {
        action();
        return true;
    } catch (const std::bad_alloc&) {
        return false;
    }
}

}  // namespace kiln::gc
