// Attaches host threads to a runtime and detaches them, and finds the calling thread's `Thread`.

#include <bit>
#include <optional>
#include <unordered_map>
#include <utility>

#include "os/process_copy.hpp"
#include "os/whole_process.hpp"
#include "support/error.hpp"
#include "vm/calls/native.hpp"
#include "vm/stopping/aborts.hpp"
#include "vm/stopping/call_limits.hpp"
#include "vm/stopping/call_timer.hpp"
#include "vm/threads/fibers.hpp"
#include "vm/threads/monitors.hpp"
#include "vm/threads/threads.hpp"

namespace kiln::vm {

namespace {

/// Whether the thread is tied to its stack, by a call in progress or by a limit on the calls that are to come.
bool is_busy(const Thread& thread) {
    return thread.stopped_stack.load(std::memory_order_relaxed) != Thread::outside || thread.call_limit != nullptr;
}

/// The `Thread`s of one OS thread in one runtime. It uses the first, unless that is busy on another fiber.
class FiberThreads {
public:
    /// The one that is busy on this stack, else an idle one, else null.
    Thread* find(StackBounds stack) {
        if (all_.size() <= 1) return all_.empty() || is_taken(*all_[0], stack) ? nullptr : all_[0];
        const auto latest = by_stack_.find(stack.high);
        const bool has_latest = latest != by_stack_.end();
        if (has_latest && is_busy(*latest->second)) return latest->second;
        if (!is_taken(*all_[0], stack)) return all_[0];
        if (has_latest) return latest->second;
        // A full search would make parking many fibers take quadratic time.
        for (unsigned tries = 0; tries < most_tries; ++tries) {
            if (Thread* thread = all_[++cursor_ % all_.size()]; !is_busy(*thread)) return thread;
        }
        return nullptr;
    }

    void add(auto make) {
        all_.reserve(std::bit_ceil(all_.size() + 1));
        all_.push_back(&make());
    }

    /// `thread` is outside the runtime.
    void move(Thread& thread, StackBounds stack) {
        if (&thread != all_[0]) {
            by_stack_[stack.high] = &thread;
            const auto old = by_stack_.find(thread.stack.high);
            if (old != by_stack_.end() && old->second == &thread && old->first != stack.high) by_stack_.erase(old);
        }
        if (stack.low != thread.stack.low || stack.high != thread.stack.high) set_stack(thread, stack);
    }

    const std::vector<Thread*>& all() const { return all_; }

private:
    static constexpr unsigned most_tries = 8;

    static bool is_taken(const Thread& thread, StackBounds stack) {
        return is_busy(thread) && thread.stack.high != stack.high;
    }

    std::vector<Thread*> all_;
    std::unordered_map<uintptr_t, Thread*> by_stack_;  ///< All but the first, by the top of the stack they used last.
    size_t cursor_ = 0;
};

}  // namespace

/// One OS thread's `Thread` objects, by runtime.
struct detail::Attachments {
    struct Attachment {
        std::weak_ptr<Threads::Anchor> anchor;
        FiberThreads threads;
    };

    /// A static destructor may use a runtime after the main thread's attachments are destroyed; it then gets new ones.
    static Attachments& of_this_thread() {
        Attachments*& attachments = thread_local_state().attachments;
        if (attachments == nullptr) {
            at_thread_exit(end_this_thread);
            attachments = new Attachments;
        }
        return *attachments;
    }

    static void end_this_thread() {
        if (current_thread_if_any() != nullptr) return;  // `exit` was called from inside a runtime
        if (is_process_exiting()) return;                // background threads must not see the main one end
        delete thread_local_state().attachments;
        thread_local_state() = {};
    }

