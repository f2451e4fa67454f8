#include "vm/threads/threads.hpp"

#include <algorithm>
#include <utility>

#include "vm/calls/native.hpp"
#include "vm/memory_limit.hpp"
#include "vm/stopping/aborts.hpp"
#include "vm/threads/monitors.hpp"

namespace kiln::vm {
namespace {

constexpr size_t default_stack_size = size_t{16} << 20;

/// Programs size their stacks for CoreCLR's frames. Interpreted frames are larger, and kiln keeps a reserve.
size_t stack_size_for(size_t requested) { return requested == 0 ? default_stack_size : requested * 2 + (512 << 10); }

/// Querying the stack's bounds allocates. If that fails, use half of the stack, which is safe whatever the system keeps
/// at its top.
uintptr_t lowest_stack_address(uintptr_t top, size_t size) try {
    return current_stack_bounds().low;
} catch (const std::exception&) {
    return top - size / 2;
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
    std::optional<StackCharge> stack_charge;
};

Threads::Threads(Runtime& runtime)
    : runtime_(runtime), identity_(next_identity()), anchor_(std::make_shared<Anchor>()) {
    notice_forks();
    anchor_->threads = this;
}

Threads::~Threads() = default;

Thread& Threads::add_thread(bool is_host, bool is_last) {
    auto thread = std::make_unique<Thread>(runtime_, last_serial_.fetch_add(1) % INT32_MAX + 1, is_host);
    std::lock_guard lock(mutex_);
    if (is_closed_ && !is_last) thread->abort_request = Abort::shutdown;
    return *threads_.emplace_back(std::move(thread));
}

/// `is_last` marks the one thread that may start after shutdown has begun.
Thread* Threads::launch(const ThreadStart& start, bool is_last) {
    // Destroying a thread takes the heap's lock, which a collection holds while it takes ours.
    std::unique_ptr<Thread> failed;
    auto launch = std::unique_ptr<Launch>(new Launch{*this, add_thread(false, is_last), start});
    launch->stack_charge.emplace(runtime_);
    std::lock_guard lock(mutex_);
    launch->thread.managed_thread = start.managed_thread;
    launch->thread.background_ = start.background;
    launch->thread.alerted = start.alerted;
    launch->thread.is_service = start.is_service;
    launch->thread.belongs_to_framework = start.belongs_to_framework;
    bool is_allowed = !is_closed_ || is_last;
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
    thread.current_slot = &detail::thread_local_state().current_on_system_stack;
    launch->stack_charge->begin(thread);
    threads.remember(thread);
    clear_unused_stack();  // the stack may hold an earlier thread's references
    {
        Entered entered(thread);
        try {
            launch->start.body(thread, launch->start.argument);
        } catch (...) {
            take_pending(thread);
        }
    }
    launch->stack_charge.reset();
    threads.end_thread(thread);

    std::unique_lock lock(threads.mutex_);
    OsThread previous = std::exchange(threads.last_finished_, launch->os_thread);
    --threads.own_thread_count_;
    threads.announce_change();
    lock.unlock();
    previous.join();
    return nullptr;
}

/// Must be called on the thread itself, outside the runtime. The thread is unlisted while it is marked running, so no
/// collection can be scanning its roots.
void Threads::end_thread(Thread& thread) {
    std::unique_ptr<Thread> removed;
    Entered entered(thread);
    runtime_.monitors().release_all(thread);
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

bool Threads::wait_until(const std::function<bool()>& condition, Deadline deadline) {
    for (uint32_t changes = changes_.load(); !condition(); changes = changes_.load()) {
        if (monotonic_now() >= deadline) return false;
        wait_on_word(changes_, changes, std::min(deadline, deadline_after(1)));
    }
    return true;
}

void Threads::announce_change() {
    changes_.fetch_add(1);
    wake_word(changes_);
}

void Threads::release_host_threads() {
    std::lock_guard lock(anchor_->mutex);
    anchor_->threads = nullptr;
}

void Threads::close() {
    std::lock_guard lock(mutex_);
    is_closed_ = true;
    for (auto& thread : threads_) request_abort(*thread, Abort::shutdown);
}

void Threads::join_and_clear() {
    last_finished_.join();
    threads_.clear();
}

}  // namespace kiln::vm
