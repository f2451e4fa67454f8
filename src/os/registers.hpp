#pragma once

#include <cstddef>
#include <cstdint>

namespace kiln {

/// Room for the general registers that a C function must preserve, on any supported processor.
inline constexpr size_t saved_register_count = 11;

/// Stores those registers, and returns its caller's stack pointer. Every pointer that the callers hold is then in
/// `registers` or on the stack from that address up, where a conservative scan finds it.
uintptr_t save_registers(uintptr_t* registers) __asm__("kiln_save_registers");

}  // namespace kiln
