#!/usr/bin/env bash
# check.sh installed|fetched BUILD: uses kiln as another project would, from a folder outside the checkout.
set -euo pipefail
root=$(realpath "$(dirname "$0")/../..")
build=$(realpath "$2")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp -r "$root/tests/packaging" "$work/consumer"
cd "$work"

expect() {
    local printed
    printed=$("${@:2}")
    [[ $printed == "$1" ]] || { echo "${*:2} printed '$printed', not '$1'"; exit 1; }
}

installed() {
    local hello=$root/examples/hello.cs greeting="Hello from kiln!"
    cmake --install "$build" --prefix "$work/first" >/dev/null
    mv first prefix
    expect "$greeting" prefix/bin/kiln run "$hello"
    [[ ! -f $build/framework.kiln-code ]] || KILN_CACHE=$work/empty prefix/bin/kiln run --stats "$hello" 2>&1 | grep ^cached
    echo 'Console.Write(new Kiln.X86.Assembler("mov eax, 44; ret").ToFunction<int>().Invoke());' >toolkit.cs
    expect 44 prefix/bin/kiln run toolkit.cs

    cmake -S consumer -B found -G Ninja -DCMAKE_PREFIX_PATH="$work/prefix"
    cmake --build found
    expect 44 env DOTNET_ROOT=/absent found/toolkit_host
    expect 44 found/shared_host
    expect "$greeting" found/engine_loader found/libengine.so "$hello"
    expect "$greeting" found/c_host "$hello"

    export PKG_CONFIG_PATH=$work/prefix/lib/pkgconfig
    c++ -std=c++20 -shared -fPIC -Wl,--no-undefined consumer/engine.cpp -o libengine.so $(pkg-config --cflags --libs kiln)
    expect "$greeting" found/engine_loader ./libengine.so "$hello"
    cc -std=c99 consumer/c_host.c -o c_host $(pkg-config --cflags --libs kiln-c)
    expect "$greeting" env LD_LIBRARY_PATH=prefix/lib ./c_host "$hello"

    cpack --config "$build/CPackConfig.cmake" -B packages >/dev/null
    dpkg-deb --extract packages/*.deb deb
    tar -xf packages/*.tar.gz
    expect "$greeting" deb/usr/bin/kiln run "$hello"
    [[ -d deb/usr/share/kiln/tour && ! -e deb/usr/lib/kiln ]]
    expect "$greeting" env LD_LIBRARY_PATH=deb/usr/lib ./c_host "$hello"
    expect "$greeting" kiln-*/bin/kiln run "$hello"
}

# Builds the toolkit alone, since the runtime would take minutes and is put together in the same way.
fetched() {
    export CMAKE_CXX_COMPILER_LAUNCHER=ccache CCACHE_BASEDIR=$work
    export CCACHE_PCH_EXTSUM=1 CCACHE_SLOPPINESS=pch_defines,time_macros
    cmake -S consumer -B fetched -G Ninja -DKILN_REPOSITORY="file://$root" -DKILN_COMMIT="$(git -C "$root" rev-parse HEAD)"
    cmake --build fetched --target toolkit_host --parallel "$(nproc)"
    expect 44 fetched/toolkit_host
}

"$1"
