#include "vm/threads/waiting.hpp"

#include <algorithm>

#include "vm/calls/native.hpp"
#include "vm/stopping/aborts.hpp"

namespace kiln::vm {
namespace {

enum Wakeup : uint32_t { none, posted, sleeping, polling };

bool is_alertable(Wait kind) { return kind == Wait::alertable || kind == Wait::lock; }

/// Throws if the wait must end now. Otherwise gives the time at which to ask again.
Deadline check_wait(Thread& thread, Wait kind) {
    Deadline again = check_abort_in_wait(thread, kind);
    if (is_alertable(kind)) check_alert(thread);
    return again;
}

void sleep_until_posted(Thread& thread, Deadline deadline, Wait kind) {
    uint32_t expected = none;
    if (thread.wakeup.compare_exchange_strong(expected, sleeping)) {
        Blocking blocking(thread);
        thread.in_alertable_wait.store(is_alertable(kind), std::memory_order_relaxed);
        wait_on_word(thread.wakeup, sleeping, deadline);
        thread.in_alertable_wait.store(false, std::memory_order_relaxed);
    }
    thread.wakeup.exchange(none);
}

}  // namespace

void check_alert(Thread& thread) {
    if (thread.alerted.load() && thread.alerted.exchange(false)) {
        raise(thread, "System.Threading.ThreadInterruptedException", "Thread was interrupted from a waiting state.");
    }
}

bool park(Thread& thread, Deadline deadline, Wait kind) {
    Deadline again = check_wait(thread, kind);
    if (deadline != no_deadline && monotonic_now() >= deadline) return false;
    sleep_until_posted(thread, std::min(deadline, again), kind);
    return true;
}

void unpark(Thread& thread) {
    uint32_t earlier = thread.wakeup.exchange(posted);
    if (earlier == sleeping) wake_word(thread.wakeup);
    if (earlier == polling) thread.io_waker.wake();
}

bool wait_for_io(Thread& thread, const IoWait& wait, Deadline deadline, Wait kind) {
    thread.io_waker.open();
    do {
        Deadline again = check_wait(thread, kind);
        bool is_ready = false;
        uint32_t expected = none;
        if (thread.wakeup.compare_exchange_strong(expected, polling)) {
            Blocking blocking(thread);
            thread.in_alertable_wait.store(is_alertable(kind), std::memory_order_relaxed);
            is_ready = wait(thread.io_waker, std::min(deadline, again));
            thread.in_alertable_wait.store(false, std::memory_order_relaxed);
        }
        thread.wakeup.exchange(none);
        if (is_ready) return true;
    } while (monotonic_now() < deadline);
    return false;
}

struct WaitQueue::Waiter {
    Thread& thread;
    Library::ContextWait* context;
    Waiter* previous;
    Waiter* next = nullptr;
    bool notified = false;
};

bool WaitQueue::wait(Thread& thread, std::unique_lock<std::mutex>& lock, Deadline deadline, Wait kind) {
    return wait({thread, nullptr, last_}, lock, deadline, kind);
}

bool WaitQueue::wait_in_context(Thread& thread, std::unique_lock<std::mutex>& lock, Deadline deadline, Wait kind) {
    const auto context = thread.runtime.library().context_wait(thread);
    return wait({thread, context.get(), last_}, lock, deadline, kind);
}

bool WaitQueue::wait(Waiter waiter, std::unique_lock<std::mutex>& lock, Deadline deadline, Wait kind) {
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wpragmas"
#pragma GCC diagnostic ignored "-Wunknown-warning-option"
#pragma GCC diagnostic ignored "-Wdangling-pointer"  // every way out takes it off the queue
    (last_ != nullptr ? last_->next : first_) = &waiter;
    last_ = &waiter;
#pragma GCC diagnostic pop
    for (bool in_time = true; in_time && !waiter.notified; lock.lock()) {
        lock.unlock();
        try {
            in_time = waiter.context != nullptr ? waiter.context->wait(deadline) || deadline == no_deadline
                                                : park(waiter.thread, deadline, kind);
        } catch (...) {
            lock.lock();
            waiter.notified ? notify_one() : remove(waiter);  // a notification must not be lost with this thread
            throw;
        }
    }
    if (!waiter.notified) remove(waiter);
    return waiter.notified;
}

void WaitQueue::remove(Waiter& waiter) {
    (waiter.previous != nullptr ? waiter.previous->next : first_) = waiter.next;
    (waiter.next != nullptr ? waiter.next->previous : last_) = waiter.previous;
}

void WaitQueue::notify_one() {
    if (first_ == nullptr) return;
    Waiter& waiter = *first_;
    remove(waiter);
    waiter.notified = true;
    waiter.context != nullptr ? waiter.context->wake() : unpark(waiter.thread);
}

void WaitQueue::notify_all() {
    while (!empty()) notify_one();
}

}  // namespace kiln::vm
