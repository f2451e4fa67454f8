#!/usr/bin/env bash
# Wraps the command that precompiles a header. GCC's output differs from run to run, so ccache is told to hash a .sum
# file in its place, which this writes from the headers' contents.
set -euo pipefail
previous=
for argument; do
    [[ $previous == -o ]] && output=$argument
    [[ $previous == -MF ]] && dependencies=$argument
    previous=$argument
done
[[ $output == *.gch ]] || exec "$@"

# ccache would read the old one instead of the headers. Nor may it supply one made before a comment was changed, since
# `#pragma once` knows a file by its exact bytes.
rm -f "$output" "$output.sum"
CCACHE_RECACHE=1 "$@"
sed 's/^[^ ]*: //; s/\\$//' "$dependencies" | xargs cat | sha256sum >"$output.sum"
