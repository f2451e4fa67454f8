#include "os/arm_features.hpp"

#if defined(__aarch64__)

#include <sys/auxv.h>

namespace kiln {

ArmFeatures arm_features() {
    const unsigned long present = getauxval(AT_HWCAP);
    auto has = [&](unsigned long bits) { return (present & bits) == bits; };
    return {.atomics = has(HWCAP_ATOMICS),
            .misaligned_atomics = has(HWCAP_USCAT),
            .rcpc = has(HWCAP_LRCPC),
            .crc32 = has(HWCAP_CRC32),
            .dot_product = has(HWCAP_ASIMDDP),
            .rdm = has(HWCAP_ASIMDRDM),
            .aes = has(HWCAP_AES | HWCAP_PMULL),
            .sha1 = has(HWCAP_SHA1),
            .sha256 = has(HWCAP_SHA2)};
}

}  // namespace kiln

#endif
