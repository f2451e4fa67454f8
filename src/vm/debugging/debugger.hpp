#pragma once

#include <atomic>
#include <string_view>

#include "interp/interpreter.hpp"
#include "vm/runtime.hpp"

namespace kiln::vm {

/// What a debuggable runtime tells its debugger; the layer `debugger` implements it. Each function that takes a thread
/// may stop there for any time, and run managed code.
class Debugger {
public:
    /// Apart from `close` and the next, the rest is called only while this holds.
    bool is_attached() const { return is_attached_.load(std::memory_order_acquire); }
    bool has_been_attached() const { return has_been_attached_.load(std::memory_order_acquire); }

    /// Whether the method has been seen as machine code on the stack of a stop. It reaches no safepoint.
    virtual bool follows(Method* method) = 0;
    /// Whether a frame of this method may have to stop; see `must_interpret`. It reaches no safepoint.
    virtual bool watches(Method* method) = 0;
    /// A marked method is about to run for the first time.
    virtual void prepare(Thread& thread, Method* method) = 0;
    /// The innermost frame has reached a mark, while `interp::Host::reports_marks` is set.
    virtual void reach(Thread& thread, interp::Frame& frame, ir::Mark mark) = 0;
    /// Called before any frame is unwound. `is_new` is false if the exception has been reported before, and has only
    /// passed through C++ since.
    virtual void exception_thrown(Thread& thread, Object* exception, bool is_new, bool is_unhandled) = 0;
    /// `Debugger.Break` and `Debugger.Log`.
    virtual void break_now(Thread& thread) = 0;
    virtual void log(Thread& thread, std::string_view text) = 0;
    /// Some methods have new bodies.
    virtual void code_changed(Thread& thread) = 0;
    /// Ends the session and lets all threads go on, before the runtime shuts down. It may be called twice.
    virtual void close() noexcept = 0;

protected:
    ~Debugger() = default;

    std::atomic<bool> is_attached_{false}, has_been_attached_{false};
};

/// Null unless a client is attached.
inline Debugger* attached_debugger(const Runtime& runtime) {
    Debugger* debugger = runtime.debugger();
    return debugger != nullptr && debugger->is_attached() ? debugger : nullptr;
}

}  // namespace kiln::vm
