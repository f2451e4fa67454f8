// Waits that a `SynchronizationContext` makes for the runtime.

#include <algorithm>
#include <memory>
#include <mutex>
#include <vector>

#include "corelib/system.hpp"
#include "corelib/threading/threading.hpp"

namespace kiln::corelib {
namespace {

struct ContextWaiters : vm::Part {
    explicit ContextWaiters(vm::Runtime&) {}

    std::mutex mutex;
    std::vector<const Thread*> threads;
};

/// Null unless it has asked to be told of waits.
Object* context_of(Thread& thread) {
    if (thread.managed_thread == nullptr) return nullptr;
    auto* context = vm::field_of<Object*>(thread.managed_thread, CoreField::thread_context);
    return context != nullptr && vm::field_of<bool>(context, CoreField::wait_context_is_notified) ? context : nullptr;
}

/// The context is given an event, which it can wait for together with its own handles.
class ContextWait final : public vm::Library::ContextWait {
public:
    ContextWait(Thread& thread, ContextWaiters& waiters)
        : thread_(thread), waiters_(waiters), event_(create_automatic_event(thread)) {
        const std::lock_guard lock(waiters_.mutex);
        waiters_.threads.push_back(&thread);
    }
    ContextWait(const ContextWait&) = delete;
    ~ContextWait() override {
        close_event(thread_, event_);
        const std::lock_guard lock(waiters_.mutex);
        std::erase(waiters_.threads, &thread_);
    }

    bool wait(Deadline deadline) override {
        constexpr int32_t timed_out = 0x102;
        Array* handles = vm::new_vector(thread_, thread_.runtime.loader().known(Known::native_int), 1);
        *handles->elements<WaitableHandle>() = event_;
        const uint64_t left = deadline - std::min(deadline, monotonic_now());
        const auto milliseconds =
            static_cast<int32_t>((left + nanoseconds_per_millisecond - 1) / nanoseconds_per_millisecond);
        Object* context = context_of(thread_);
        const int32_t timeout = deadline == no_deadline ? -1 : milliseconds;
        if (context == nullptr) return wait_for_event(thread_, event_, timeout);  // it has left
        return vm::call<int32_t>(thread_, vm::corelib_method(thread_.runtime, CoreMethod::wait_context_wait), context,
                                 handles, false, timeout) != timed_out;
    }

    void wake() override { set_event(thread_, event_); }

private:
    Thread& thread_;
    ContextWaiters& waiters_;
    WaitableHandle event_;
};

}  // namespace

std::unique_ptr<vm::Library::ContextWait> context_wait(Thread& thread) {
    if (context_of(thread) == nullptr) return nullptr;
    auto& waiters = thread.runtime.part<ContextWaiters>();
    // The context's own waits, for a lock say, do not go through it again.
    if (const std::lock_guard lock(waiters.mutex); std::ranges::count(waiters.threads, &thread) != 0) return nullptr;
    return std::make_unique<ContextWait>(thread, waiters);
}

}  // namespace kiln::corelib
