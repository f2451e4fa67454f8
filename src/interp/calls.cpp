// Sets up interpreted frames, and implements managed calls and tail calls.

#include <algorithm>
#include <utility>

#include "interp/step.hpp"
#include "os/clear_stack.hpp"

namespace kiln::interp {

namespace {

/// Keeps the activation on the thread's chain, even if a C++ exception passes.
class Linked {
public:
    Linked(ir::ThreadState& thread, Activation& frame) : thread_(thread), previous_(frame.previous) {
        thread.top = &frame;
    }
    ~Linked() { thread_.top = previous_; }

private:
    ir::ThreadState& thread_;
    ir::Link* previous_;
};

/// A method's first calls clear their frame, and then the stack that they used. The collector scans stacks
/// conservatively, so stale words in later frames would keep objects alive. Programs notice that when they drop an
/// object and then collect, which happens in cold code.
constexpr size_t tidied_bytes = 4096;

constexpr uint32_t prefetched_calls = 400;

/// The safepoint and stack overflow check for a new frame. False if it left an exception pending.
bool poll_for_frame(Host& host, ir::ThreadState& thread, const std::byte* stack, size_t size) {
    uintptr_t lowest = 0;
    const bool wraps = __builtin_sub_overflow(reinterpret_cast<uintptr_t>(stack), size, &lowest);
    if (!wraps && !must_poll(thread, reinterpret_cast<void*>(lowest))) [[likely]]
        return true;
    host.services.poll(&thread, lowest);
    return thread.pending == nullptr;
}

/// Copies in pairs: the count is even, and usually too small to justify a call of `memcpy`.
[[gnu::always_inline]] inline void copy_constants(std::span<const uint64_t> constants, std::byte* to) {
    for (size_t i = 0; i < constants.size(); i += 2) {
        std::memcpy(to + i * sizeof(uint64_t), &constants[i], 2 * sizeof(uint64_t));
        std::atomic_signal_fence(std::memory_order_seq_cst);  // stops the compiler from turning the loop into `memcpy`
    }
}

/// Makes a frame for `code` in `memory`.
[[gnu::always_inline]] inline Activation& set_up(Host& host, ir::ThreadState& thread, Code& code, std::byte* memory,
                                                 uint64_t* results) {
    std::byte* base = memory + code.size_below_base;
    copy_constants(code.constants, memory);
    // Most are the addresses of methods and types, which cold code finds in no cache.
    if (code.calls.get() < prefetched_calls) {
        for (const uint64_t constant : code.constants) __builtin_prefetch(reinterpret_cast<const void*>(constant));
    }
    code.calls.increment();
    Activation& frame = activation(base);
    // The padding too: a stale address whose low byte became a flag would point at whatever is allocated there later.
    std::memset(static_cast<void*>(&frame), 0, sizeof(Frame));
    frame.previous = thread.top;
    frame.kind = ir::Link::Kind::interpreted;
    frame.code = &code;
    frame.base = base;
    frame.thread = &thread;
    frame.host = &host;
    frame.results = results;
    frame.tail_callee = nullptr;
    frame.tail_arguments = nullptr;
    return frame;
}

/// Runs `code` in `memory`, whose parameters are in place.
[[gnu::always_inline]] inline Activation& execute(Host& host, ir::ThreadState& thread, Code& code, std::byte* memory,
                                                  uint64_t* results) {
    std::byte* base = memory + code.size_below_base;
    Activation& frame = set_up(host, thread, code, memory, results);
    Linked linked(thread, frame);
    drive(code.instructions, base);
    return frame;
}

/// Runs a chain of tail calls in one frame, which grows only for a callee that is larger than all before it.
[[gnu::noinline]] void follow_tail_calls(const Activation* frame) {
    Host& host = *frame->host;
    ir::ThreadState& thread = *frame->thread;
    uint64_t* results = frame->results;
    std::byte* memory = frame->base - frame->code->size_below_base;
    size_t size = frame->code->frame_size;
    while (Code* callee = frame->tail_callee) {
        const uint64_t* arguments = frame->tail_arguments;
        if (!poll_for_frame(host, thread, memory, callee->frame_size)) return;
        if (callee->frame_size > size) {
            size = callee->frame_size;
            memory = static_cast<std::byte*>(__builtin_alloca(size));
        }
        std::memmove(memory + callee->size_below_base, arguments, callee->parameter_count * sizeof(uint64_t));
        frame = &execute(host, thread, *callee, memory, results);
    }
}

/// `argument(n)` gives the value of each parameter, and `taken()` is called after the last.
template <class Argument, class Taken>
[[gnu::always_inline]] inline void activate(Host& host, ir::ThreadState& thread, Code& code, Argument argument,
                                            Taken taken, uint64_t* results) {
    if (!poll_for_frame(host, thread, static_cast<std::byte*>(__builtin_frame_address(0)), code.frame_size)) return;
    auto* memory = static_cast<std::byte*>(__builtin_alloca(code.frame_size));
    if (code.calls.get() < code.tidied_calls) [[unlikely]]
        std::memset(memory, 0, code.frame_size);
    auto* parameters = reinterpret_cast<uint64_t*>(memory + code.size_below_base);
    for (uint32_t i = 0, count = code.parameter_count; i < count; ++i) parameters[i] = argument(i);
    taken();
    const Activation& frame = execute(host, thread, code, memory, results);
    if (frame.tail_callee != nullptr) [[unlikely]]
        follow_tail_calls(&frame);
}

/// The callee's interpreter code, or null if the call must go through the host.
[[gnu::always_inline]] inline Code* interpreted_code(const Host& host, types::Callable& callee) {
    if (callee.entry.load(std::memory_order_relaxed) != host.dispatch_entry) return nullptr;
    if (callee.callable_kind != types::CallableKind::method) return nullptr;
    Code* code = code_of(static_cast<types::Method&>(callee));
    return code != nullptr && code->calls.get() + code->head_start.get() < host.call_threshold ? code : nullptr;
}

bool is_unprepared(const Host& host, types::Callable& callee) {
    if (callee.entry.load(std::memory_order_relaxed) != host.dispatch_entry) return false;
    return callee.callable_kind != types::CallableKind::method ||
           code_of(static_cast<types::Method&>(callee)) == nullptr;
}

uint64_t* results_of(Ip ip, std::byte* base) { return reinterpret_cast<uint64_t*>(base + ip->to); }

void gather_arguments(Ip ip, const std::byte* base, uint64_t* to) {
    for (Offset argument : ip->wide<const CallSite*>()->arguments) *to++ = read<uint64_t>(base, argument);
}

/// Zeroes the caller's dead temporaries, which would otherwise keep objects alive while the callee runs.
void clear_stale_temporaries(Ip ip, std::byte* base) {
    for (Offset temporary : ip->wide<const CallSite*>()->stale) write<uint64_t>(base, temporary, 0);
}

[[gnu::noinline]] void call_interpreted(Ip ip, std::byte* base, Code& code) {
    const Offset* arguments = ip->wide<const CallSite*>()->arguments.data();
    auto argument = [=](uint32_t n) { return read<uint64_t>(base, arguments[n]); };
    auto taken = [=] { clear_stale_temporaries(ip, base); };
    activate(*activation(base).host, *activation(base).thread, code, argument, taken, results_of(ip, base));
}

template <auto how>
[[gnu::noinline]] void call_through_host(Ip ip, std::byte* base) {
    const CallSite& site = *ip->wide<const CallSite*>();
    Activation& frame = activation(base);
    auto* arguments = static_cast<uint64_t*>(__builtin_alloca(site.arguments.size() * sizeof(uint64_t)));
    gather_arguments(ip, base, arguments);
    types::Callable& callee = *read<types::Callable*>(base, ip->a);
    clear_stale_temporaries(ip, base);
    uint64_t results[ir::max_results] = {};
    (frame.host->*how)(*frame.thread, callee, site.signature, arguments, results);
    if (frame.thread->pending == nullptr) std::copy_n(results, site.signature.results.size(), results_of(ip, base));
}

}  // namespace

void run(Host& host, ir::ThreadState& thread, Code& code, const uint64_t* arguments, uint64_t* results) {
    activate(
        host, thread, code, [=](uint32_t n) { return arguments[n]; }, [] {}, results);
}

void hand_over(Host& host, ir::ThreadState& thread, Code& code, uint64_t* arguments, uint64_t* results) {
    activate(
        host, thread, code, [=](uint32_t n) { return std::exchange(arguments[n], 0); }, [] {}, results);
}

void resume_at(Host& host, ir::ThreadState& thread, Code& code, uint32_t il_offset,
               const std::function<void(Frame&)>& fill, uint64_t* results) {
    // The method may be inside a `try`, so nothing may be thrown until its frame exists. The stack has a reserve.
    auto* memory = static_cast<std::byte*>(std::memset(__builtin_alloca(code.frame_size), 0, code.frame_size));
    Activation& frame = set_up(host, thread, code, memory, results);
    fill(frame);
    move_to_mark(frame, il_offset);
    Linked linked(thread, frame);
    drive(static_cast<Ip>(frame.position) + 1, frame.base);
}

Ip handlers::call(Ip ip, std::byte* base) {
    const Host& host = *call_out(ip, base).host;
    types::Callable& callee = *read<types::Callable*>(base, ip->a);
    if (Code* code = interpreted_code(host, callee)) {
        call_interpreted(ip, base, *code);
        if (code->calls.get() <= code->tidied_calls) [[unlikely]]
            clear_stack<tidied_bytes>();
    } else {
        const bool has_no_code = is_unprepared(host, callee);
        call_through_host<&Host::hand_over>(ip, base);
        if (has_no_code) clear_stack<tidied_bytes>();
    }
    return resume(ip, base);
}

Ip handlers::tail_call(Ip ip, std::byte* base) {
    Activation& frame = activation(base);
    frame.tail_callee = interpreted_code(*frame.host, *read<types::Callable*>(base, ip->a));
    if (frame.tail_callee == nullptr) {
        call_out(ip, base);
        call_through_host<&Host::tail_call>(ip, base);
        return resume(ip, base);
    }
    uint64_t* staged = results_of(ip, base) + ir::max_results;
    gather_arguments(ip, base, staged);
    frame.tail_arguments = staged;
    return nullptr;
}

}  // namespace kiln::interp
