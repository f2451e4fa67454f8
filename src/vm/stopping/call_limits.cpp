#include "vm/stopping/call_limits.hpp"

#include <algorithm>

#include "support/error.hpp"
#include "vm/stopping/aborts.hpp"
#include "vm/threads/safepoints.hpp"
#include "vm/threads/threads.hpp"

namespace kiln::vm {

/// What the limits of one runtime share: a lock, and a timer whose thread starts with the first deadline.
class CallLimits {
public:
    using Timetable = std::multimap<Deadline, CallLimit*>;

    /// Not locked if the runtime is closed, or was inherited through `fork`.
    std::unique_lock<std::mutex> lock_if_open() {
        if (forks_ != detail::fork_count) return {};
        std::unique_lock lock(mutex_);
        if (is_closed_) lock.unlock();
        return lock;
    }

    /// The timer is woken only if it would oversleep, so a run of short calls makes no system call.
    Timetable::iterator schedule(Deadline deadline, CallLimit& limit) {
        if (deadline == no_deadline) return timetable_.end();
        if (!has_timer_) start_timer();
        const auto entry = timetable_.emplace(deadline, &limit);
        if (deadline < wakes_at_) {
            wakes_at_ = deadline;
            wake_timer();
        }
        return entry;
    }

    void cancel(Timetable::iterator& entry) {
        if (entry != timetable_.end()) timetable_.erase(std::exchange(entry, timetable_.end()));
    }

    void close() {
        if (const auto lock = lock_if_open()) {
            is_closed_ = true;
            wake_timer();
        }
        timer_.join();
    }

private:
    void start_timer() {
        constexpr size_t stack_size = size_t{512} << 10;
        const auto body = [](void* self) -> void* {
            static_cast<CallLimits*>(self)->run_timer();
            return nullptr;
        };
        has_timer_ = timer_.start(body, this, stack_size);
        if (!has_timer_) fail("cannot start the thread that enforces deadlines");
    }

    void wake_timer() {
        changes_.fetch_add(1);
        wake_word(changes_);
    }

    void run_timer() {
        name_current_thread("kiln deadlines");
        while (auto lock = lock_if_open()) {
            const Deadline now = monotonic_now();
            while (!timetable_.empty() && timetable_.begin()->first <= now) timetable_.begin()->second->expire();
            if (wakes_at_ <= now) wakes_at_ = timetable_.empty() ? no_deadline : timetable_.begin()->first;
            const Deadline until = wakes_at_;
            const uint32_t changes = changes_.load();
            lock.unlock();
            wait_on_word(changes_, changes, until);
        }
    }

    const uint32_t forks_ = detail::fork_count;
    std::atomic<uint32_t> changes_{0};
    OsThread timer_;

    std::mutex mutex_;  ///< Guards what follows, and each thread's chain of limits.
    bool is_closed_ = false;
    bool has_timer_ = false;
    Timetable timetable_;
    Deadline wakes_at_ = no_deadline;  ///< No later than any entry of the timetable.
};

namespace {

struct CallLimitsPart : Part {
    explicit CallLimitsPart(Runtime& /*runtime*/) {}

    const std::shared_ptr<CallLimits> limits = std::make_shared<CallLimits>();
};

}  // namespace

CallLimit::CallLimit(Thread& thread, Deadline deadline)
    : limits_(thread.runtime.part<CallLimitsPart>().limits),
      thread_(thread),
      outer_abort_(thread.abort_progress.noticed ? thread.abort_request.load() : Abort::none) {
    const auto lock = limits_->lock_if_open();
    if (!lock) return;
    if (Safepoints& safepoints = thread.runtime.safepoints(); thread.runtime.debugger() && !safepoints.is_exempt())
        held_time_ = safepoints.held_time();
    timer_entry_ = limits_->schedule(deadline, *this);
    outer_ = std::exchange(thread.call_limit, this);
}

CallLimit::~CallLimit() {
    auto lock = limits_->lock_if_open();
    if (!lock) return;
    limits_->cancel(timer_entry_);
    CallLimit** link = &thread_.call_limit;
    while (*link != this) link = &(*link)->outer_;
    *link = outer_;
    if (reached_ == LimitReached::no) return;

    const CallLimit* other = thread_.call_limit;
    while (other != nullptr && other->reached_ == LimitReached::no) other = other->outer_;
    thread_.limit_reached = other != nullptr ? other->reached_ : LimitReached::no;
    // An outermost call forgets earlier requests by itself.
    if (other != nullptr || thread_.stopped_stack.load() == Thread::outside) return;
    lock.unlock();

    const Entered entered(thread_.runtime);
    Abort request = Abort::call_limit;
    if (outer_abort_ != Abort::none) {
        thread_.abort_request.compare_exchange_strong(request, outer_abort_);
    } else if (thread_.abort_request.compare_exchange_strong(request, Abort::stack_overflow)) {
        forget_overflow(thread_);  // the other abort that ends with a nested call
    }
    renew_call_limit(thread_);
}

void CallLimit::stop() {
    if (const auto lock = limits_->lock_if_open()) reach(LimitReached::stop);
}

/// The deadline has come, but moves on by the time for which a debugger has held the runtime.
void CallLimit::expire() {
    const uint64_t owed = held_time_ ? thread_.runtime.safepoints().held_time() - *held_time_ : 0;
    if (owed == 0) return reach(LimitReached::deadline);
    *held_time_ += owed;
    const Deadline later = std::max(timer_entry_->first + owed, deadline_after(1));
    limits_->cancel(timer_entry_);
    timer_entry_ = limits_->schedule(later, *this);
}

void CallLimit::reach(LimitReached cause) {
    if (reached_ != LimitReached::no) return;
    reached_ = cause;
    limits_->cancel(timer_entry_);
    if (thread_.limit_reached == LimitReached::no) thread_.limit_reached = cause;
    request_abort(thread_, Abort::call_limit);
}

void renew_call_limit(Thread& thread) {
    if (thread.limit_reached != LimitReached::no) request_abort(thread, Abort::call_limit);
}

void close_call_limits(Runtime& runtime) try {
    runtime.part<CallLimitsPart>().limits->close();
} catch (const std::bad_alloc&) {  // the part did not exist, so there are no limits
}

}  // namespace kiln::vm
