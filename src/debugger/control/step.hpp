#pragma once

#include <atomic>
#include <vector>

#include "debugger/stacks/frames.hpp"
#include "gc/handles.hpp"

namespace kiln::debugger {

enum class StepKind : uint8_t { in, over, out };

/// Whether a step may end at this mark: it is in a statement that was written, of a method that does not hide from
/// debuggers.
bool can_stop_at(const Frame& frame);

/// A step in progress. It follows a thread's stack, or in an async method that call's task, on whichever thread.
class Step {
public:
    /// Starts from the innermost of `frames`, which are those of the stopped `thread`.
    Step(Workspace& workspace, Thread& thread, const std::vector<Frame>& frames, StepKind kind);
    Step(const Step&) = delete;
    Step& operator=(const Step&) = delete;
    ~Step();

    /// Whether the step may end in this method. It reaches no safepoint.
    bool watches(Method* method) const;

    enum class Verdict : uint8_t { go_on, watches_more, stop };
    /// Any thread calls it, for the mark that it has reached.
    Verdict judge(Thread& thread, const Frame& frame, ir::Mark mark);

private:
    bool follow_stack(Thread& thread, const Frame& frame, bool is_statement) const;
    Verdict follow_task(Thread& thread, const Frame& frame, bool is_statement);
    bool is_called_from_start(Thread& thread, const Frame& frame) const;
    bool note_awaiter(Workspace& workspace);
    Object* held(gc::Handle handle) const { return static_cast<Object*>(*handle); }

    gc::HandleTable& handles_;
    const StepKind kind_;
    const uint32_t thread_;
    Method* method_ = nullptr;  ///< null if the thread was running none of the program's
    size_t depth_ = 0;
    size_t caller_depth_ = 0;  ///< of the nearest frame of the program's below; 0 for none
    const interp::Frame* frame_ = nullptr;
    const interp::Code* code_ = nullptr;
    std::vector<Method*> watched_;
    std::atomic<bool> watches_all_{false};

    // In an async method.
    gc::Handle task_ = nullptr;
    gc::Handle awaiting_task_ = nullptr;
    std::atomic<Method*> awaiting_method_{nullptr};
    std::atomic<bool> was_resumed_{false};
};

}  // namespace kiln::debugger
