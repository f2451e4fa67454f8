#!/usr/bin/env bash
# Installs what is missing, builds everything and runs every test. Arguments go to ctest: `./test.sh -R gc`.
# KILN_PRESET=asan or tsan does the same under a sanitizer, in build-asan or build-tsan.
set -euo pipefail
source "$(dirname "$(realpath "$0")")/scripts/setup.sh"
cd "$root"
preset=${KILN_PRESET:-release}
launcher=()

install_packages all
provide_sdk
configure --preset "$preset" -DKILN_BUILD_TESTS=ON
cmake --build --preset "$preset" --parallel "$(nproc)"
# GCC's sanitizers fail to start where addresses are as random as on recent kernels.
[[ $preset == release ]] || launcher=(setarch --addr-no-randomize)
"${launcher[@]}" ctest --preset "$preset" --parallel "$(nproc)" "$@"
