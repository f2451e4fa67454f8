#include "os/x86_features.hpp"

#if defined(__x86_64__)
#include <cpuid.h>
#endif

namespace kiln {

std::array<uint32_t, 4> read_cpuid([[maybe_unused]] uint32_t leaf, [[maybe_unused]] uint32_t subleaf) {
    std::array<uint32_t, 4> out{};
#if defined(__x86_64__)
    __cpuid_count(leaf, subleaf, out[0], out[1], out[2], out[3]);
#endif
    return out;
}

uint32_t read_xcr0() {
    uint32_t low = 0;
#if defined(__x86_64__)
    __asm__ volatile("xgetbv" : "=a"(low) : "c"(0) : "rdx");
#endif
    return low;
}

}  // namespace kiln
