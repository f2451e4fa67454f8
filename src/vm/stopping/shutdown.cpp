#include "vm/stopping/shutdown.hpp"

#include <algorithm>

#include "os/process_end.hpp"
#include "vm/calls/native.hpp"
#include "vm/console.hpp"
#include "vm/debugging/debugger.hpp"
#include "vm/stopping/call_limits.hpp"
#include "vm/stopping/call_timer.hpp"
#include "vm/stopping/ending.hpp"
#include "vm/threads/threads.hpp"

namespace kiln::vm {
namespace {

/// How long to wait for threads that stay in native code.
constexpr uint64_t native_code_patience = 1000 * nanoseconds_per_millisecond;

/// How long it waits for the framework to close its native libraries' handles, which takes milliseconds on an idle
/// machine.
constexpr uint64_t release_patience = 10 * native_code_patience;

bool is_calling_thread_inside(const Runtime& runtime) {
    return current_thread_if_any() != nullptr && &current_thread().runtime == &runtime;
}

/// Ends all threads. Managed code always stops eventually, however busy the machine, so the timeout counts only time in
/// native code, and only after the clean-up time is over.
bool end_all_threads(Runtime& runtime) {
    Threads& threads = runtime.threads();
    threads.close();
    if (is_calling_thread_inside(runtime)) return false;
    Deadline last_progress = monotonic_now();
    size_t last_count = 0;
    bool anyone_inside = true;
    const auto is_decided = [&] {
        const Threads::Locked all = threads.locked();
        const Deadline now = monotonic_now();
        if (std::exchange(last_count, all.size()) != all.size()) last_progress = now;
        anyone_inside = all.has_own_threads();
        for (auto& thread : all) {
            const uintptr_t stopped_stack = thread->stopped_stack.load();
            if (stopped_stack == Thread::outside) continue;
            anyone_inside = true;
            if (stopped_stack == 0 || (thread->is_cleaning_up && now < runtime.ending().deadline()))
                last_progress = now;
        }
        return !anyone_inside || now - last_progress >= native_code_patience;
    };
    threads.wait_until(std::ref(is_decided), no_deadline);
    return !anyone_inside;
}

/// Releases the remaining handles on a new thread, since the caller's stack may be small or a fiber's. If the framework
/// is damaged this may hang or fail, which only leaks the handles. Returns whether a thread was started.
bool release_handles(Runtime& runtime) try {
    Threads& threads = runtime.threads();
    if (!runtime.library().holds_handles(runtime)) return false;
    auto body = [](Thread& thread, void*) { thread.runtime.library().release_all_handles(thread); };
    if (threads.start_last({.body = body}) == nullptr) return false;
    const uint64_t patience = runtime.damaged() ? native_code_patience : release_patience;
    threads.wait_until([&] { return !threads.locked().has_own_threads(); },
                       std::max(monotonic_now(), runtime.ending().deadline()) + patience);
    return true;
} catch (const std::bad_alloc&) {
    return false;
}

/// A destructor cannot throw, so this is reported through the host's `error_output`.
void report_cut_cleanup(Runtime& runtime) noexcept try {
    runtime.console().write_error("kiln: the script's clean-up was cut short when its runtime was destroyed\n");
} catch (...) {
}

}  // namespace

bool shut_down(Runtime& runtime) {
    Threads& threads = runtime.threads();
    if (threads.is_inherited() || were_other_threads_killed()) return false;
    if (threads.is_closed()) return end_all_threads(runtime);
    if (Debugger* debugger = runtime.debugger()) debugger->close();
    threads.release_host_threads();
    close_call_limits(runtime);
    if (CallTimer* timer = runtime.call_timer()) timer->stop();
    const bool is_embedded = !runtime.options().owns_process;
    try {
        if (is_embedded && !is_calling_thread_inside(runtime)) runtime.ending().close();
    } catch (const std::bad_alloc&) {
        runtime.ending().note_cut();
    }
    const bool has_ended = end_all_threads(runtime) && (!release_handles(runtime) || end_all_threads(runtime));
    if (is_embedded && (runtime.ending().was_cut() || !has_ended)) report_cut_cleanup(runtime);
    if (has_ended) threads.join_and_clear();
    return has_ended;
}

}  // namespace kiln::vm
