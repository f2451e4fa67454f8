#pragma once

#include "vm/calls/native.hpp"

// The library "kiln_built_in", through which Kiln.Toolkit reaches the toolkit that is linked into this program,
// and the JIT.

namespace kiln::api {

inline constexpr std::string_view built_in_library_name = "kiln_built_in";

std::span<const vm::Native* const> built_in_natives(std::string_view entry_point);

/// Lists a method for `Kiln.Jit`. `details` are its `JitDetails`.
using MethodLister = std::string (*)(vm::Thread& thread, vm::Method* method, uint32_t details);

void set_method_lister(vm::Runtime& runtime, MethodLister lister);

}  // namespace kiln::api
