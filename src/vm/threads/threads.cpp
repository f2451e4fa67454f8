#include "vm/threads/threads.hpp"

#include <algorithm>
#include <utility>

#include "vm/calls/native.hpp"
#include "vm/console.hpp"
#include "vm/stopping/aborts.hpp"
#include "vm/stopping/call_timer.hpp"
#include "vm/stopping/ending.hpp"
#include "vm/threads/monitors.hpp"

namespace kiln::vm {
namespace {

constexpr size_t default_stack_size = size_t{16} << 20;

/// A program that picks a stack size has CoreCLR's frames in mind. Interpreted ones are larger, and kiln keeps a
/// reserve.
size_t stack_size_for(size_t requested) { return requested == 0 ? default_stack_size : requested * 2 + (512 << 10); }

/// Asking takes memory. Without any, half of the stack is safe to use, whatever the system keeps at its top.
uintptr_t lowest_stack_address(uintptr_t top, size_t size) try {
    return current_stack_bounds().low;
} catch (const std::exception&) {
    return top - size / 2;
}

/// How long `shut_down` waits for threads that stay in native code.
constexpr uint64_t native_code_patience = 1000 * nanoseconds_per_millisecond;

/// And for the framework to close its native libraries' handles, which takes milliseconds on an idle machine.
constexpr uint64_t release_patience = 10 * native_code_patience;

/// Destruction cannot throw, so the host's `error_output` is the one place to say so.
void report_cut_cleanup(Runtime& runtime) noexcept try {
    runtime.part<Console>().write_error("kiln: the script's clean-up was cut short when its runtime was destroyed\n");
} catch (...) {
}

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
      monitors_(std::make_unique<Monitors>()),
      ending_(std::make_unique<Ending>(runtime)) {
    notice_forks();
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
    launch->thread.belongs_to_framework = start.belongs_to_framework;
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
    // The frames above this one have no references.
    const auto top = reinterpret_cast<uintptr_t>(__builtin_dwarf_cfa());
    set_stack(thread, {lowest_stack_address(top, stack_size_for(launch->start.stack_size)), top});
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
    threads.announce_change();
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
    forget_abort(thread);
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

void Threads::abort_host_calls(Abort reason, const Thread* spared) {
    std::lock_guard lock(mutex_);
    for (auto& thread : threads_) {
        if (thread->is_host && thread.get() != spared && thread->stopped_stack != Thread::outside)
            request_abort(*thread, reason);
    }
}

void Threads::abort_own_threads(Abort reason) {
    std::lock_guard lock(mutex_);
    for (auto& thread : threads_) {
        if (!thread->is_host && !thread->is_service_) request_abort(*thread, reason);
    }
}

bool Threads::all_have_unwound() {
    std::lock_guard lock(mutex_);
    return std::none_of(threads_.begin(), threads_.end(), [](auto& thread) {
        const bool is_concerned = thread->is_host ? thread->stopped_stack != Thread::outside : !thread->is_service_;
        return is_concerned && is_ending(thread->abort_request.load());
    });
}

bool Threads::any_is_cleaning_up() {
    std::lock_guard lock(mutex_);
    return std::any_of(threads_.begin(), threads_.end(), [](auto& thread) { return thread->is_cleaning_up.load(); });
}

bool Threads::wait_until(const std::function<bool()>& condition, Deadline deadline) {
    for (uint32_t arrivals = arrivals_.load(); !condition(); arrivals = arrivals_.load()) {
        if (monotonic_now() >= deadline) return false;
        wait_on_word(arrivals_, arrivals, std::min(deadline, deadline_after(1)));
    }
    return true;
}

void Threads::announce_change() {
    arrivals_.fetch_add(1);
    wake_word(arrivals_);
}

void Threads::set_call_timeout(uint64_t nanoseconds) { call_timer_ = std::make_unique<CallTimer>(*this, nanoseconds); }

bool Threads::is_calling_thread_inside() {
    return current_thread_if_any() != nullptr && &current_thread().runtime == &runtime_;
}

bool Threads::shut_down() {
    if (is_inherited()) return false;
    {
        std::lock_guard lock(anchor_->mutex);
        anchor_->threads = nullptr;
    }
    if (call_timer_ != nullptr) call_timer_->stop();
    if (shutting_down_) return end_all();
    try {
        if (!runtime_.options().owns_process && !is_calling_thread_inside()) ending_->close();
    } catch (const std::bad_alloc&) {
        ending_->note_cut();
    }
    const bool has_ended = end_all() && (!release_handles() || end_all());
    if ((ending_->was_cut() || !has_ended) && !runtime_.options().owns_process) report_cut_cleanup(runtime_);
    if (!has_ended) return false;
    last_finished_.join();
    threads_.clear();
    return true;
}

/// On a thread of its own, since the caller's stack may be small or a fiber's. Should the framework have been damaged,
/// this may hang or fail, which costs only the handles. Returns whether there was such a thread.
bool Threads::release_handles() try {
    if (!runtime_.library().holds_handles(runtime_)) return false;
    auto body = [](Thread& thread, void*) { thread.runtime.library().release_all_handles(thread); };
    if (launch({.body = body}, true) == nullptr) return false;
    const auto has_finished = [&] {
        std::lock_guard lock(mutex_);
        return own_thread_count_ == 0;
    };
    wait_until(has_finished,
               std::max(monotonic_now(), ending_->deadline()) + (damaged() ? native_code_patience : release_patience));
    return true;
} catch (const std::bad_alloc&) {
    return false;
}

/// Managed code always comes to an end, however busy the machine, so only time in native code counts, and only once the
/// time for clean-up is over.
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
                if (stopped_stack == 0 || (thread->is_cleaning_up && monotonic_now() < ending_->deadline()))
                    last_progress = monotonic_now();
            }
            if (!anyone_inside) return true;
        }
        if (wait_on_word(arrivals_, arrivals, deadline_after(1))) last_progress = monotonic_now();
    }
    return false;
}

}  // namespace kiln::vm
