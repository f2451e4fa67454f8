# x86-64 Windows, built with MinGW-w64 and run under wine. scripts/setup.sh says what these names are for.

target_packages=(g++-mingw-w64-x86-64-posix googletest libz-mingw-w64-dev lld llvm python3 wine wine64)
executable=kiln.exe
mingw=x86_64-w64-mingw32

# unpack_sources FOLDER PACKAGE...: the upstream sources of Debian's packages, with package lists of its own.
unpack_sources() {
    local apt=$1 list archive
    local options=(-qq -o "Dir::State=$apt" -o "Dir::State::status=/dev/null" -o "Dir::Cache=$apt"
        -o "Dir::Etc::SourceList=$apt/sources.list" -o "Dir::Etc::SourceParts=$apt/none" -o "APT::Sandbox::User=$(id -un)")
    list=$(apt-get indextargets --format 'deb-src [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $(REPO_URI) $(RELEASE) main' \
        'Label: Debian' 'Component: main' | sort -u)
    mkdir -p "$apt/lists/partial" "$apt/none"
    echo "$list" >"$apt/sources.list"
    apt-get "${options[@]}" update
    (cd "$apt" && apt-get "${options[@]}" source --tar-only "${@:2}" && for archive in *.orig.tar.*; do tar xf "$archive"; done)
}

# static_library FOLDER NAME COMPILER ARGUMENT...
static_library() {
    (cd "$(mktemp -d -p "$1/work")" && "$mingw-$3-posix" -c -ffunction-sections "${@:4}" && "$mingw-ar" rcs "$1/lib/lib$2.a" ./*.o)
}

fetch_target() {
    local work=$1/work name gtest=/usr/src/googletest/googletest
    mkdir -p "$1"/{bin,include,lib}
    ln -s "$(command -v ld.lld)" "$1/bin/ld.lld"

    # These headers are the same for every system. Zydis uses only the headers of Zycore.
    for name in CLI Zycore Zydis fmt nlohmann unicode xbyak; do ln -s "/usr/include/$name" "$1/include"; done
    ln -s "$gtest/include/gtest" "$1/include"
    unpack_sources "$work" fmtlib zydis
    local zydis=("$work"/*zydis-*/)
    static_library "$1" fmt g++ -O2 -std=c++20 -I"$1/include" "$work"/fmtlib-*/src/format.cc
    static_library "$1" Zydis gcc -O2 -DNDEBUG -DZYDIS_STATIC_BUILD -DZYCORE_STATIC_BUILD -I"$zydis/include" -I"$zydis/src" \
        -I"$1/include" "$zydis"/src/*.c
    static_library "$1" gtest g++ -std=c++20 -I"$1/include" -I"$gtest" "$gtest/src/gtest-all.cc"
    static_library "$1" gtest_main g++ -std=c++20 -I"$1/include" "$gtest/src/gtest_main.cc"
    rm -rf "$work"

    # The runtime pack, laid out as an installation.
    local version pack framework
    version=$(framework_version)
    pack=$(nuget_package Microsoft.NETCore.App.Runtime.win-x64 "$version")
    framework=$1/dotnet/shared/Microsoft.NETCore.App/$version
    mkdir -p "$framework" "$1/dotnet/host/fxr/$version"
    cp "$pack"/runtimes/win-x64/{lib/net10.0,native}/* "$framework"
    cp "$pack"/*.TXT "$1/dotnet"
    mv "$framework/hostfxr.dll" "$1/dotnet/host/fxr/$version"

    # No menus, and no offers to download Mono or Gecko.
    export WINEPREFIX=$1/wine WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml,winemenubuilder.exe='
    wine wineboot --init
    wine winecfg -v win10
    wine reg add 'HKLM\Software\Microsoft\Windows NT\CurrentVersion\AeDebug' /v Debugger /d false /f
    wineserver --wait
}

# The installation gets the build machine's SDK, and a `dotnet.exe` that runs it natively.
prepare_target() {
    local dotnet=$build/target/dotnet host=$root/scripts/targets/windows_dotnet name
    for name in sdk packs; do [[ -e $dotnet/$name ]] || ln -sfn "$DOTNET_ROOT/$name" "$dotnet/$name"; done
    if ! cmp -s "$host.c" "$dotnet/dotnet.c"; then
        "$mingw-gcc-posix" -O1 -municode -static "$host.c" \
            -DHOSTFXR="L\"host/fxr/$(framework_version)/hostfxr.dll\"" -o "$dotnet/dotnet.exe"
        cp "$host.c" "$dotnet/dotnet.c"
    fi
    # Debian's MinGW always runs GNU ld, which is a hundred times slower, unless the program that starts it is replaced.
    write_script "$build/target/bin/collect2" \
        'for word; do [[ $word == -fuse-ld=* ]] || words+=("$word"); done; exec ld.lld "${words[@]}"'
    write_script "$build/native-kiln" "$(printf '[[ -x %q ]] && exec %q "$@"\nKILN_PRESET=release exec %q "$@"' \
        "$root/build/kiln" "$root/build/kiln" "$root/run.sh")"
}

# The server and wine's services are started apart, or they would keep the program's output open after it has ended.
# So would the desktop's process, which COM starts, and which lasts while any program has a window. The lock makes
# programs that start together wait for all of that.
print_emulator() {
    printf 'export KILN_NATIVE_SDK=%q DOTNET_ROOT=${DOTNET_ROOT:-%q}\n' "$root/scripts/targets/windows_sdk.py" "$DOTNET_ROOT"
    cat <<'END'
export WINEPREFIX=$target/wine WINEDEBUG=${WINEDEBUG:--all} WINEDLLOVERRIDES='mshtml,winemenubuilder.exe,explorer.exe='
export DOTNET_ROOT_X64=${DOTNET_ROOT_X64:-Z:${target//\//\\}\\dotnet} LC_ALL=C.UTF-8
(ulimit -St hard && flock -o "$target/wine" sh -c 'cd /usr/lib/wine && ./wineserver64 -p60 && ./wine64 wineboot') \
    </dev/null &>/dev/null
exec /usr/lib/wine/wine64 "$@"
END
}
