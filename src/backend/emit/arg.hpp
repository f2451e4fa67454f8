#pragma once

#include "backend/select/selection.hpp"

namespace kiln::backend {

/// An operand of an instruction that is being encoded.
struct Arg {
    enum class Kind : uint8_t { none, reg, memory, data, immediate };

    Kind kind = Kind::none;
    uint8_t size = 0;  // in bytes
    Register base = no_register;
    Register index = no_register;
    uint8_t scale = 1;
    Extension extension = Extension::none;
    int64_t value = 0;  // the immediate, the displacement, or the offset into the data

    bool is(Register reg) const { return kind == Kind::reg && base == reg; }
    bool is_register() const { return kind == Kind::reg; }
    bool is_immediate() const { return kind == Kind::immediate; }
    constexpr Arg sized(uint8_t bytes) const { return {kind, bytes, base, index, scale, extension, value}; }
    constexpr Arg plus(int64_t offset) const { return {kind, size, base, index, scale, extension, value + offset}; }
};

inline constexpr Arg no_arg;

constexpr Arg reg(Register number, uint8_t size = 8) { return {Arg::Kind::reg, size, number}; }
constexpr Arg imm(int64_t value) { return {.kind = Arg::Kind::immediate, .value = value}; }
constexpr Arg indexed(Register base, Register index, uint8_t scale, int64_t displacement = 0, uint8_t size = 8) {
    return {Arg::Kind::memory, size, base, index, scale, Extension::none, displacement};
}
constexpr Arg at(Register base, int64_t displacement = 0, uint8_t size = 8) {
    return indexed(base, no_register, 1, displacement, size);
}

template <class T>
Arg address_of(T* pointer) {
    return imm(reinterpret_cast<int64_t>(pointer));
}

struct Label {
    uint32_t index = no_index;
};

/// The fields of the `ThreadState` that a register points to.
template <Register thread>
struct ThreadFields {
    static constexpr Arg limit = at(thread, offsetof(ir::ThreadState, limit));
    static constexpr Arg allocation_next = at(thread, offsetof(ir::ThreadState, allocation.next));
    static constexpr Arg allocation_limit = at(thread, offsetof(ir::ThreadState, allocation.limit));
    static constexpr Arg pending = at(thread, offsetof(ir::ThreadState, pending));
    static constexpr Arg exit_frame = at(thread, offsetof(ir::ThreadState, exit.frame));
    static constexpr Arg exit_stack = at(thread, offsetof(ir::ThreadState, exit.stack));
    static constexpr Arg stopped_stack = at(thread, offsetof(ir::ThreadState, stopped_stack));
    static constexpr Arg pass_low = at(thread, offsetof(ir::ThreadState, poll_pass.low));
    static constexpr Arg pass_high = at(thread, offsetof(ir::ThreadState, poll_pass.high));
    static constexpr Arg pass_count = at(thread, offsetof(ir::ThreadState, poll_pass.count));
    static constexpr Arg cold_calls_left = at(thread, offsetof(ir::ThreadState, cold_calls_left));
    static constexpr Arg cold_call = at(thread, offsetof(ir::ThreadState, cold_call));
};

}  // namespace kiln::backend
