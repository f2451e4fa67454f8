#pragma once

#include "backend/test_runtime.hpp"

namespace kiln::backend {

inline constexpr size_t memory_size = 4096;

/// Fills `function` with branches, loops, calls and arithmetic on many variables. Its first parameter is the address of
/// `memory_size` bytes. Every call is to `mix`.
void generate_program(ir::Function& function, uint64_t seed);

/// What the generated calls do: a function of eight integers and two doubles.
uint64_t mix(uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, double, double);

/// Runs a generated program one instruction at a time. Nothing if it throws.
std::optional<Words> evaluate_program(const ir::Function& function, const Words& arguments);

}  // namespace kiln::backend
