#pragma once

#include <cstddef>
#include <cstdint>
#include <kiln/abi.hpp>

namespace kiln {

/// Room, in words, for the registers that a C function must preserve. Win64's include ten vector registers, and
/// AArch64's eight floating-point ones, to which compilers also spill pointers.
inline constexpr size_t saved_register_count = host_abi == Abi::win64 ? 28 : host_abi == Abi::aarch64 ? 19 : 11;

/// Stores those registers, and returns its caller's stack pointer. Every pointer that the callers hold is then in
/// `registers` or on the stack from that address up, where a conservative scan finds it.
uintptr_t save_registers(uintptr_t* registers) __asm__("kiln_save_registers");

}  // namespace kiln
