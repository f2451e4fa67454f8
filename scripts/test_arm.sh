#!/usr/bin/env bash
# Cross-builds tests/arm, the call stubs for 32-bit Arm, into build/arm and runs it under qemu-user.
# Usage: scripts/test_arm.sh [armhf] [armel]    (both by default)
set -euo pipefail
source "$(dirname "$(realpath "$0")")/setup.sh"
source "$root/scripts/sysroot.sh"
work=$root/build/arm

declare -A triplets=([armhf]=arm-linux-gnueabihf [armel]=arm-linux-gnueabi)

test_on() {
    local architecture=$1
    local triplet=${triplets[$architecture]:?"no such architecture: use armhf or armel"}
    local sysroot=$work/sysroot-$architecture build=$work/$architecture
    [[ -d $sysroot ]] || unpack_packages "$architecture" "$sysroot" libvixl5 libvixl-dev libfmt9 libfmt-dev
    cmake -S "$root/tests/arm" -B "$build" -G Ninja --toolchain "$root/cmake/CrossArm.cmake" --log-level WARNING \
        -Wno-dev -DKILN_TRIPLET="$triplet" -DKILN_SYSROOT="$sysroot" \
        -DCMAKE_CXX_COMPILER_LAUNCHER="env;CCACHE_BASEDIR=$root;CCACHE_PCH_EXTSUM=1;CCACHE_SLOPPINESS=pch_defines,time_macros;ccache"
    cmake --build "$build" -- -k 0
    ctest --test-dir "$build" --output-on-failure --no-tests=error
}

(($# > 0)) || set -- armhf armel
for architecture in "$@"; do test_on "$architecture"; done