    ~Attachments() {
        thread_local_state().fibers = nullptr;
        for (auto& [identity, attachment] : by_runtime) {
            std::shared_ptr<Threads::Anchor> anchor = attachment.anchor.lock();
            if (anchor == nullptr || anchor->forks != fork_count) continue;
            std::lock_guard lock(anchor->mutex);
            if (anchor->threads == nullptr) continue;
            for (Thread* thread : attachment.threads.all()) {
                if (is_busy(*thread)) continue;  // its fiber was never resumed
                set_stack(*thread, own_stack());
                thread->current_slot = &thread_local_state().current_on_system_stack;
                anchor->threads->end_thread(*thread);
            }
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

    std::unordered_map<uint64_t, Attachment> by_runtime;  ///< As a host thread.
    size_t next_tidy_at = 0;
    StackBounds system_stack;
    std::optional<Fibers> fibers;
};

constinit std::atomic<uint32_t> detail::fork_count{0};

/// Installs the `fork` handler. In the child it disables the fast path into a runtime, and keeps a host function that
/// forked from returning to its script.
void Threads::notice_forks() {
    static std::once_flag once;
    std::call_once(once, in_process_copy, [] {
        ++detail::fork_count;
        detail::thread_local_state().recent_runtime = 0;
        const auto stop = [](Thread* thread) {
            if (thread == nullptr || thread->runtime.options().owns_process) return;
            thread->abort_request = Abort::shutdown;
            thread->abort_progress.skips_handlers = true;
            thread->limit = Thread::summoned;
        };
        stop(detail::thread_local_state().current_on_system_stack);
        if (detail::thread_local_state().fibers == nullptr) return;
        for (const auto& [top, fiber] : *detail::thread_local_state().fibers) stop(fiber.current);
    });
}

void Threads::declare_stack(StackBounds stack) {
    auto& attachments = detail::Attachments::of_this_thread();
    Fibers*& fibers = detail::thread_local_state().fibers;
    if (fibers == nullptr) fibers = &attachments.fibers.emplace(attachments.own_stack());
    detail::thread_local_state().recent_runtime = 0;
    stack.size() != 0 ? fibers->declare(stack) : fibers->forget_idle();
}

void Threads::remember(Thread& thread) {
    detail::ThreadLocal& local = detail::thread_local_state();
    if (!thread.is_host) local.own = &thread;
    // The fast path tells stacks apart by their bounds alone.
    const bool is_ambiguous = local.fibers != nullptr && thread.current_slot == &local.current_on_system_stack &&
                              local.fibers->any_is_in_system_stack();
    local.recent = &thread;
    local.recent_runtime = is_ambiguous ? 0 : identity_;
}

void Threads::forget(Thread& thread) {
    if (!thread.is_host) detail::thread_local_state().own = nullptr;
    detail::thread_local_state().recent_runtime = 0;
}

Thread& Threads::attach(uintptr_t stack_pointer) {
    detail::ThreadLocal& local = detail::thread_local_state();
    Fibers::Fiber* fiber = local.fibers != nullptr ? local.fibers->find(stack_pointer) : nullptr;
    if (Thread* own = local.own; own != nullptr && &own->runtime == &runtime_) {
        if (fiber == nullptr && own->stack.contains(stack_pointer)) return *own;
    }
    auto& attachments = detail::Attachments::of_this_thread();
    const StackBounds stack = fiber != nullptr ? fiber->stack : attachments.own_stack();
    if (!stack.contains(stack_pointer))
        fail("cannot call into a runtime from an unknown stack: a fiber must declare its bounds first");

    auto found = attachments.by_runtime.find(identity_);
    if (found == attachments.by_runtime.end()) {
        attachments.forget_dead_runtimes();
        found = attachments.by_runtime.emplace(identity_, detail::Attachments::Attachment{anchor_}).first;
    }
    FiberThreads& threads = found->second.threads;
    Thread* thread = threads.find(stack);
    if (thread == nullptr) {
        threads.add([&]() -> Thread& { return add_thread(true); });
        thread = threads.all().back();
    }
    if (thread->stopped_stack.load(std::memory_order_relaxed) == Thread::outside) {
        local.recent_runtime = 0;
        threads.move(*thread, stack);
        thread->current_slot = fiber != nullptr ? &fiber->current : &local.current_on_system_stack;
    }
    return *thread;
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
    Thread& thread = threads.attach(reinterpret_cast<uintptr_t>(__builtin_dwarf_cfa()));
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
    if (new_call) {
        forget_abort(*thread_);  // it was meant for an earlier call
        renew_call_limit(*thread_);
    }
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
    renew_call_limit(*thread_);
}

}  // namespace kiln::vm
