#pragma once

namespace kiln {

/// A C calling convention.
enum class Abi {
    sysv,              ///< x86-64 System V: Linux, the BSDs, macOS
    win64,             ///< Microsoft x64; `__attribute__((ms_abi))` elsewhere
    aarch64,           ///< AAPCS64, as on Linux
    arm32_hard_float,  ///< AAPCS with floating-point values in VFP registers (armhf)
    arm32_soft_float,  ///< AAPCS with floating-point values in core registers (armel)
};

/// The convention of the C++ code that includes this header.
#if defined(_WIN64)
inline constexpr Abi host_abi = Abi::win64;
#elif defined(__x86_64__)
inline constexpr Abi host_abi = Abi::sysv;
#elif defined(__aarch64__)
inline constexpr Abi host_abi = Abi::aarch64;
#elif defined(__arm__) && defined(__ARM_PCS_VFP)
inline constexpr Abi host_abi = Abi::arm32_hard_float;
#elif defined(__arm__)
inline constexpr Abi host_abi = Abi::arm32_soft_float;
#else
#error "kiln supports x86-64, AArch64 and ARM32"
#endif

}  // namespace kiln
