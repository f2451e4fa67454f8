#pragma once

#include <functional>
#include <mutex>

#include "vm/threads/thread.hpp"

// Blocking primitives. Every wait inside the runtime uses these, so that it does not hold up collections and an abort
// can end it.

namespace kiln::vm {

/// What may end a wait early. Each does so by throwing `PendingException`.
enum class Wait : uint8_t {
    alertable,  ///< an abort, or `Thread.Interrupt`
    lock,       ///< the same, for the wait to enter a monitor
    plain,      ///< an abort
    critical,   ///< like `plain`, but the caller cannot cope with an abort, so one is delayed for a while
};

/// Sleeps until `unpark` has been called since the last `park`. May wake spuriously. False at the deadline.
bool park(Thread& thread, Deadline deadline, Wait kind);

/// Throws `ThreadInterruptedException` if `Thread.Interrupt` has been called since it was last thrown.
void check_alert(Thread& thread);

/// The caller must make sure that the thread cannot end meanwhile.
void unpark(Thread& thread);

/// Blocks until some I/O is ready, the waker is woken or the deadline passes, and returns whether the I/O is ready.
/// It runs in a `Blocking` scope.
using IoWait = std::function<bool(const IoWaker&, Deadline)>;

/// Repeats `wait` until the I/O is ready. False at the deadline.
bool wait_for_io(Thread& thread, const IoWait& wait, Deadline deadline, Wait kind = Wait::plain);

/// A condition variable. All its members need the same mutex to be held.
class WaitQueue {
public:
    /// Returns true only if notified, and false only at the deadline. Holds the lock again even if it throws.
    bool wait(Thread& thread, std::unique_lock<std::mutex>& lock, Deadline deadline = no_deadline,
              Wait kind = Wait::plain);

    /// `wait`, through the thread's `SynchronizationContext` if that has asked to be told of waits. The context may run
    /// any managed code meanwhile.
    bool wait_in_context(Thread& thread, std::unique_lock<std::mutex>& lock, Deadline deadline, Wait kind);

    /// Wakes the thread that has waited longest.
    void notify_one();
    void notify_all();

    bool empty() const { return first_ == nullptr; }

private:
    struct Waiter;

    bool wait(Waiter waiter, std::unique_lock<std::mutex>& lock, Deadline deadline, Wait kind);
    void remove(Waiter& waiter);

    Waiter* first_ = nullptr;
    Waiter* last_ = nullptr;
};

}  // namespace kiln::vm
