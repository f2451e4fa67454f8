#pragma once

#include <ucontext.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#include <sanitizer/common_interface_defs.h>
#endif

#include <functional>
#include <span>
#include <utility>
#include <vector>

namespace kiln {

/// A fiber that tells kiln nothing. Its body must not throw.
class Fiber {
public:
    /// Without `memory`, the stack is on the heap.
    explicit Fiber(std::function<void(Fiber&)> body, std::span<char> memory = {})
        : own_memory_(memory.empty() ? 512 << 10 : 0),
          stack_(memory.empty() ? own_memory_ : memory),
          body_(std::move(body)) {
        getcontext(&context_);
        context_.uc_stack = {stack_.data(), 0, stack_.size()};
        makecontext(&context_, start, 0);
    }
    Fiber(const Fiber&) = delete;
    ~Fiber() {
#ifdef __SANITIZE_ADDRESS__
        __asan_unpoison_memory_region(stack_.data(), stack_.size());
#endif
    }

    std::span<char> stack() const { return stack_; }
    bool is_done() const { return is_done_; }

    void resume() {
        Fiber* outer = std::exchange(running_, this);
        other_ = {stack_.data(), stack_.size()};
        switch_context(resumer_, context_);
        running_ = outer;
    }

    static void yield() { running_->switch_context(running_->context_, running_->resumer_); }
    static bool any_is_running() { return running_ != nullptr; }

private:
    static void start() {
        running_->body_(*running_);
        running_->is_done_ = true;
        yield();
    }

    /// AddressSanitizer must know the current stack, or it misreads the frames that an exception has left.
    void switch_context(ucontext_t& from, const ucontext_t& to) {
#ifdef __SANITIZE_ADDRESS__
        void* fake_stack = nullptr;
        __sanitizer_start_switch_fiber(&fake_stack, other_.bottom, other_.size);
        __sanitizer_finish_switch_fiber(fake_stack, &other_.bottom, &other_.size);  // now the stack that was left
#endif
        swapcontext(&from, &to);
    }

    static inline thread_local Fiber* running_ = nullptr;

    std::vector<char> own_memory_;
    const std::span<char> stack_;
    const std::function<void(Fiber&)> body_;
    ucontext_t context_{}, resumer_{};
    struct {
        const void* bottom;
        size_t size;
    } other_{};
    bool is_done_ = false;
};

}  // namespace kiln
