#include "debugger/control/controller.hpp"

#include <algorithm>
#include <utility>

#include "debugger/expressions/evaluator.hpp"
#include "debugger/expressions/operators.hpp"
#include "debugger/views/display.hpp"
#include "support/error.hpp"
#include "types/source_names.hpp"
#include "vm/exceptions/stack_walk.hpp"
#include "vm/objects/objects.hpp"
#include "vm/stopping/aborts.hpp"
#include "vm/threads/safepoints.hpp"
#include "vm/threads/threads.hpp"
#include "vm/tiering/engine.hpp"
#include "vm/tiering/marked_code.hpp"

namespace kiln::debugger {
namespace {

/// How long a pause waits for some thread to reach a statement, where all its variables can be seen.
constexpr int64_t pause_patience_milliseconds = 200;

bool has_user_code(Thread& thread) {
    return std::ranges::any_of(vm::current_trace(thread),
                               [&](const vm::TraceEntry& entry) { return is_user_code(thread.runtime, entry.method); });
}

bool admits(const ExceptionFilter& filter, Type* type) {
    for (; filter.is_on && type != nullptr; type = type->parent()) {
        const auto is_named = [&](const std::string& name) {
            return name == type->name() || name == types::source_name(type);
        };
        if (filter.types.empty() || std::ranges::any_of(filter.types, is_named)) return true;
    }
    return false;
}

}  // namespace

void Controller::attach(Thread& thread, std::shared_ptr<Client> client, uint64_t timeout_nanoseconds) {
    timeout_ = timeout_nanoseconds;
    own_thread_ = thread.serial;
    {
        const std::lock_guard lock(mutex_);
        client_ = std::move(client);
        is_attached_ = has_been_attached_ = true;
        runtime_.engine().reports_marks = true;
    }
    retire_program();
}

void Controller::retire_program() {
    vm::retire_bodies(runtime_, [&](Method* method) { return vm::is_debugged(runtime_, method); });
}

void Controller::detach() noexcept {
    breakpoints_.clear();
    const std::lock_guard lock(mutex_);
    is_attached_ = false;
    runtime_.engine().reports_marks = false;
    client_.reset();
    thrown_filter_ = unhandled_filter_ = {};
    next_stop_reason_.clear();
    step_.reset();
    followed_.clear();
    ++epoch_;
    // The stopped thread may be stuck in an evaluation, so the others do not wait for it.
    stop_ = nullptr;
    jobs_.clear();
    if (std::exchange(holder_, nullptr) != nullptr) runtime_.safepoints().release();
    changed_.notify_all();
}

std::shared_ptr<Client> Controller::client() {
    const std::lock_guard lock(mutex_);
    return client_;
}

std::vector<BreakpointState> Controller::set_breakpoints(const std::string& path,
                                                         const std::vector<BreakpointRequest>& requests) {
    std::vector<BreakpointState> states = breakpoints_.set(path, requests);
    retire_watched();
    return states;
}

void Controller::set_exception_filters(ExceptionFilter thrown, ExceptionFilter unhandled) {
    const std::lock_guard lock(mutex_);
    thrown_filter_ = std::move(thrown);
    unhandled_filter_ = std::move(unhandled);
}

bool Controller::follows(Method* method) {
    const std::lock_guard lock(mutex_);
    return followed_.contains(method);
}

/// A program that has stopped under these methods is likely to stop there again, and they then show all they have.
void Controller::follow_frames(Thread& thread) {
    std::set<const Method*> added;
    bool is_caller = false;
    for (const Frame& frame : stack_of(thread)) {
        if (frame.method == nullptr || (!std::exchange(is_caller, true) && frame.interpreted != nullptr)) continue;
        const std::lock_guard lock(mutex_);
        if (followed_.insert(frame.method).second) added.insert(frame.method);
    }
    if (!added.empty())
        vm::retire_bodies(runtime_, [&](Method* method) { return added.contains(vm::source_method(method)); });
}

bool Controller::watches(Method* method) {
    if (breakpoints_.has_any_in(method)) return true;
    const std::lock_guard lock(mutex_);
    return !next_stop_reason_.empty() || (step_ != nullptr && step_->watches(method));
}

/// Takes out of use all machine code that is made from a watched method.
void Controller::retire_watched() {
    ++epoch_;
    vm::retire_bodies(runtime_, [&](Method* method) { return vm::must_interpret(runtime_, method); });
}

void Controller::prepare(Thread& thread, Method* method) {
    if (!breakpoints_.knows(method->assembly())) code_changed(thread);
}

void Controller::code_changed(Thread& /*thread*/) {
    const std::vector<BreakpointState> moved = breakpoints_.rebind();
    retire_watched();
    const std::shared_ptr<Client> receiver = client();
    for (const BreakpointState& state : moved) {
        if (receiver != nullptr) receiver->breakpoint_changed(state);
    }
}

void Controller::log(Thread& /*thread*/, std::string_view text) {
    if (const std::shared_ptr<Client> receiver = client()) receiver->output(text);
}

bool Controller::is_watched(const interp::Frame& frame) {
    std::atomic<uint32_t>& note = vm::marks_of(*frame.code)->debugger_note;
    const uint32_t epoch = epoch_ << 1;
    uint32_t known = note.load(std::memory_order_relaxed);
    if ((known & ~1U) != epoch) {
        known =
            epoch | (watches(vm::source_method(static_cast<Method*>(interp::inlinees(*frame.code)[0].method))) ? 1 : 0);
        note.store(known, std::memory_order_relaxed);
    }
    return (known & 1) != 0;
}

/// A condition that fails counts as true, so that the user sees why.
bool Controller::is_hit(Thread& thread, const Frame& frame, Breakpoint& breakpoint) {
    const BreakpointRequest& request = breakpoint.request;
    if (!breakpoint.condition && request.log_message.empty()) return breakpoint.count_hit();
    Workspace workspace(thread, timeout_);
    bool stops = true;
    const std::string failure = failure_of(thread, [&] {
        const Scope scope = scope_of(workspace, frame);
        stops = (!breakpoint.condition || truth_of(workspace, evaluate(workspace, scope, *breakpoint.condition))) &&
                breakpoint.count_hit();
        if (!stops || request.log_message.empty()) return;
        log(thread, interpolate(workspace, scope, request.log_message, false) + '\n');
        stops = false;
    });
    if (!failure.empty()) log(thread, fmt::format("The condition `{}` failed: {}\n", request.condition, failure));
    return stops;
}

void Controller::reach(Thread& thread, interp::Frame& interpreted, ir::Mark mark) {
    if (!is_watched(interpreted) || Workspace::is_in_use()) return;
    const Frame frame = frame_at_mark(runtime_, interpreted);
    if (const std::optional<uint32_t> offset = latest_offset(runtime_, frame); offset && mark != ir::Mark::after_call) {
        StopCause cause{"breakpoint"};
        for (const std::shared_ptr<Breakpoint>& breakpoint : breakpoints_.at(frame.method, *offset)) {
            if (is_hit(thread, frame, *breakpoint)) cause.breakpoints.push_back(breakpoint->id);
        }
        if (!cause.breakpoints.empty())
            return stop(thread, std::move(cause), [&] { return !breakpoints_.at(frame.method, *offset).empty(); });
    }
    std::unique_lock lock(mutex_);
    const std::shared_ptr<Step> step = step_;
    const std::string reason = next_stop_reason_;
    lock.unlock();
    if (!reason.empty() && mark != ir::Mark::after_call && can_stop_at(frame))
        return stop(thread, {reason}, [&] { return !next_stop_reason_.empty(); });
    const Step::Verdict verdict = step != nullptr ? step->judge(thread, frame, mark) : Step::Verdict::go_on;
    if (verdict == Step::Verdict::watches_more) retire_watched();
    if (verdict == Step::Verdict::stop) stop(thread, {"step"}, [&] { return step_ == step; });
}

void Controller::exception_thrown(Thread& thread, Object* exception, bool is_new, bool is_unhandled) {
    if (Workspace::is_in_use()) return;
    std::unique_lock lock(mutex_);
    const ExceptionFilter thrown = thrown_filter_, unhandled = unhandled_filter_;
    lock.unlock();
    const bool is_wanted = (is_unhandled && admits(unhandled, exception->type)) ||
                           (is_new && admits(thrown, exception->type) && has_user_code(thread));
    if (is_wanted)
        stop(thread, {"exception", types::source_name(exception->type), {}, is_unhandled}, nullptr, exception);
}

void Controller::break_now(Thread& thread) {
    if (!Workspace::is_in_use()) stop(thread, {"pause", "Debugger.Break"}, nullptr);
}

void Controller::stop_soon(std::string reason) {
    {
        const std::lock_guard lock(mutex_);
        if (stop_ != nullptr) return;
        next_stop_reason_ = std::move(reason);
    }
    retire_watched();
}

void Controller::pause(uint32_t preferred_thread) {
    preferred_thread_ = preferred_thread;
    stop_soon("pause");
    const auto body = [](Thread& own, void* self) { static_cast<Controller*>(self)->stop_anywhere(own); };
    if (runtime_.threads().start({.body = body, .argument = this}) == nullptr) fail("cannot start a thread");
}

void Controller::stop_anywhere(Thread& thread) {
    const Deadline deadline = deadline_after(pause_patience_milliseconds);
    while (vm::park(thread, deadline, vm::Wait::plain)) continue;
    stop(thread, {"pause"}, [&] { return next_stop_reason_ == "pause"; });
}

std::vector<ThreadName> Controller::threads() {
    std::unique_lock lock(mutex_);
    const uint32_t stopped = stop_ != nullptr ? stop_->thread : 0;
    lock.unlock();
    std::vector<ThreadName> names;
    for (const std::unique_ptr<Thread>& thread : runtime_.threads().locked()) {
        if (thread->serial != stopped && (thread->is_service || thread->serial == own_thread_)) continue;
        Object* managed = thread->managed_thread;
        std::string name =
            managed != nullptr ? vm::to_utf8(vm::field_of<vm::String*>(managed, vm::CoreField::thread_name)) : "";
        if (name.empty())
            name = !thread->is_host ? "Thread" : runtime_.options().owns_process ? "Main Thread" : "Host Thread";
        names.push_back({thread->serial, std::move(name)});
    }
    std::ranges::sort(names, {}, &ThreadName::serial);
    return names;
}

Thread& Controller::thread_with(uint32_t serial) {
    for (const std::unique_ptr<Thread>& thread : runtime_.threads().locked()) {
        if (thread->serial == serial && serial != own_thread_) return *thread;
    }
    fail("there is no thread {}", serial);
}

/// `is_wanted` is asked under the lock once this thread has its turn, since another may have stopped meanwhile.
void Controller::stop(Thread& thread, StopCause cause, const std::function<bool()>& is_wanted, Object* exception) {
    vm::Safepoints& safepoints = runtime_.safepoints();
    const auto is_due = [&] { return client_ != nullptr && (is_wanted == nullptr || is_wanted()); };
    if (const std::lock_guard lock(mutex_); !is_due()) return;
    safepoints.hold();
    const uint64_t held_before = safepoints.held_time();
    {
        Stop stop{Workspace(thread, timeout_), std::move(cause), thread.serial};
        std::unique_lock lock(mutex_);
        holder_ = &thread;
        if (is_due()) {
            stop_ = &stop;
            step_.reset();
            next_stop_reason_.clear();
            ++epoch_;
            lock.unlock();
            failure_of(thread, [&] {
                stop.exception = stop.workspace.hold(exception);
                serve(stop);
            });
        }
    }
    vm::excuse_time(thread, safepoints.held_time() - held_before);
    safepoints.set_exempt(false);
    const std::lock_guard lock(mutex_);
    if (holder_ != &thread) return;
    holder_ = nullptr;
    stop_ = nullptr;
    safepoints.release();
}

void Controller::serve(Stop& stop) {
    Thread& thread = stop.workspace.thread;
    if (thread.is_service && stop.cause.reason == "pause" && thread.top == nullptr) {
        const std::vector<ThreadName> all = threads();
        const auto rank = [&](const ThreadName& each) {
            return each.serial == thread.serial              ? 0
                   : each.serial == preferred_thread_        ? 3
                   : has_user_code(thread_with(each.serial)) ? 2
                                                             : 1;
        };
        const uint32_t chosen = std::ranges::max(all, {}, rank).serial;
        const std::lock_guard lock(mutex_);
        stop.thread = chosen;
    }
    follow_frames(thread_with(stop.thread));
    if (const std::shared_ptr<Client> receiver = client()) receiver->stopped(stop);
    while (true) {
        Job job;
        bool is_stopped = false;
        {
            const vm::Blocking blocking(thread);
            std::unique_lock lock(mutex_);
            changed_.wait(lock, [&] { return stop_ != &stop || !jobs_.empty(); });
            if (jobs_.empty() || holder_ != &thread) return;
            is_stopped = stop_ == &stop;
            job = std::move(jobs_.front());
            jobs_.pop_front();
        }
        job(is_stopped ? &stop : nullptr);
    }
}

void Controller::when_stopped(Job job) {
    std::unique_lock lock(mutex_);
    if (stop_ == nullptr) {
        lock.unlock();
        return job(nullptr);
    }
    jobs_.push_back(std::move(job));
    changed_.notify_all();
}

void Controller::step(Stop& stop, Thread& thread, StepKind kind) {
    auto made = std::make_shared<Step>(stop.workspace, thread, stack_of(thread), kind);
    if (const std::lock_guard lock(mutex_); stop_ == &stop) step_ = std::move(made);
    retire_watched();
}

void Controller::resume() {
    const std::lock_guard lock(mutex_);
    stop_ = nullptr;
}

}  // namespace kiln::debugger
