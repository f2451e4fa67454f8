#!/usr/bin/env bash
# Installs what is missing, builds build/kiln and runs it with these arguments.
set -euo pipefail
source "$(dirname "$(realpath "$0")")/scripts/setup.sh"

install_packages build
provide_sdk
[[ -f $root/build/build.ninja ]] || configure --preset release -DKILN_BUILD_TESTS=OFF
if [[ -x $root/build/kiln ]]; then
    log=$(ninja -C "$root/build" kiln kiln_runtime </dev/null) || give_up "the build failed:"$'\n'"$log"
else
    say "building; this takes a few minutes, once"
    ninja -C "$root/build" kiln kiln_runtime >&2 </dev/null
fi
exec "$root/build/kiln" "$@"
