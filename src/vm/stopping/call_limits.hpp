#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>

#include "vm/threads/thread.hpp"

namespace kiln::vm {

class CallLimits;

/// Aborts the calls that the calling thread or fiber makes while this exists, once its deadline passes or it is
/// stopped. The calls that were in progress when it was made are spared. It may outlive its runtime.
class CallLimit {
public:
    CallLimit(Thread& thread, Deadline deadline);
    CallLimit(const CallLimit&) = delete;
    CallLimit& operator=(const CallLimit&) = delete;
    ~CallLimit();

    /// Any thread may call it.
    void stop();

private:
    friend class CallLimits;
    void reach(LimitReached cause);
    void expire();

    const std::shared_ptr<CallLimits> limits_;
    Thread& thread_;
    /// The abort whose clean-up made this, if any.
    const Abort outer_abort_;

    // Guarded by the mutex of `limits_`.
    CallLimit* outer_ = nullptr;
    LimitReached reached_ = LimitReached::no;
    /// `Safepoints::held_time` when the deadline was set. None for a limit on a debugger's own calls, which never
    /// waits.
    std::optional<uint64_t> held_time_;
    std::multimap<Deadline, CallLimit*>::iterator timer_entry_;
};

/// Requests the abort again if the thread has reached a limit. Call it after forgetting an abort.
void renew_call_limit(Thread& thread);

/// Makes every limit of the runtime inert, so that its threads can be freed.
void close_call_limits(Runtime& runtime);

}  // namespace kiln::vm
