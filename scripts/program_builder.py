"""Turns a test program, in C# or CIL, into an assembly in the cache, with its libraries beside it."""

import functools
import platform
import shutil
import subprocess
import tempfile
import threading
from pathlib import Path

from project import (CACHE, RUNTIME_CONFIGURATION, CompileError, Unavailable, compile_csharp, digest, dotnet,
                     nuget_package, reference_folder, sdk)

ILASM_VERSION = "10.0.12"
IMPLICIT_USINGS = "".join(f"global using System{name};\n" for name in
                          ["", ".Collections.Generic", ".IO", ".Linq", ".Net.Http", ".Threading", ".Threading.Tasks"])

restoring = threading.Lock()


@functools.cache
def find_ilasm() -> Path | Unavailable:
    """A failure is returned, so that it is remembered too."""
    system = "linux-arm64" if platform.machine() == "aarch64" else "linux-x64"
    try:
        package = nuget_package(f"runtime.{system}.Microsoft.NETCore.ILAsm", ILASM_VERSION)
    except Unavailable as reason:
        return reason
    return package / "runtimes" / system / "native/ilasm"


def run_compiler(command: list[str | Path]) -> None:
    result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if result.returncode != 0:
        raise CompileError(result.stdout)


def assemble(source: Path, assembly: Path, kind: str) -> None:
    with restoring:
        ilasm = find_ilasm()
    if isinstance(ilasm, Unavailable):
        raise ilasm
    run_compiler([ilasm, "-quiet", "-nologo", "-exe" if kind == "exe" else "-dll", f"-output={assembly}", source])


def compile_with(source: Path, assembly: Path, kind: str, references: list[Path]) -> None:
    with tempfile.NamedTemporaryFile("w", suffix=".cs") as usings:
        print(IMPLICIT_USINGS, file=usings, flush=True)
        run_compiler([dotnet(), sdk() / "Roslyn/bincore/csc.dll", "-nologo", "-shared", "-keepalive:20", "-optimize+",
                      "-unsafe", "-nullable:enable", "-warn:0", f"-target:{kind}", f"-out:{assembly}",
                      *(f"-r:{path}" for path in [*reference_folder().glob("*.dll"), *references]),
                      source, usings.name])


def build_assembly(source: Path, assembly: Path, kind: str, references: list[Path]) -> Path:
    assembly.parent.mkdir(parents=True, exist_ok=True)
    if source.suffix == ".il":
        assemble(source, assembly, kind)
    else:
        compile_with(source, assembly, kind, references)
    return assembly


def build_program(source: Path, libraries: list[str], sdk_libraries: list[str]) -> Path:
    """`libraries` are sources in the folder `libraries` beside the program; `sdk_libraries` ship inside the SDK."""
    if source.suffix == ".cs" and not libraries and not sdk_libraries:
        return compile_csharp(source)
    library_sources = {name: source.parent / "libraries" / name for name in libraries}
    texts = [path.read_bytes() for path in [source, *library_sources.values(), Path(__file__)]]
    folder = CACHE / "programs" / digest(*texts, source.name.encode(), bytes(sdk()))
    assembly = folder / f"{source.stem}.dll"
    if assembly.is_file():
        return assembly

    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        draft = Path(scratch, "draft")
        draft.mkdir()
        references = [Path(shutil.copy(sdk() / library, draft)) for library in sdk_libraries]
        for name, path in library_sources.items():
            references.append(build_assembly(path, (draft / name).with_suffix(".dll"), "library", references))
        built = build_assembly(source, draft / assembly.name, "exe", references)
        built.with_suffix(".runtimeconfig.json").write_text(RUNTIME_CONFIGURATION)
        try:
            draft.rename(folder)
        except OSError:
            if not assembly.is_file():  # else another process was quicker
                raise
    return assembly
