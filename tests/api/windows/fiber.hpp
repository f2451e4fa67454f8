#pragma once

#include <windows.h>

#include <functional>
#include <span>
#include <utility>

namespace kiln {

/// One of the system's fibers, which tells kiln nothing. Its body must not throw.
class Fiber {
public:
    /// The system allocates every fiber's stack.
    explicit Fiber(std::function<void(Fiber&)> body, std::span<char> /*memory*/ = {})
        : body_(std::move(body)), fiber_(CreateFiberEx(0, 512 << 10, FIBER_FLAG_FLOAT_SWITCH, start, nullptr)) {}
    Fiber(const Fiber&) = delete;
    ~Fiber() { DeleteFiber(fiber_); }

    /// Known once the fiber has started.
    std::span<char> stack() const { return stack_; }
    bool is_done() const { return is_done_; }

    void resume() {
        Fiber* outer = std::exchange(running_, this);
        resumer_ = outer != nullptr ? outer->fiber_ : ConvertThreadToFiber(nullptr);
        SwitchToFiber(fiber_);
        if (outer == nullptr) ConvertFiberToThread();
        running_ = outer;
    }

    static void yield() { SwitchToFiber(running_->resumer_); }
    static bool any_is_running() { return running_ != nullptr; }

private:
    static void WINAPI start(void*) {
        ULONG_PTR low = 0, high = 0;
        GetCurrentThreadStackLimits(&low, &high);
        running_->stack_ = {reinterpret_cast<char*>(low), high - low};
        running_->body_(*running_);
        running_->is_done_ = true;
        yield();
    }

    static inline thread_local Fiber* running_ = nullptr;

    const std::function<void(Fiber&)> body_;
    void* const fiber_;
    void* resumer_ = nullptr;
    std::span<char> stack_;
    bool is_done_ = false;
};

}  // namespace kiln
