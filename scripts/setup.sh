# Set-up shared by run.sh and test.sh, which source this file. Reports on standard error, and does nothing twice.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
preset=${KILN_PRESET:-release}
build=$root/build
[[ $preset == release ]] || build+=-$preset
cache=${KILN_CACHE:-${XDG_CACHE_HOME:-${HOME:-$root/.deps}/.cache}/kiln}

say() { echo "kiln set-up: $*" >&2; }

give_up() {
    say "$@"
    exit 2
}

# install_packages build|all: the first section of packages.txt, or all of it; and those of the target.
install_packages() {
    local filter='/^#/d' wanted missing as_root=()
    [[ $1 == all ]] || filter+=';/^$/Q'
    # Other builds of Node.js have npm inside, and Debian's package would replace them.
    ! command -v npm >/dev/null || filter+=';/^npm$/d'
    filter+=";s/ \[$(uname -m)\]//;/\[/d"
    wanted=$({ sed "$filter" "$root/scripts/packages.txt"; echo "${target_packages[@]}"; } | xargs -n1 | sort -u)
    if ! command -v dpkg-query >/dev/null; then
        [[ -d $build ]] || say "this is not Debian; install the equivalents of:" $wanted
        return
    fi
    missing=$(comm -23 <(echo "$wanted") <(dpkg-query -W -f '${db:Status-Status} ${Package}\n' |
        sed -n 's/^installed //p' | sort -u))
    [[ -n $missing ]] || return 0

    say "installing" $missing
    if ((EUID != 0)); then
        command -v sudo >/dev/null || give_up "as root, run: apt-get install" $missing
        as_root=(sudo)
    fi
    "${as_root[@]}" apt-get update -qq >&2 </dev/null
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends \
        -o DPkg::Lock::Timeout=300 $missing >&2 </dev/null
}

has_sdk() { compgen -G "$1/sdk/10.*/Roslyn/bincore/csc.dll" >/dev/null; }

# Exports DOTNET_ROOT: the user's .NET 10 SDK if there is one, else conda-forge's, in .deps.
provide_sdk() {
    if [[ -n ${DOTNET_ROOT:-} ]]; then
        has_sdk "$DOTNET_ROOT" && return
        say "there is no .NET 10 SDK in $DOTNET_ROOT, which DOTNET_ROOT names; looking elsewhere"
    fi
    local own=$root/.deps/dotnet/lib/dotnet host installer log
    host=$(command -v dotnet) && host=$(dirname "$(realpath "$host")")
    for DOTNET_ROOT in "$host" /usr/share/dotnet /usr/lib/dotnet "${HOME:-}/.dotnet" "$own"; do
        export DOTNET_ROOT
        has_sdk "$DOTNET_ROOT" && return
    done
    installer=$(command -v micromamba || command -v conda) ||
        give_up "kiln needs the .NET 10 SDK. Install it from https://dotnet.microsoft.com/download (and set" \
            "DOTNET_ROOT if \`dotnet\` is not on PATH), or install micromamba or conda and run this again."
    say "installing the .NET 10 SDK from conda-forge into .deps"
    rm -rf "$root/.deps/dotnet"
    log=$("$installer" create -y -p "$root/.deps/dotnet" --override-channels -c conda-forge dotnet-sdk=10 2>&1 </dev/null) ||
        give_up "$installer failed:"$'\n'"$log"
}

configure() { cmake -S "$root" --log-level=WARNING "$@" >&2; }

# Prints the folder of a NuGet package, which is restored into the cache on first use. Usage: nuget_package NAME VERSION
nuget_package() { PYTHONPATH=$root/scripts python3 -c 'import sys, project; print(project.nuget_package(*sys.argv[1:]))' "$@"; }

# Prints the version of the newest .NET 10 framework in DOTNET_ROOT.
framework_version() { (cd "$DOTNET_ROOT/shared/Microsoft.NETCore.App" && ls -dv 10.* | tail -1); }

# A cross target is a preset and a file, scripts/targets/NAME.sh, which may replace each of these.
target_packages=()                            # Debian packages for the build machine
executable=kiln                               # the command's file in the build folder
fetch_target() { :; }                         # fills the folder $1, once: libraries, a framework
print_emulator() { echo 'exec "$@"'; }        # shell text that runs the target's program "$@"; $target is that folder
prepare_target() { :; }                       # anything else, on every run
run_kiln() { exec "$build/$runner" "$@"; }    # the last step of run.sh

target_script=$root/scripts/targets/$preset.sh
runner=kiln
if [[ -f $target_script ]]; then
    runner=run-kiln
    source "$target_script"
fi

# Leaves a file that is up to date alone, since it may be running.
write_script() {
    local text=$'#!/usr/bin/env bash\n'$2
    [[ -f $1 && $(<"$1") == "$text" ]] || { echo "$text" >"$1.$$" && chmod +x "$1.$$" && mv "$1.$$" "$1"; }
}

# Gives the build folder `target`, a link to what was fetched, which all checkouts share; `emulate`, which runs any of
# the target's programs; and `run-kiln`.
provide_target() {
    local name folder
    name=$preset-$({ framework_version; declare -f fetch_target; } | sha256sum | cut -c1-12)
    folder=$cache/targets/$name
    mkdir -p "$build"
    if [[ ! -d $build/target || $(readlink "$build/target") != */"$name" ]]; then
        mkdir -p "$cache/targets"
        (
            flock 9
            [[ ! -d $folder ]] || exit 0
            say "fetching what $preset needs into $folder"
            rm -rf "$folder.draft"
            mkdir "$folder.draft"
            fetch_target "$folder.draft" >&2 </dev/null 9>&-
            mv "$folder.draft" "$folder"
        ) 9>"$cache/targets/$preset.lock"
        ln -sfn "$(realpath "$folder")" "$build/target"
    fi
    write_script "$build/emulate" "$(printf 'target=%q\n' "$(realpath "$build/target")" && print_emulator)"
    write_script "$build/run-kiln" "$(printf 'exec %q %q "$@"' "$build/emulate" "$build/$executable")"
    prepare_target
}

# set_up build|all
set_up() {
    grep -qF "\"name\": \"$preset\"" "$root/CMakePresets.json" || give_up "KILN_PRESET=$preset is not in CMakePresets.json"
    install_packages "$1"
    provide_sdk
    # The build fills this again, for a framework that has been updated.
    [[ $build/framework.kiln-code -nt $DOTNET_ROOT/shared/Microsoft.NETCore.App ]] || rm -f "$build/framework.kiln-code"
    [[ ! -f $target_script ]] || provide_target
}
