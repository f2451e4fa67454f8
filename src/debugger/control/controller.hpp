#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "debugger/control/breakpoints.hpp"
#include "debugger/control/step.hpp"
#include "debugger/views/items.hpp"
#include "vm/debugging/debugger.hpp"

namespace kiln::debugger {

struct StopCause {
    std::string reason;  ///< as the protocol has it
    std::string text = {};
    std::vector<int> breakpoints = {};
    bool is_unhandled = false;
};

/// The state of a runtime that is stopped. It lives on the thread that stopped it, which does all the inspecting.
struct Stop {
    Workspace workspace;
    StopCause cause;
    uint32_t thread;  ///< the serial of the thread that the client is told of
    Value exception;
    /// What the client has been given numbers for.
    std::deque<Frame> frames = {};
    std::deque<Item> items = {};
    /// The children that it has been shown, by their parent and name.
    std::map<std::pair<const Item*, std::string>, Item> assignable = {};
};

/// Receives the events of a session, on any thread. Each may block.
class Client {
public:
    virtual void stopped(const Stop& stop) = 0;
    virtual void output(std::string_view text) = 0;
    virtual void breakpoint_changed(const BreakpointState& state) = 0;

protected:
    ~Client() = default;
};

struct ExceptionFilter {
    bool is_on = false;
    std::vector<std::string> types = {};  ///< names of classes; empty for any
};

struct ThreadName {
    uint32_t serial;
    std::string name;
};

/// Decides when a runtime's threads stop, and holds them. Call it inside the runtime, unless a comment says otherwise.
class Controller : public vm::Debugger {
public:
    explicit Controller(vm::Runtime& runtime) : runtime_(runtime), breakpoints_(runtime) {}

    void attach(Thread& thread, std::shared_ptr<Client> client, uint64_t timeout_nanoseconds);
    /// Forgets all breakpoints, and lets every thread go on. Call it outside the runtime.
    void detach() noexcept;

    std::vector<BreakpointState> set_breakpoints(const std::string& path,
                                                 const std::vector<BreakpointRequest>& requests);
    std::string client_path(const std::string& document) { return breakpoints_.client_path(document); }
    void set_exception_filters(ExceptionFilter thrown, ExceptionFilter unhandled);

    /// Stops at the program's next statement, on any thread.
    void stop_soon(std::string reason);
    /// The same, but if none is reached soon, wherever the threads are.
    void pause(uint32_t preferred_thread);

    /// The program's threads.
    std::vector<ThreadName> threads();

    /// Call it anywhere. Has the stopped thread run the job, which must not throw. It gets null if the runtime is not
    /// stopped by then.
    void when_stopped(std::function<void(Stop*)> job);
    // For such a job.
    Thread& thread_with(uint32_t serial);
    void step(Stop& stop, Thread& thread, StepKind kind);
    /// The threads go on once the job has returned.
    void resume();

    bool follows(Method* method) override;
    bool watches(Method* method) override;
    void prepare(Thread& thread, Method* method) override;
    void reach(Thread& thread, interp::Frame& frame, ir::Mark mark) override;
    void exception_thrown(Thread& thread, Object* exception, bool is_new, bool is_unhandled) override;
    void break_now(Thread& thread) override;
    void log(Thread& thread, std::string_view text) override;
    void code_changed(Thread& thread) override;

protected:
    ~Controller() = default;

    /// Has the program compiled again, since its machine code depends on whether a client is attached.
    void retire_program();

    vm::Runtime& runtime_;

private:
    using Job = std::function<void(Stop*)>;

    std::shared_ptr<Client> client();
    bool is_watched(const interp::Frame& frame);
    bool is_hit(Thread& thread, const Frame& frame, Breakpoint& breakpoint);
    void retire_watched();
    void follow_frames(Thread& thread);
    void stop(Thread& thread, StopCause cause, const std::function<bool()>& is_wanted, Object* exception = nullptr);
    void serve(Stop& stop);
    void stop_anywhere(Thread& thread);

    Breakpoints breakpoints_;
    std::atomic<uint64_t> timeout_{0};
    std::atomic<uint32_t> epoch_{1};  ///< changes with the answers of `watches`
    std::atomic<uint32_t> own_thread_{0};
    std::atomic<uint32_t> preferred_thread_{0};

    std::mutex mutex_;  ///< Guards what follows.
    std::shared_ptr<Client> client_;
    ExceptionFilter thrown_filter_, unhandled_filter_;
    std::string next_stop_reason_;  ///< empty unless the next statement is to stop
    std::shared_ptr<Step> step_;
    std::set<const Method*> followed_;
    Stop* stop_ = nullptr;
    Thread* holder_ = nullptr;
    std::deque<Job> jobs_;
    std::condition_variable changed_;
};

}  // namespace kiln::debugger
