#include "vm/threads.hpp"

#include <algorithm>
#include <utility>

#include "vm/aborts.hpp"
#include "vm/call_timer.hpp"
#include "vm/monitors.hpp"
#include "vm/native.hpp"

namespace kiln::vm {
namespace {

constexpr size_t default_stack_size = size_t{16} << 20;

/// A program that picks a stack size has CoreCLR's frames in mind. Interpreted ones are larger, and kiln keeps a
/// reserve.
size_t stack_size_for(size_t requested) { return requested == 0 ? default_stack_size : requested * 2 + (512 << 10); }

/// How long `shut_down` waits for threads that stay in native code.
constexpr uint64_t native_code_patience = 1000 * nanoseconds_per_millisecond;

/// And for the framework to close its native libraries' handles, which takes milliseconds on an idle machine.
constexpr uint64_t release_patience = 10 * native_code_patience;

uint64_t next_identity() {
    static std::atomic<uint64_t> last{0};
    return ++last;
}

}  // namespace

struct Threads::Launch {
    Threads& threads;
    Thread& thread;
    ThreadStart start;
    OsThread os_thread;
};

Threads::Threads(Runtime& runtime)
    : runtime_(runtime),
      identity_(next_identity()),
      anchor_(std::make_shared<Anchor>()),
      monitors_(std::make_unique<Monitors>()) {
    anchor_->threads = this;
    prepare_fence_all_threads();
}

Threads::~Threads() = default;

Thread& Threads::add_thread(bool is_host, bool is_last) {
    auto thread = std::make_unique<Thread>(runtime_, last_serial_.fetch_add(1) % INT32_MAX + 1, is_host);
    std::lock_guard lock(mutex_);
    if (shutting_down_ && !is_last) thread->abort_request = Abort::shutdown;
    return *threads_.emplace_back(std::move(thread));
}

/// The last thread is the one that runs after the runtime has been told to end.
Thread* Threads::launch(const ThreadStart& start, bool is_last) {
    // Destroying a thread takes the heap's lock, which a collection holds while it takes ours.
    std::unique_ptr<Thread> failed;
    auto launch = std::make_unique<Launch>(Launch{*this, add_thread(false, is_last), start});
    std::lock_guard lock(mutex_);
    launch->thread.managed_thread = start.managed_thread;
    launch->thread.background_ = start.background;
    launch->thread.alerted = start.alerted;
    launch->thread.is_service_ = start.is_service;
    bool is_allowed = !shutting_down_ || is_last;
    if (is_allowed && launch->os_thread.start(run_thread, launch.get(), stack_size_for(start.stack_size))) {
        ++own_thread_count_;
        return &launch.release()->thread;
    }
    failed = remove_thread(launch->thread);
    return nullptr;
}

void* Threads::run_thread(void* argument) {
    std::unique_ptr<Launch> launch(static_cast<Launch*>(argument));
    Threads& threads = launch->threads;
    Thread& thread = launch->thread;
    // The system keeps its own data at the top of the stack, and the frames above this one have no references.
    StackBounds stack{current_stack_bounds().low, reinterpret_cast<uintptr_t>(__builtin_dwarf_cfa())};
    set_stack(thread, stack);
    threads.remember(thread);
    clear_unused_stack();  // it may have been an earlier thread's
    {
        Entered entered(thread);
        try {
            launch->start.body(thread, launch->start.argument);
        } catch (...) {
            take_pending(thread);
        }
    }
    threads.end_thread(thread);

    std::unique_lock lock(threads.mutex_);
    OsThread previous = std::exchange(threads.last_finished_, launch->os_thread);
    --threads.own_thread_count_;
    threads.arrivals_.fetch_add(1);
    wake_word(threads.arrivals_);
    lock.unlock();
    previous.join();
    return nullptr;
}

/// Must be called on the thread itself, outside the runtime. It leaves the list while running, so that no collection
/// is using its roots.
void Threads::end_thread(Thread& thread) {
    std::unique_ptr<Thread> removed;
    Entered entered(thread);
    monitors_->release_all(thread);
    runtime_.library().thread_ended(thread);
    std::lock_guard lock(mutex_);
    removed = remove_thread(thread);
    forget(thread);
}

std::unique_ptr<Thread> Threads::remove_thread(Thread& thread) {
    auto found = std::find_if(threads_.begin(), threads_.end(), [&](auto& other) { return other.get() == &thread; });
    std::unique_ptr<Thread> removed = std::exchange(*found, std::move(threads_.back()));
    threads_.pop_back();
    state_changed_.notify_all();
    return removed;
}

void Threads::set_background(Thread& thread, bool background) {
    std::lock_guard lock(mutex_);
    thread.background_ = background;
    state_changed_.notify_all();
}

void Threads::wait_for_foreground(Thread& thread) {
    std::unique_lock lock(mutex_);
    auto holds_up = [&](auto& other) { return other.get() != &thread && !other->background_; };
    while (std::any_of(threads_.begin(), threads_.end(), holds_up)) state_changed_.wait(thread, lock);
}

void Threads::interrupt() {
    std::lock_guard lock(mutex_);
    for (auto& thread : threads_) {
        if (thread->is_host && thread->stopped_stack != Thread::outside) request_abort(*thread, Abort::interrupted);
    }
}

void Threads::abort_all(Abort reason) {
    std::lock_guard lock(mutex_);
    for (auto& thread : threads_) {
        bool in_call = thread->is_host && thread->stopped_stack != Thread::outside;
        bool of_program = !thread->is_host && !thread->is_service_;
        if (in_call || of_program) request_abort(*thread, reason);
    }
}

void Threads::set_call_timeout(uint64_t nanoseconds) { call_timer_ = std::make_unique<CallTimer>(*this, nanoseconds); }

bool Threads::shut_down() {
    {
        std::lock_guard lock(anchor_->mutex);
        anchor_->threads = nullptr;
    }
    if (call_timer_ != nullptr) call_timer_->stop();
    const bool is_first_time = !shutting_down_;
    if (!end_all()) return false;
    if (is_first_time && release_native_state() && !end_all()) return false;
    last_finished_.join();
    threads_.clear();
    return true;
}

/// On a thread of its own, since the caller's stack may be small or a fiber's. Should the framework have been damaged,
/// this may hang or fail, which costs only the state. Returns whether there was such a thread.
bool Threads::release_native_state() try {
    if (!runtime_.library().holds_native_state(runtime_)) return false;
    auto body = [](Thread& thread, void*) { thread.runtime.library().release_native_state(thread); };
    if (launch({.body = body}, true) == nullptr) return false;
    const Deadline deadline = monotonic_now() + (damaged() ? native_code_patience : release_patience);
    for (uint32_t arrivals = arrivals_.load();; arrivals = arrivals_.load()) {
        if (std::lock_guard lock(mutex_); own_thread_count_ == 0) return true;
        if (!wait_on_word(arrivals_, arrivals, deadline)) return true;
    }
} catch (const std::bad_alloc&) {
    return false;
}

/// Managed code always comes to an end, however busy the machine, so only time in native code counts.
bool Threads::end_all() {
    {
        std::lock_guard lock(mutex_);
        shutting_down_ = true;
        for (auto& thread : threads_) request_abort(*thread, Abort::shutdown);
    }
    for (Deadline last_progress = monotonic_now(); monotonic_now() - last_progress < native_code_patience;) {
        uint32_t arrivals = arrivals_.load();
        {
            std::lock_guard lock(mutex_);
            bool anyone_inside = own_thread_count_ != 0;
            for (auto& thread : threads_) {
                uintptr_t stopped_stack = thread->stopped_stack.load();
                if (stopped_stack == Thread::outside) continue;
                if (thread.get() == current_thread_if_any()) return false;
                anyone_inside = true;
                if (stopped_stack == 0) last_progress = monotonic_now();
            }
            if (!anyone_inside) return true;
        }
        if (wait_on_word(arrivals_, arrivals, deadline_after(1))) last_progress = monotonic_now();
    }
    return false;
}

}  // namespace kiln::vm
