"""What the scripts share: the tree's files, their includes, the cache, compiled C#, and NuGet packages."""

import functools
import hashlib
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CACHE = Path(os.environ.get("KILN_CACHE") or Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "kiln")
PRESET = os.environ.get("KILN_PRESET") or "release"
BUILD = Path(os.environ.get("KILN_BUILD_DIR") or ROOT / ("build" if PRESET == "release" else f"build-{PRESET}"))
# Set-up writes these scripts into a cross build. A target that cannot start this machine's SDK adds `native-kiln`.
EMULATOR = [BUILD / "emulate"] if (BUILD / "emulate").exists() else []
KILN = BUILD / ("run-kiln" if EMULATOR else "kiln")
COMPILING_KILN = BUILD / "native-kiln" if (BUILD / "native-kiln").exists() else KILN
SYSTEM = "windows" if (BUILD / "target/dotnet/dotnet.exe").exists() else "linux"
WORKLOADS = ROOT / "benchmarks/workloads"
CORES = len(os.sched_getaffinity(0))
RUNTIME_CONFIGURATION = '{"runtimeOptions": {"framework": {"name": "Microsoft.NETCore.App", "version": "10.0.0"}}}'

INCLUDE = re.compile(r'^\s*#\s*include\s*["<]([^">]+)[">]', re.MULTILINE)


@functools.cache
def includes(file: Path) -> list[Path]:
    """The project's own files that `file` includes directly."""
    folders = [file.parent, ROOT / "src", ROOT / "include", ROOT / "tests", ROOT / "benchmarks"]
    candidates = (folder / name for name in INCLUDE.findall(file.read_text()) for folder in folders)
    return [path.resolve() for path in candidates if path.is_file()]


def optional_passes() -> list[str]:
    """The passes of the optimiser that `KILN_DEBUG=skip=` can leave out."""
    # The rows that cannot be skipped start with `.name =`.
    return sorted(set(re.findall(r'^    \{"([a-z-]+)", ', (ROOT / "src/opt/pipeline.hpp").read_text(), re.MULTILINE)))


def digest(*parts: bytes) -> str:
    return hashlib.sha256(b"".join(hashlib.sha256(part).digest() for part in parts)).hexdigest()[:32]


def dotnet() -> Path:
    """The `dotnet` host: in DOTNET_ROOT, else on PATH, else the copy that set-up installed."""
    if root := os.environ.get("DOTNET_ROOT"):
        return Path(root) / "dotnet"
    host = Path(shutil.which("dotnet") or ROOT / ".deps/dotnet/lib/dotnet/dotnet").resolve()
    if not host.is_file():
        sys.exit("cannot find dotnet: run ./run.sh first, or set DOTNET_ROOT")
    return host


@functools.cache
@functools.cache
def processor() -> str:
    """What kiln was built for: `x64` or `arm64`."""
    header = (BUILD / "kiln").read_bytes()[:20] if (BUILD / "kiln").is_file() else b""
    return "arm64" if header.startswith(b"\x7fELF") and header[18] == 183 else "x64"


def oracle() -> list[str | Path]:
    """The command that runs an assembly on Microsoft's runtime, for the system that kiln was built for."""
    hosts = [BUILD / "target/dotnet" / name for name in ("dotnet.exe", "dotnet")]
    return [*EMULATOR, next(filter(Path.is_file, hosts))] if EMULATOR else [dotnet()]


def newest_version(folder: Path) -> Path:
    """As kiln chooses: the newest release of .NET 10, else the newest preview."""
    return max(folder.glob("10.*"), key=lambda path: ("-" not in path.name, [*map(int, re.findall(r"\d+", path.name))]))


def sdk() -> Path:
    return newest_version(dotnet().parent / "sdk")


def reference_folder() -> Path:
    """Holds the reference assemblies of the framework."""
    return newest_version(dotnet().parent / "packs/Microsoft.NETCore.App.Ref") / "ref/net10.0"


class CompileError(Exception):
    pass


def compile_csharp(source: Path) -> Path:
    """Returns the assembly. A copy named after its content is compiled, so that all checkouts share the result."""
    text = source.read_bytes()
    copy = CACHE / "sources" / digest(text) / source.name
    if not copy.is_file():
        copy.parent.mkdir(parents=True, exist_ok=True)
        draft = copy.with_suffix(f".{os.getpid()}")
        draft.write_bytes(text)
        draft.replace(copy)
    result = subprocess.run([COMPILING_KILN, "compile", copy], capture_output=True, text=True,
                            env={**os.environ, "KILN_COMPILER_SERVER": "1", "DOTNET_TieredPGO": "0"})
    if result.returncode != 0:
        raise CompileError(result.stderr.replace(str(copy), str(source)))
    return Path(result.stdout.rstrip("\n"))


class Unavailable(Exception):
    """Something that a test needs cannot be had on this machine, so the test is skipped."""


def nuget_package(name: str, version: str) -> Path:
    """The folder of a package, which the SDK restores into the cache on first use."""
    folder = CACHE / "packages" / name.lower() / version
    if (folder / ".nupkg.metadata").is_file():  # NuGet writes it last
        return folder
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "restore.csproj").write_text(
            '<Project Sdk="Microsoft.NET.Sdk"><PropertyGroup><TargetFramework>net10.0</TargetFramework></PropertyGroup>'
            f'<ItemGroup><PackageDownload Include="{name}" Version="[{version}]"/></ItemGroup></Project>')
        result = subprocess.run([dotnet(), "restore", "--packages", CACHE / "packages", "--disable-build-servers"],
                                cwd=scratch, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if result.returncode != 0:
        cause = re.search(r"error .*", result.stdout)
        raise Unavailable(f"cannot restore {name} {version}: {cause[0] if cause else result.stdout.strip()}")
    return folder
