#pragma once

// Helpers for writing handlers: operand access, dispatch and calls into the runtime.

#include <type_traits>

#include "interp/handlers.hpp"
#include "support/error.hpp"

namespace kiln::interp {

using Ip = const Instruction*;

inline Activation& activation(std::byte* base) { return *reinterpret_cast<Activation*>(base - activation_size); }

// Under these sanitizers some handlers cannot make tail calls, so handlers return to `drive` instead.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define KILN_HANDLERS_RETURN
#elif defined(__has_feature)
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer) || __has_feature(hwaddress_sanitizer)
#define KILN_HANDLERS_RETURN
#endif
#endif

/// Continues at `ip`, by a tail call or else through `drive`. See also chaining.hpp.
[[gnu::always_inline]] inline Ip go(Ip ip, [[maybe_unused]] std::byte* base) {
#if defined(KILN_HANDLERS_RETURN) || defined(__NO_INLINE__)
    return ip;
#else
    return ip->run(ip, base);
#endif
}

inline void drive(Ip ip, std::byte* base) {
    while (ip != nullptr) ip = ip->run(ip, base);
}

/// A vector, for handlers that only move it.
template <size_t size>
struct Vector {
    std::byte bytes[size];
};

template <class T>
T read(const std::byte* base, Offset offset) {
    return load_unaligned<T>(base + offset);
}

/// Writes a scalar as a whole word, so that a later word-sized load does not stall on store forwarding.
template <class T>
void write(std::byte* base, Offset offset, T value) {
    if constexpr (sizeof(T[1]) >= 8) {
        store_unaligned(base + offset, value);
    } else if constexpr (std::is_same_v<T, float>) {
        store_unaligned<uint64_t>(base + offset, __builtin_bit_cast(uint32_t, value));
    } else {
        store_unaligned<uint64_t>(base + offset, static_cast<uint32_t>(value));
    }
}

/// Stores the result, and dispatches the next instruction.
template <class T>
[[gnu::always_inline]] inline Ip give(Ip ip, std::byte* base, T value) {
    write(base, ip->to, value);
    return go(ip + 1, base);
}

/// The value at offset `b` or, if `immediate`, `b` itself.
template <class T, bool immediate>
T second_operand(Ip ip, const std::byte* base) {
    if constexpr (immediate) return static_cast<T>(ip->b);
    return read<T>(base, ip->b);
}

/// Records the frame's position. Call it before anything that may walk the stack.
inline Activation& call_out(Ip ip, std::byte* base) {
    Activation& frame = activation(base);
    frame.position = ip;
    return frame;
}

/// Where to continue with the pending exception: a landing pad, or null to leave the frame.
[[gnu::cold]] Ip unwind(std::byte* base);
[[gnu::cold]] Ip trap(Ip ip, std::byte* base, ir::Trap trap);

/// Continues after a call into the runtime, or unwinds if it left an exception pending.
[[gnu::always_inline]] inline Ip resume(Ip ip, std::byte* base) {
    if (activation(base).thread->pending != nullptr) [[unlikely]]
        return unwind(base);
    return go(ip + 1, base);
}

inline bool must_poll(ir::ThreadState& thread, const void* stack) {
    auto address = reinterpret_cast<uintptr_t>(stack);
    if (address >= thread.limit.load(std::memory_order_relaxed)) [[likely]]
        return false;
    return !thread.poll_pass.take(address);
}

/// Gives `pick(T{})` for the C++ type of a scalar. Integers are unsigned, so that arithmetic wraps.
template <class Pick>
Handler for_integer(ir::Type type, Pick pick) {
    KILN_CHECK(ir::is_integer(type));
    return type == ir::Type::i32 ? pick(uint32_t{}) : pick(uint64_t{});
}

template <class Pick>
Handler for_float(ir::Type type, Pick pick) {
    KILN_CHECK(ir::is_float(type));
    return type == ir::Type::f32 ? pick(float{}) : pick(double{});
}

template <class Pick>
Handler for_scalar(ir::Type type, Pick pick) {
    return ir::is_float(type) ? for_float(type, pick) : for_integer(type, pick);
}

template <class T>
constexpr auto as_signed(T value) {
    if constexpr (std::is_floating_point_v<T>) {
        return value;
    } else {
        return static_cast<std::make_signed_t<T>>(value);
    }
}

}  // namespace kiln::interp
