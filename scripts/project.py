"""What the scripts share: the tree's files, their includes, the cache, and compiled C#."""

import functools
import hashlib
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CACHE = Path(os.environ.get("KILN_CACHE") or Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "kiln")
KILN = Path(os.environ.get("KILN_BUILD_DIR") or ROOT / "build") / "kiln"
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
    rows = re.findall(r'^    \{"([a-z-]+)", ', (ROOT / "src/opt/optimizer.cpp").read_text(), re.MULTILINE)
    return sorted(set(rows[:-1]))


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


def sdk() -> Path:
    return max(dotnet().parent.glob("sdk/10.*"))


def reference_folder() -> Path:
    """Holds the reference assemblies of the framework."""
    return max(dotnet().parent.glob("packs/Microsoft.NETCore.App.Ref/10.*/ref/net10.0"))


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
    result = subprocess.run([KILN, "compile", copy], capture_output=True, text=True,
                            env={**os.environ, "KILN_COMPILER_SERVER": "1", "DOTNET_TieredPGO": "0"})
    if result.returncode != 0:
        raise CompileError(result.stderr.replace(str(copy), str(source)))
    return Path(result.stdout.rstrip("\n"))


def compile_against_sdk_libraries(source: Path, libraries: list[str]) -> Path:
    """Like compile_csharp, for a program that uses libraries which ship inside the SDK. They are put beside it."""
    folder = CACHE / "with-libraries" / digest(source.read_bytes(), bytes(sdk()))
    assembly = folder / f"{source.stem}.dll"
    configuration = assembly.with_suffix(".runtimeconfig.json")
    if configuration.is_file():
        return assembly
    folder.mkdir(parents=True, exist_ok=True)
    used = [*reference_folder().glob("*.dll"), *(shutil.copy(sdk() / library, folder) for library in libraries)]
    result = subprocess.run([dotnet(), sdk() / "Roslyn/bincore/csc.dll", "-nologo", "-optimize+", "-nullable:enable",
                             f"-out:{assembly}", *(f"-r:{path}" for path in used), source],
                            capture_output=True, text=True)
    if result.returncode != 0:
        raise CompileError(result.stdout)
    configuration.write_text(RUNTIME_CONFIGURATION)
    return assembly
