#pragma once

#include <atomic>
#include <cstdint>
#include <functional>

#include "ir/execution.hpp"
#include "ir/function.hpp"
#include "ir/profile.hpp"
#include "ir/vector_routine.hpp"
#include "types/method.hpp"

namespace kiln::interp {

/// A method in the interpreter's form, with its counters.
struct Code;

/// An interpreted frame. Each value takes one word; a 32-bit one is in the low half, and the high half is undefined.
struct Frame : ir::Link {
    Code* code;
    const void* position;  // up to date whenever the frame has called out
    std::byte* base;
    bool replaced;  // OSR code is running the rest of this frame, including its exception handlers
};

/// What the interpreter needs from the runtime.
class Host {
public:
    /// Makes any call that the interpreter cannot: `callee` is not a method with interpreter code, or its call count
    /// has reached the threshold, or it has been compiled.
    virtual void call(ir::ThreadState& thread, types::Callable& callee, const ir::Signature& signature,
                      const uint64_t* arguments, uint64_t* results) = 0;
    /// Like `call`, but may zero `arguments` once the callee has copied them, so that they keep no object alive.
    virtual void hand_over(ir::ThreadState& thread, types::Callable& callee, const ir::Signature& signature,
                           uint64_t* arguments, uint64_t* results) {
        call(thread, callee, signature, arguments, results);
    }
    /// As `call`, for a tail call, after which the frame returns.
    virtual void tail_call(ir::ThreadState& thread, types::Callable& callee, const ir::Signature& signature,
                           const uint64_t* arguments, uint64_t* results) {
        call(thread, callee, signature, arguments, results);
    }
    /// On-stack replacement (OSR), called when a `loop_entry` reaches the threshold. Returns true if compiled code ran
    /// the rest of the frame, leaving `results` or a pending exception. On false the interpreter continues, or unwinds,
    /// and asks again after the same number of iterations.
    virtual bool replace(ir::ThreadState& thread, Frame& frame, uint64_t* results) = 0;
    /// Finds a handler in the innermost frame for the pending exception. Returns the region whose landing pad catches
    /// it, and clears it; or `no_region` if the frame must return with it pending.
    virtual ir::RegionId unwind(ir::ThreadState& thread, Frame& frame) = 0;

    /// Called at each statement and after each call of code with marks, while `reports_marks` is set.
    virtual void reach_mark(ir::ThreadState& /*thread*/, Frame& /*frame*/, ir::Mark /*mark*/) {}

    virtual ir::VectorRoutine vector_routine(const ir::VectorOperation& operation) = 0;

    ir::Services services{};
    const void* dispatch_entry = nullptr;  // the `entry` of a method that has not been compiled
    uint32_t call_threshold = UINT32_MAX;
    uint32_t loop_threshold = UINT32_MAX;
    std::atomic<bool> reports_marks{false};

protected:
    ~Host() = default;
};

/// Translates the importer's IR to threaded code. The result lives in `arena`, and does not refer to the function's
/// arena.
Code* translate(const ir::Function& function, Arena& arena);

/// Once a method has code, interpreted callers enter it without the host.
inline Code* code_of(types::Method& method) { return method.upper().code.load(std::memory_order_acquire); }
inline void set_code(types::Method& method, Code* code) { method.upper().code.store(code, std::memory_order_release); }

/// Runs one activation, counting the call. Returns with `results` or a pending exception.
void run(Host& host, ir::ThreadState& thread, Code& code, const uint64_t* arguments, uint64_t* results);
/// As `Host::hand_over`.
void hand_over(Host& host, ir::ThreadState& thread, Code& code, uint64_t* arguments, uint64_t* results);

/// Runs the rest of an activation from a resume point. `fill` gives the slots, which are zero, their values.
void resume_at(Host& host, ir::ThreadState& thread, Code& code, uint32_t il_offset,
               const std::function<void(Frame&)>& fill, uint64_t* results);

/// A word for the host's use, which starts null.
const void* annotation(const Code& code);
void annotate(Code& code, const void* annotation);
/// Another, for whatever owns the code's memory.
void* keeper(const Code& code);
void set_keeper(Code& code, void* keeper);

/// Copies of the IR function's tables.
std::span<const ir::Site> sites(const Code& code);
std::span<const ir::Inlinee> inlinees(const Code& code);
std::span<const ir::Region> regions(const Code& code);

ir::SiteId current_site(const Frame& frame);
/// For `Host::replace`, after deoptimisation: resumes the frame at the `loop_entry` with this CIL offset.
void move_to_loop(Frame& frame, uint32_t il_offset);
/// The same, for a resume point.
void move_to_mark(Frame& frame, uint32_t il_offset);
void* filter_context(const Frame& frame);
/// Does nothing if the code has no filters.
void set_filter_context(Frame& frame, void* context);
/// A slot's offset from `Frame::base`. At a `loop_entry`, every slot's value is stored there.
uint32_t slot_offset(const Code& code, uint32_t slot);
/// The frame's size from `Frame::base` up. At a `loop_entry`, all of it but the slots is dead.
uint32_t size_above_base(const Code& code);
ir::Signature signature(const Code& code);
uint32_t call_count(const Code& code);
/// Whether calls go to the host, as they do from `Host::call_threshold` on.
bool is_due(const Host& host, const Code& code);
/// Makes that happen at another count, at most `Host::call_threshold` from now, until this is called again.
void call_host_after(const Host& host, Code& code, uint32_t calls);
ir::Profile profile(const Code& code);
/// Whether the profile holds addresses: of receivers' types, and of the targets of indirect calls.
bool observes_values(const Code& code);
/// Removes such addresses; their calls still count in the total. No thread may be running.
void forget_values(Code& code, const std::function<bool(const void*)>& is_stale);

}  // namespace kiln::interp
