# Set-up shared by run.sh and test.sh, which source this file. Reports on standard error, and does nothing twice.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

say() { echo "kiln set-up: $*" >&2; }

give_up() {
    say "$@"
    exit 2
}

# install_packages build|all: the first section of packages.txt, or all of it.
install_packages() {
    local filter='/^#/d' wanted missing as_root=()
    [[ $1 == all ]] || filter+=';/^$/Q'
    wanted=$(sed "$filter" "$root/scripts/packages.txt" | xargs -n1 | sort -u)
    if ! command -v dpkg-query >/dev/null; then
        [[ -d $root/build ]] || say "this is not Debian; install the equivalents of:" $wanted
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
