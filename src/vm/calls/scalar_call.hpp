#pragma once

#include "backend/direct_entry.hpp"
#include "vm/threads/thread.hpp"

namespace kiln::vm {

/// Ends the unwinding of an exception that has reached a C++ caller. Returns false.
inline bool stop_at_boundary(Thread& thread) {
    thread.unwinding_to = 0;
    thread.trace_mode = TraceMode::extend;
    return false;
}

/// `invoke_lowered` for a thread that has no other call in progress, with the arguments of `backend::enter_directly`.
template <class... Floats>
[[gnu::always_inline]] inline bool invoke_outermost(Thread& thread, types::Callable* callee,
                                                    backend::DirectResult& result, uint64_t a, uint64_t b, uint64_t c,
                                                    uint64_t d, Floats... floats) noexcept {
    // These two links end the frame chain, so every thread can share them.
    static constinit ir::Link boundary{nullptr, ir::Link::Kind::boundary};
    static constinit ir::CompiledLink link{{&boundary, ir::Link::Kind::compiled}, {}};
    thread.top = &link;
    result = backend::enter_directly(a, b, c, d, &thread, callee, floats...);
    thread.top = nullptr;
    return thread.pending == nullptr || stop_at_boundary(thread);
}

/// The same from anywhere. An exception is left pending.
[[gnu::always_inline]] inline backend::DirectResult invoke_nested(
    Thread& thread, types::Callable* callee, const uint64_t (&integers)[backend::direct_arguments],
    const double (&floats)[backend::direct_arguments]) noexcept {
    ir::Link boundary{thread.top, ir::Link::Kind::boundary};
    ir::CompiledLink link{{&boundary, ir::Link::Kind::compiled}, thread.exit};
    thread.top = &link;
    const backend::DirectResult result =
        backend::enter_directly(integers[0], integers[1], integers[2], integers[3], &thread, callee, floats[0],
                                floats[1], floats[2], floats[3]);
    thread.top = boundary.previous;
    thread.exit = link.outer_exit;
    if (thread.pending != nullptr) [[unlikely]]
        stop_at_boundary(thread);
    return result;
}

}  // namespace kiln::vm
