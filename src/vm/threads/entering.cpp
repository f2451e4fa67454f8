// Attaches host threads to a runtime and detaches them, and finds the calling thread's `Thread`.

#include <unordered_map>
#include <utility>

#include "os/process_copy.hpp"
#include "os/whole_process.hpp"
#include "support/error.hpp"
#include "vm/calls/native.hpp"
#include "vm/stopping/aborts.hpp"
#include "vm/stopping/call_timer.hpp"
#include "vm/threads/monitors.hpp"
#include "vm/threads/threads.hpp"

namespace kiln::vm {

/// One OS thread's `Thread` objects, by runtime.
struct detail::Attachments {
    struct Attachment {
        std::weak_ptr<Threads::Anchor> anchor;
        Thread* thread;
    };

    /// A static destructor may use a runtime after the main thread's attachments are destroyed; it then gets new ones.
    static Attachments& of_this_thread() {
        struct Owner {
            ~Owner() {
                if (current_thread_if_any() != nullptr) return;  // `exit` was called from inside a runtime
                if (is_process_exiting()) return;                // background threads must not see the main one end
                delete thread_local_state.attachments;
                thread_local_state = {};
            }
        };
        Attachments*& attachments = thread_local_state.attachments;
        if (attachments == nullptr) {
            [[maybe_unused]] static thread_local Owner owner;
            attachments = new Attachments;
        }
        return *attachments;
    }

    ~Attachments() {
        for (auto& [identity, attachment] : by_runtime) {
            std::shared_ptr<Threads::Anchor> anchor = attachment.anchor.lock();
            if (anchor == nullptr || anchor->forks != fork_count) continue;
            std::lock_guard lock(anchor->mutex);
            if (anchor->threads == nullptr) continue;
            set_stack(*attachment.thread, own_stack());
            anchor->threads->end_thread(*attachment.thread);
        }
    }

    void forget_dead_runtimes() {
        if (by_runtime.size() < next_tidy_at) return;
        std::erase_if(by_runtime, [](auto& entry) { return entry.second.anchor.expired(); });
        next_tidy_at = 2 * by_runtime.size() + 1;
    }

    StackBounds own_stack() {
        if (system_stack.size() == 0) system_stack = current_stack_bounds();
        return system_stack;
    }

    StackBounds stack_around(uintptr_t address) {
        if (declared_stack.contains(address)) return declared_stack;
        if (own_stack().contains(address)) return system_stack;
        fail("cannot call into a runtime from an unknown stack: a fiber must declare its bounds first");
    }

    std::unordered_map<uint64_t, Attachment> by_runtime;  ///< As a host thread.
    size_t next_tidy_at = 0;
    StackBounds system_stack;
    StackBounds declared_stack;
};

constinit std::atomic<uint32_t> detail::fork_count{0};

/// Installs the `fork` handler. In the child it disables the fast path into a runtime, and keeps a host function that
/// forked from returning to its script.
void Threads::notice_forks() {
    static std::once_flag once;
    std::call_once(once, in_process_copy, [] {
        ++detail::fork_count;
        detail::thread_local_state.recent_runtime = 0;
        Thread* thread = current_thread_if_any();
        if (thread == nullptr || thread->runtime.options().owns_process) return;
        thread->abort_request = Abort::shutdown;
        thread->abort_progress.skips_handlers = true;
        thread->limit = Thread::summoned;
    });
}

void Threads::declare_stack(StackBounds stack) {
    detail::Attachments::of_this_thread().declared_stack = stack;
    detail::thread_local_state.recent_runtime = 0;
}

void Threads::remember(Thread& thread) {
    if (!thread.is_host) detail::thread_local_state.own = &thread;
    detail::thread_local_state.recent = &thread;
    detail::thread_local_state.recent_runtime = identity_;
}

void Threads::forget(Thread& thread) {
    if (!thread.is_host) detail::thread_local_state.own = nullptr;
    detail::thread_local_state.recent_runtime = 0;
}

Thread& Threads::attach() {
    if (Thread* own = detail::thread_local_state.own; own != nullptr && &own->runtime == &runtime_) return *own;
    auto& attachments = detail::Attachments::of_this_thread();
    auto found = attachments.by_runtime.find(identity_);
    if (found != attachments.by_runtime.end()) return *found->second.thread;
    attachments.forget_dead_runtimes();
    Thread& thread = add_thread(true);
    attachments.by_runtime[identity_] = {anchor_, &thread};
    return thread;
}

/// Starts the class library once. Returns false only if this thread is itself in the middle of starting it.
bool Threads::start_library(Thread& thread) {
    if (library_started_.load(std::memory_order_acquire) || !thread.is_host) return true;
    std::unique_lock lock(mutex_);
    if (library_starter_ == &thread) return false;
    while (library_starter_ != nullptr) state_changed_.wait(thread, lock);
    if (library_started_) return true;
    library_starter_ = &thread;
    auto finish = [&](bool started) {
        lock.lock();
        library_starter_ = nullptr;
        library_started_ = started;
        state_changed_.notify_all();
    };
    lock.unlock();
    try {
        runtime_.library().start(thread);
    } catch (...) {
        finish(false);
        throw;
    }
    finish(true);
    return true;
}

void Entered::enter_slowly(Runtime& runtime) {
    Threads& threads = runtime.threads();
    Thread& thread = threads.attach();
    auto here = reinterpret_cast<uintptr_t>(__builtin_dwarf_cfa());
    if (thread.stopped_stack.load(std::memory_order_relaxed) == Thread::outside) {
        StackBounds stack = detail::Attachments::of_this_thread().stack_around(here);
        if (stack.low != thread.stack.low || stack.high != thread.stack.high) set_stack(thread, stack);
    } else if (!thread.stack.contains(here)) {
        fail("cannot call into a runtime from one stack while this thread has a call in progress on another");
    }
    enter(thread);
    try {
        if (threads.start_library(thread)) threads.remember(thread);
    } catch (const PendingException&) {
        Object* exception = take_pending(thread);
        std::string reason = exception != nullptr ? exception_text(thread, exception) : "it was cut short";
        leave();
        fail("cannot start the class library: {}", reason);
    } catch (...) {
        leave();
        throw;
    }
}

void Entered::answer_summons() {
    bool new_call = thread_->is_host && outer_stack_ == Thread::outside;
    if (new_call) forget_abort(*thread_);  // it was meant for an earlier call
    inherits_abort_ = thread_->abort_progress.noticed;
    safepoint(*thread_);
    if (CallTimer* timer = thread_->runtime.call_timer(); timer != nullptr && new_call) timer->wake();
}

/// A host function may handle a stack overflow in a nested call, and carry on. Any other abort unwinds all the way.
void Entered::tidy_after_abort() {
    if (!inherits_abort_) forget_overflow(*thread_);
    if (outer_stack_ != Thread::outside) return;
    thread_->runtime.monitors().release_all(*thread_);
    thread_->aborted = false;
    forget_abort(*thread_);
}

}  // namespace kiln::vm
