#pragma once

#include <array>
#include <cstdint>

// What an x86 processor says about itself. On other processors every answer is zero.

namespace kiln {

/// eax, ebx, ecx and edx after `cpuid`. The answer for a leaf that the processor lacks means nothing.
std::array<uint32_t, 4> read_cpuid(uint32_t leaf, uint32_t subleaf);

/// The low half of XCR0: the sets of registers that the system saves for each thread. Call it only if `cpuid` reports
/// OSXSAVE.
uint32_t read_xcr0();

}  // namespace kiln
