#!/usr/bin/env bash
# Installs what is missing, builds build/kiln and runs it with these arguments.
# With KILN_PRESET=NAME, a file in scripts/targets, it cross-builds into build-NAME and runs that under an emulator.
set -euo pipefail
source "$(dirname "$(realpath "$0")")/scripts/setup.sh"

set_up build
[[ -f $build/build.ninja ]] || configure --preset "$preset" -DKILN_BUILD_TESTS=OFF
if [[ -f $build/$executable ]]; then
    log=$(ninja -C "$build" kiln kiln_runtime framework_cache </dev/null) || give_up "the build failed:"$'\n'"$log"
else
    say "building; this takes a few minutes, once"
    ninja -C "$build" kiln kiln_runtime framework_cache >&2 </dev/null
fi
run_kiln "$@"
