#include "debugger/control/step.hpp"

#include <algorithm>

#include "cil/decoder.hpp"
#include "debugger/stacks/generated_code.hpp"
#include "gc/heap.hpp"
#include "metadata/pdb.hpp"
#include "vm/exceptions/stack_walk.hpp"
#include "vm/threads/thread.hpp"

namespace kiln::debugger {
namespace {

bool hides_from_debugger(Method* method) {
    for (const char* name :
         {"DebuggerHiddenAttribute", "DebuggerStepThroughAttribute", "DebuggerNonUserCodeAttribute"}) {
        if (method->has_attribute("System.Diagnostics", name) ||
            written_class(method->owner())->has_attribute("System.Diagnostics", name))
            return true;
    }
    const bool is_accessor = (method->flags() & metadata::method_flags::special_name) != 0 && !method->is_constructor();
    return is_accessor && method->has_attribute("System.Runtime.CompilerServices", "CompilerGeneratedAttribute");
}

/// Whether the method may end before it reaches another statement.
bool may_return(const Frame& frame) {
    const vm::KeptBody kept = vm::body_of(vm::current_thread().runtime, frame.method, frame.edition);
    const metadata::Bytes code = kept.body.code;
    size_t end = code.size();
    for (const metadata::SequencePoint& point : frame.symbols.pdb->sequence_points(frame.symbols.token)) {
        if (!point.is_hidden() && point.offset > frame.il_offset) end = std::min<size_t>(end, point.offset);
    }
    for (uint32_t offset = 0; offset < end;) {
        const cil::Instruction instruction = cil::decode(code, offset);
        const bool leaves = instruction.general == cil::Op::ret || instruction.info().flow == cil::Flow::throw_;
        if (leaves && offset >= frame.il_offset) return true;
        offset = instruction.next;
    }
    return false;
}

}  // namespace

bool can_stop_at(const Frame& frame) {
    if (frame.symbols.pdb == nullptr) return false;
    bool is_visible = false;
    for (const metadata::SequencePoint& point : frame.symbols.pdb->sequence_points(frame.symbols.token)) {
        if (point.offset <= frame.il_offset) is_visible = !point.is_hidden();
    }
    return is_visible && !hides_from_debugger(frame.method);
}

Step::Step(Workspace& workspace, Thread& thread, const std::vector<Frame>& frames, StepKind kind)
    : handles_(thread.runtime.heap().handles()), kind_(kind), thread_(thread.serial) {
    for (const Frame& frame : frames) {
        if (frame.depth == 0) continue;
        if (watched_.size() == 1 && caller_depth_ == 0) caller_depth_ = frame.depth;
        if (std::ranges::count(watched_, frame.method) == 0) watched_.push_back(frame.method);
    }
    watches_all_ = kind == StepKind::in || watched_.empty();
    if (watched_.empty()) return;
    const Frame& start = frames.front();
    method_ = start.method;
    depth_ = start.depth;
    frame_ = start.interpreted;
    code_ = frame_ != nullptr ? frame_->code : nullptr;
    const bool may_leave = kind == StepKind::out || may_return(start);
    if (may_leave && caller_depth_ == 0) watches_all_ = true;

    const Value machine = machine_of(workspace, start);
    was_resumed_ = !machine.is_null() && !awaiter_of(workspace, task_of(workspace, machine)).is_null();
    if (Object* task = machine.is_null() ? nullptr : make_task_of(workspace, machine)) {
        task_ = handles_.create(gc::HandleKind::strong, task);
        awaiting_task_ = handles_.create(gc::HandleKind::strong, nullptr);
        note_awaiter(workspace);
    }
}

Step::~Step() {
    if (task_ == nullptr) return;
    handles_.destroy(task_);
    handles_.destroy(awaiting_task_);
}

bool Step::watches(Method* method) const {
    return watches_all_ || method == awaiting_method_ || std::ranges::count(watched_, method) != 0;
}

Step::Verdict Step::judge(Thread& thread, const Frame& frame, ir::Mark mark) {
    const bool is_statement = mark != ir::Mark::after_call;
    if (task_ != nullptr) return follow_task(thread, frame, is_statement);
    return thread.serial == thread_ && follow_stack(thread, frame, is_statement) ? Verdict::stop : Verdict::go_on;
}

/// A quick test, which spares a recursion from walking its stack at every statement.
bool Step::is_called_from_start(Thread& thread, const Frame& frame) const {
    for (const ir::Link* link = thread.top; link != nullptr; link = link->previous) {
        if (link == frame_ && link->kind == ir::Link::Kind::interpreted)
            return frame_->code == code_ && frame.interpreted != frame_;
    }
    return false;
}

bool Step::follow_stack(Thread& thread, const Frame& frame, bool is_statement) const {
    if (is_statement && (kind_ == StepKind::in || method_ == nullptr)) return can_stop_at(frame);
    if (is_called_from_start(thread, frame)) return false;
    const std::vector<vm::TraceEntry> trace = vm::current_trace(thread);
    if (trace.size() <= caller_depth_) return can_stop_at(frame);
    if (!is_statement) return false;
    const bool is_start_on_stack = depth_ <= trace.size() && trace[trace.size() - depth_].method == method_;
    if (!is_start_on_stack) return caller_depth_ == 0 && can_stop_at(frame);
    if (trace.size() != depth_) return false;
    // With no caller to return to, stepping out ends when the host calls the method again.
    return (kind_ == StepKind::over || (caller_depth_ == 0 && frame.il_offset == 0)) && can_stop_at(frame);
}

/// A task forgets its awaiter when it completes. Returns whether this is a new method to watch.
bool Step::note_awaiter(Workspace& workspace) {
    const Value awaiter = awaiter_of(workspace, held(task_));
    Method* method = awaiter.is_null() ? nullptr : awaiter.type->find_method("MoveNext", 0);
    if (method == nullptr || !is_user_code(workspace.thread.runtime, method)) return false;
    handles_.set(awaiting_task_, task_of(workspace, awaiter));
    return awaiting_method_.exchange(method) != method;
}

Step::Verdict Step::follow_task(Thread& thread, const Frame& frame, bool is_statement) {
    const auto stop_if = [&](bool condition) {
        return condition && can_stop_at(frame) ? Verdict::stop : Verdict::go_on;
    };
    Workspace workspace(thread, 0);
    const Value machine = machine_of(workspace, frame);
    Object* task = machine.is_null() ? nullptr : task_of(workspace, machine);
    if (task == held(task_)) {
        if (is_statement && kind_ != StepKind::out && can_stop_at(frame)) return Verdict::stop;
        if (thread.serial != thread_ || frame.interpreted != frame_) was_resumed_ = true;
        if (note_awaiter(workspace)) return Verdict::watches_more;
        const bool is_unwatched = was_resumed_ && awaiting_method_ == nullptr && may_return(frame);
        return is_unwatched && !watches_all_.exchange(true) ? Verdict::watches_more : Verdict::go_on;
    }
    if (!is_completed(held(task_))) {
        if (kind_ != StepKind::in || !is_statement || thread.serial != thread_) return Verdict::go_on;
        return stop_if(is_called_from_start(thread, frame));
    }
    if (awaiting_method_ != nullptr) return stop_if(task == held(awaiting_task_));
    if (was_resumed_) return stop_if(true);
    return stop_if(thread.serial == thread_ && follow_stack(thread, frame, is_statement));
}

}  // namespace kiln::debugger
