#!/usr/bin/env bash
# Cross-builds tests/arm into build/arm and runs it under qemu-user. arm64 needs build/kiln, to compile C#.
# Usage: scripts/test_arm.sh [arm64] [armhf] [armel]    (all three by default)
set -euo pipefail
source "$(dirname "$(realpath "$0")")/setup.sh"
work=$root/build/arm

declare -A triplets=([arm64]=aarch64-linux-gnu [armhf]=arm-linux-gnueabihf [armel]=arm-linux-gnueabi)
libraries=(libvixl5 libvixl-dev libfmt9 libfmt-dev zlib1g zlib1g-dev)

# Unpacks the target's libraries, with package lists of its own so that the system's are left as they are.
make_sysroot() {
    local architecture=$1 sysroot=$2 apt=$work/apt-$1
    local options=(-qq -o "APT::Architecture=$architecture" -o "APT::Architectures=$architecture"
        -o "Dir::State=$apt" -o "Dir::State::status=$apt/status" -o "Dir::Cache=$apt" -o "APT::Sandbox::User=$(id -un)")
    rm -rf "$apt"
    mkdir -p "$apt/lists/partial"
    touch "$apt/status"
    apt-get "${options[@]}" update
    (cd "$apt" && apt-get "${options[@]}" download "${libraries[@]}")
    for package in "$apt"/*.deb; do dpkg -x "$package" "$apt/unpacked"; done
    # Some links are absolute, and would lead out of the sysroot.
    find "$apt/unpacked" -type l -lname '/*' | while read -r link; do
        ln -sfr "$apt/unpacked$(readlink "$link")" "$link"
    done
    mv "$apt/unpacked" "$sysroot"
    rm -rf "$apt"
}

test_on() {
    local architecture=$1
    local triplet=${triplets[$architecture]:?"no such architecture: use arm64, armhf or armel"}
    local sysroot=$work/sysroot-$architecture build=$work/$architecture
    local managed=()
    if [[ $architecture == arm64 ]]; then
        provide_sdk
        local frameworks=("$DOTNET_ROOT"/shared/Microsoft.NETCore.App/10.*) program
        program=$("${KILN_BUILD_DIR:-$root/build}/kiln" compile "$root/tests/arm/program.cs")
        managed=(-DKILN_FRAMEWORK="${frameworks[-1]}" -DKILN_PROGRAM="$program")
    fi
    [[ -d $sysroot ]] || make_sysroot "$architecture" "$sysroot"
    cmake -S "$root/tests/arm" -B "$build" -G Ninja --toolchain "$root/cmake/CrossArm.cmake" --log-level WARNING \
        -Wno-dev -DKILN_TRIPLET="$triplet" -DKILN_SYSROOT="$sysroot" "${managed[@]}" \
        -DCMAKE_CXX_COMPILER_LAUNCHER="env;CCACHE_BASEDIR=$root;CCACHE_PCH_EXTSUM=1;CCACHE_SLOPPINESS=pch_defines,time_macros;ccache"
    cmake --build "$build" -- -k 0
    ctest --test-dir "$build" --output-on-failure --no-tests=error
}

(($# > 0)) || set -- arm64 armhf armel
for architecture in "$@"; do test_on "$architecture"; done
