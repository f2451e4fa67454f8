#!/usr/bin/env bash
# Installs what is missing, builds everything and runs every test. Arguments go to ctest: `./test.sh -R gc`.
# KILN_PRESET=asan or tsan does the same under a sanitizer, in build-asan or build-tsan. KILN_PRESET=NAME, a file in
# scripts/targets, cross-builds into build-NAME and runs the tests under an emulator.
# With `--short` first, it builds only the target short_tests and runs the tests labelled short.
set -euo pipefail
source "$(dirname "$(realpath "$0")")/scripts/setup.sh"
cd "$root"
launcher=()
goal=all
if [[ ${1:-} == --short ]]; then
    goal=short_tests
    set -- --label-regex '^short$' "${@:2}"
fi

set_up all
configure --preset "$preset" -DKILN_BUILD_TESTS=ON
cmake --build --preset "$preset" --parallel "$(nproc)" --target "$goal"
# GCC's sanitizers fail to start where addresses are as random as on recent kernels.
[[ $preset != ?san ]] || launcher=(setarch --addr-no-randomize)
"${launcher[@]}" ctest --preset "$preset" --parallel "$(nproc)" "$@"
