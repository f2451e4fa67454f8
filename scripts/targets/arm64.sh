# AArch64 Linux, under qemu-user. scripts/setup.sh says what these names are for.
source "$root/scripts/sysroot.sh"

target_packages=(g++-aarch64-linux-gnu python3 qemu-user)

fetch_target() {
    unpack_packages arm64 "$1/sysroot" libfmt9 libfmt-dev libgtest-dev libicu72 libssl3 libvixl5 libvixl-dev \
        libzycore1.4 libzycore-dev libzydis4.0 libzydis-dev zlib1g zlib1g-dev
    ln -s /usr/aarch64-linux-gnu/lib/*.so.* "$1/sysroot/lib"
    # qemu shows a program the sysroot's copy of any path that it has.
    rm -rf "$1"/sysroot/{etc,usr/share,usr/src}

    # The runtime pack, laid out as an installation. Its `dotnet` runs Arm's CoreCLR, for the tests to compare with.
    local version pack framework
    version=$(framework_version)
    pack=$(nuget_package Microsoft.NETCore.App.Runtime.linux-arm64 "$version")
    framework=$1/dotnet/shared/Microsoft.NETCore.App/$version
    mkdir -p "$framework" "$1/dotnet/host/fxr/$version"
    cp "$pack"/runtimes/linux-arm64/{lib/net10.0,native}/* "$framework"
    cp "$pack"/*.TXT "$1/dotnet"
    mv "$framework/libhostfxr.so" "$1/dotnet/host/fxr/$version"
    aarch64-linux-gnu-gcc -x c - -o "$1/dotnet/dotnet" -L"$1/dotnet/host/fxr/$version" -lhostfxr \
        -Wl,-rpath,"\$ORIGIN/host/fxr/$version" \
        <<<'int hostfxr_main(int, char**); int main(int count, char** words) { return hostfxr_main(count, words); }'
}

# DOTNET_ROOT still names the build machine's SDK, whose compiler a program under qemu starts natively.
# qemu's default processor has slow pointer authentication and SVE. QEMU_CPU=cortex-a53 is one without LSE atomics.
print_emulator() {
    echo 'export DOTNET_ROOT_ARM64=${DOTNET_ROOT_ARM64:-$target/dotnet} QEMU_CPU=${QEMU_CPU:-neoverse-n1}'
    printf 'export KILN_SLOWDOWN=20 KILN_COMMAND=%q\n' "$build/$runner"
    echo 'exec qemu-aarch64 -L "$target/sysroot" "$@"'
}
