#pragma once

#include <cstdint>

#include "ir/execution.hpp"
#include "ir/function.hpp"
#include "ir/profile.hpp"
#include "ir/vector_routine.hpp"
#include "types/method.hpp"

namespace kiln::interp {

/// A method in the interpreter's form, with its counters.
struct Code;

/// An activation. Values travel as one word each: a 32-bit one in the low half, with the high half undefined.
struct Frame : ir::Link {
    Code* code;
    const void* position;  // up to date whenever the frame has called out
    std::byte* base;
    bool replaced;  // compiled code is finishing this activation, and has taken over its handlers
};

/// What the interpreter needs from the runtime.
class Host {
public:
    /// Makes any call that the interpreter cannot: `callee` is not a method with interpreter code, or its call count
    /// has reached the threshold, or it has been compiled.
    virtual void call(ir::ThreadState& thread, types::Callable& callee, const ir::Signature& signature,
                      const uint64_t* arguments, uint64_t* results) = 0;
    /// The same, but may zero `arguments` once the callee has them, so that they keep nothing alive while it runs.
    virtual void hand_over(ir::ThreadState& thread, types::Callable& callee, const ir::Signature& signature,
                           uint64_t* arguments, uint64_t* results) {
        call(thread, callee, signature, arguments, results);
    }
    /// As `call`, for a tail call, after which the frame returns.
    virtual void tail_call(ir::ThreadState& thread, types::Callable& callee, const ir::Signature& signature,
                           const uint64_t* arguments, uint64_t* results) {
        call(thread, callee, signature, arguments, results);
    }
    /// A `loop_entry` has reached the threshold. True if the rest of the activation has run, giving `results` or a
    /// pending exception; false to go on interpreting, or unwinding, and ask again after as many iterations.
    virtual bool replace(ir::ThreadState& thread, Frame& frame, uint64_t* results) = 0;
    /// The innermost frame has an exception pending. Returns the region whose pad takes it, having cleared it, or
    /// `no_region` if the frame must return with it.
    virtual ir::RegionId unwind(ir::ThreadState& thread, Frame& frame) = 0;

    virtual ir::VectorRoutine vector_routine(const ir::VectorOperation& operation) = 0;

    ir::Services services{};
    const void* dispatch_entry = nullptr;  // the `entry` of a method that has not been compiled
    uint32_t call_threshold = UINT32_MAX;
    uint32_t loop_threshold = UINT32_MAX;

protected:
    ~Host() = default;
};

/// Translates the importer's output. The result lives in `arena`, and refers to nothing in the function's own.
Code* translate(const ir::Function& function, Arena& arena);

/// Once a method has code, interpreted callers enter it without the host.
inline Code* code_of(types::Method& method) { return method.upper().code.load(std::memory_order_acquire); }
inline void set_code(types::Method& method, Code* code) { method.upper().code.store(code, std::memory_order_release); }

/// Runs one activation, counting the call. Returns with `results` or a pending exception.
void run(Host& host, ir::ThreadState& thread, Code& code, const uint64_t* arguments, uint64_t* results);
/// As `Host::hand_over`.
void hand_over(Host& host, ir::ThreadState& thread, Code& code, uint64_t* arguments, uint64_t* results);

/// Copies of what the function had.
std::span<const ir::Site> sites(const Code& code);
std::span<const ir::Inlinee> inlinees(const Code& code);
std::span<const ir::Region> regions(const Code& code);

ir::SiteId current_site(const Frame& frame);
/// For `Host::replace`: goes on from the `loop_entry` at this offset of the CIL.
void move_to_loop(Frame& frame, uint32_t il_offset);
void* filter_context(const Frame& frame);
/// Where a slot is, from `Frame::base`. At a `loop_entry` every slot holds its value there.
uint32_t slot_offset(const Code& code, uint32_t slot);
/// The bytes from `Frame::base` on. At a `loop_entry` those outside the slots are dead.
uint32_t size_above_base(const Code& code);
uint32_t call_count(const Code& code);
ir::Profile profile(const Code& code);

}  // namespace kiln::interp
