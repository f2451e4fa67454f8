#include "vm/stopping/ending.hpp"

#include <algorithm>

#include "vm/calls/native.hpp"
#include "vm/stopping/aborts.hpp"
#include "vm/stopping/async_cleanup.hpp"
#include "vm/threads/monitors.hpp"
#include "vm/threads/threads.hpp"

namespace kiln::vm {
namespace {

/// How long past the deadline a thread may take to abort, unless it is in native code.
constexpr uint64_t cutting_time = 250 * nanoseconds_per_millisecond;

/// Whether every aborted thread has finished unwinding.
bool all_have_unwound(Threads& threads) {
    const Threads::Locked all = threads.locked();
    return std::none_of(all.begin(), all.end(), [](auto& thread) {
        const bool is_concerned = thread->is_host ? thread->stopped_stack != Thread::outside : !thread->is_service;
        return is_concerned && is_ending(thread->abort_request.load());
    });
}

}  // namespace

void Ending::begin(Abort reason, const Thread* caller) {
    deadline_ = monotonic_now() + runtime_.options().cleanup_nanoseconds;
    was_cut_ = program_was_told_ = false;
    abort_host_calls(runtime_, reason, caller);
}

/// Runs `body` on a new thread, because the caller's stack may be small, or a fiber's.
bool Ending::start_worker(void (*body)(Thread&, void*), bool runs_handlers) {
    runs_handlers_ = runs_handlers;
    if (runtime_.threads().start({.body = body, .argument = this}) != nullptr) return true;
    runs_handlers_ = false;
    note_cut();
    return false;
}

void Ending::run_handlers(Thread& thread) {
    if (runs_handlers_) runtime_.library().run_exit_handlers(thread, run_as_cleanup);
    runs_handlers_ = false;
    runtime_.threads().announce_change();
}

void Ending::stop_program(Abort reason) {
    Threads& threads = runtime_.threads();
    threads.wait_until([&] { return !runs_handlers_; }, deadline() - runtime_.options().cleanup_nanoseconds / 5);
    for (auto& thread : threads.locked()) {
        if (!thread->is_host && !thread->is_service) request_abort(*thread, reason);
    }
}

bool Ending::program_has_stopped() {
    return all_have_unwound(runtime_.threads()) && !runtime_.stand_ins().any_unfinished();
}

void Ending::finish_exit(Thread& thread) {
    struct Finish {
        Ending& ending;
        ~Finish() {
            ending.runs_handlers_ = ending.is_exiting_ = ending.is_ending_ = false;
            ending.runtime_.threads().announce_change();
        }
    } finish{*this};
    run_handlers(thread);
    {
        const Blocking blocking(thread);
        runtime_.threads().wait_until([&] { return program_was_told_.load(); }, no_deadline);
        runtime_.threads().wait_until([&] { return program_has_stopped(); }, deadline() + cutting_time);
    }
    if (is_orderly_) runtime_.library().release_script_handles(thread);
}

void Ending::exit(Thread& thread, bool is_orderly) {
    if (is_ending_.exchange(true)) return abort_now(thread, Abort::exit);
    is_exiting_ = true;
    begin(Abort::exit, &thread);
    is_orderly_ = is_orderly;
    const auto body = [](Thread& worker, void* self) { static_cast<Ending*>(self)->finish_exit(worker); };
    const bool has_worker = start_worker(body, is_orderly && runtime_.library().may_have_exit_handlers(runtime_));
    {
        const Blocking blocking(thread);
        stop_program(Abort::exit);
    }
    request_abort(thread, Abort::exit);
    program_was_told_ = true;
    if (!has_worker) is_exiting_ = is_ending_ = false;
    runtime_.threads().announce_change();
    abort_now(thread, Abort::exit);
}

bool Ending::wait_for_exit(Thread& thread) {
    Threads& threads = runtime_.threads();
    runtime_.monitors().release_all(thread);
    forget_abort(thread);
    const Blocking blocking(thread);
    return threads.wait_until([&] { return !is_exiting_; }, deadline() + 2 * cutting_time) && !was_cut_;
}

void Ending::close() {
    Threads& threads = runtime_.threads();
    threads.wait_until([&] { return !is_ending_.exchange(true); }, deadline() + 2 * cutting_time);
    begin(Abort::closing, nullptr);
    if (runtime_.library().may_have_exit_handlers(runtime_)) {
        start_worker([](Thread& worker, void* self) { static_cast<Ending*>(self)->run_handlers(worker); }, true);
    }
    stop_program(Abort::closing);
    if (threads.wait_until([&] { return !runs_handlers_ && program_has_stopped(); }, deadline())) return;
    if (runs_handlers_ || runtime_.stand_ins().any_held()) note_cut();  // a thread notes its own cut
}

}  // namespace kiln::vm
