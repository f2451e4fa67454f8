#pragma once

namespace kiln {

/// The optional extensions of an AArch64 processor.
struct ArmFeatures {
    bool atomics = false;             // LSE
    bool misaligned_atomics = false;  // LSE2: they work anywhere within an aligned 16 bytes
    bool rcpc = false;                // `ldapr`
    bool crc32 = false;
    bool dot_product = false;
    bool rdm = false;
    bool aes = false;  // with PMULL
    bool sha1 = false;
    bool sha256 = false;
};

/// On other processors every answer is no.
#if defined(__aarch64__)
ArmFeatures arm_features();
#else
constexpr ArmFeatures arm_features() { return {}; }
#endif

}  // namespace kiln
