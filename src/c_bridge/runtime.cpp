// The C functions behind the C++ headers that need a runtime.

#include "api/runtime_state.hpp"

#include <kiln/detail/bridge/benchmarks.hpp>
#include <kiln/detail/bridge/control.hpp>
#include <kiln/detail/bridge/debugger.hpp>
#include <kiln/detail/bridge/inspect.hpp>
#include <kiln/detail/bridge/reflection.hpp>
#include <kiln/detail/bridge/runtime.hpp>
#include <kiln/detail/bridge/task.hpp>
#include <kiln/detail/bridge/unloading.hpp>

namespace kiln::detail {

void KILN_SYMBOL(store_failure)(void** failure, kiln_error* error, bool is_stack_overflow,
                                const Object* exception) noexcept {
    try {
        const bool is_own =
            exception != nullptr && Access::belongs_to(*exception, RuntimeState::of(vm::current_thread()));
        if (!is_stack_overflow && !is_own) throw_error(error);
        kiln_error_free(error);
        if (is_stack_overflow) throw StackOverflow("");
        throw ScriptError("", "", "", *exception);
    } catch (...) {
        store_failure(failure);
    }
}

}  // namespace kiln::detail
