#!/usr/bin/env python3
"""Runs clang-format, clang-tidy, flake8 and mypy. Needs a configured build folder."""

import argparse
import itertools
import json
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from project import CACHE, CORES, KILN, ROOT, digest, includes

BATCH_SIZE = 8


def passes(*command: str | Path) -> bool:
    return subprocess.run(command, cwd=ROOT).returncode == 0


def windows_options() -> list[str]:
    """For the files in a folder named `windows`, which the native build does not compile."""
    library = max(Path("/usr/lib/gcc/x86_64-w64-mingw32").glob("*-posix")) / "include/c++"
    return ["--target=x86_64-w64-mingw32", "-std=c++20", "-D_WIN32_WINNT=0x0A00", "-DNOMINMAX", "-DWIN32_LEAN_AND_MEAN",
            f"-isystem{library}", f"-isystem{library}/x86_64-w64-mingw32", "-idirafter/usr/include",
            *(f"-I{ROOT / folder}" for folder in ("src", "include", "tests"))]


def project_files(paths: list[Path]) -> list[Path]:
    listing = subprocess.check_output(["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--",
                                       *(path.resolve() for path in paths)], cwd=ROOT, text=True)
    return sorted({ROOT / name for name in listing.split("\0") if (ROOT / name).is_file()})


def with_headers(source: Path) -> list[Path]:
    files = [source]
    for file in files:
        files.extend(header for header in includes(file) if header not in files)
    return files


class Tidy:
    """Remembers what passed, by content. Most of clang-tidy's time goes on system headers, so it reads a folder's files
    as one translation unit, and takes apart only a batch that fails: private names may clash. A file may lean on the
    includes of another in its batch, so the batches never depend on what is remembered."""

    def __init__(self) -> None:
        version = subprocess.check_output(["clang-tidy", "--version"])
        self.settings = version + (ROOT / ".clang-tidy").read_bytes()
        self.passed = CACHE / "lint"
        self.passed.mkdir(parents=True, exist_ok=True)
        # clang cannot read GCC's precompiled headers, and without them a missing include shows.
        self.commands = KILN.parent / "lint"
        self.commands.mkdir(exist_ok=True)
        # The other processor's backend is read as its cross-build compiles it.
        builds = [folder / "compile_commands.json" for folder in (ROOT / "build-arm64", KILN.parent)]
        entries = [entry for build in builds if build.exists() for entry in json.loads(build.read_text())]
        commands = json.dumps(list({entry["file"]: entry for entry in entries}.values()))
        backends = [ROOT / "src/backend" / name for name in ("x64", "arm64")]
        self.unbuilt = [folder for folder in backends if f"/backend/{folder.name}/" not in commands]
        for folder in self.unbuilt:
            print(f"clang-tidy skips {folder.relative_to(ROOT)}, since no build of it is configured")
        only_for_gcc = r"-include [^-]\S*cmake_pch.hxx\S*|-fno-instrument-functions"
        (self.commands / "compile_commands.json").write_text(re.sub(only_for_gcc, "", commands))

    def mark(self, batch: list[Path]) -> Path:
        files = [file for source in batch for file in with_headers(source)]
        return self.passed / digest(self.settings, *(file.read_bytes() for file in files))

    def check_batch(self, sources: list[Path]) -> bool:
        if not sources or self.mark(sources).exists():
            return True
        mark = self.mark(sources)
        options = ["-w", *(f"-include{source}" for source in sources[1:])]
        is_for_windows = "windows" in sources[0].relative_to(ROOT).parts
        flags = ["--", *windows_options()] if is_for_windows else [f"-p={self.commands}"]
        result = subprocess.run(["clang-tidy", "--quiet", sources[0], *(f"--extra-arg={option}" for option in options),
                                 *flags], capture_output=True, text=True)
        if result.returncode == 0:
            mark.touch()
            return True
        if len(sources) == 1:
            print(result.stdout or result.stderr, flush=True)
            return False
        errors = [line for line in result.stdout.splitlines() if ": error: " in line]
        blamed = [source for source in sources if any(line.startswith(f"{source}:") for line in errors)] or sources
        rest = [source for source in sources if source not in blamed]
        if not all([self.check_batch(batch) for batch in [rest, *([source] for source in blamed)]]):
            return False
        mark.touch()
        return True

    def check(self, sources: list[Path]) -> bool:
        sources = [source for source in sources if not any(folder in source.parents for folder in self.unbuilt)]
        batches = []
        for _, group in itertools.groupby(sorted(sources, key=lambda path: path.parent), key=lambda path: path.parent):
            folder = list(group)
            batches += [folder[start:start + BATCH_SIZE] for start in range(0, len(folder), BATCH_SIZE)]
        with ThreadPoolExecutor(CORES) as pool:
            return all(list(pool.map(self.check_batch, batches)))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="*", type=Path, help="files or folders; by default the whole project")
    files = project_files(parser.parse_args().paths)
    native = [file for file in files if file.suffix in (".cpp", ".hpp", ".c", ".h")]
    python = [file for file in files if file.suffix == ".py"]

    results = {}
    if native:
        results["clang-format"] = passes("clang-format", "--dry-run", "--Werror", *native)
        results["clang-tidy"] = Tidy().check([file for file in native if file.suffix == ".cpp"])
    if python:
        results["flake8"] = passes("flake8", *python)
        results["mypy"] = passes("mypy", "--strict", "--no-error-summary", "--cache-dir", CACHE / "mypy", *python)
    for tool, passed in results.items():
        print(f"{tool}: {'clean' if passed else 'FAILED'}")
    return 0 if all(results.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
