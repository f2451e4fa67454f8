#!/usr/bin/env python3
"""Builds libFuzzer targets under ASan and UBSan, and runs them one after another, starting from our own files.

What a target has learnt stays in build-fuzz/corpus for the next run. An input that fails is written to
build-fuzz/findings; `build-fuzz/tests/fuzz/fuzz_NAME FILE` runs it again.
"""

import argparse
import re
import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial

from project import ROOT, compile_csharp, digest

BUILD = ROOT / "build-fuzz"
# The last three would take more time than the targets do. Leaks are still looked for at the end.
OPTIONS = ["-timeout=30", "-print_final_stats=1", "-print_funcs=0", "-entropic=0", "-detect_leaks=0"]
SMALL_SOURCES = ["examples/hello.cs", "tests/inspect/sample.cs", "tests/types/samples.cs"]
LANGUAGE_AREAS = ["arithmetic", "arrays", "control", "dispatch", "exceptions", "generics", "memory", "statics",
                  "structs", "simd"]


def compiled(suffix: str) -> Iterator[bytes]:
    for source in SMALL_SOURCES:
        yield compile_csharp(ROOT / source).with_suffix(suffix).read_bytes()


def programs() -> Iterator[bytes]:
    for area in LANGUAGE_AREAS:
        for source in (ROOT / "tests/programs" / area).glob("*.cs"):
            yield compile_csharp(source).read_bytes()


def bodies() -> Iterator[bytes]:
    """What follows each pair of bytes that looks like a fat method header."""
    for assembly in compiled(".dll"):
        for header in re.finditer(rb"[\x03\x0b\x13\x1b]\x30", assembly):
            yield assembly[header.start():][:512]


def string_literals(folder: str) -> Iterator[bytes]:
    for test in (ROOT / folder).glob("*.cpp"):
        for raw, quoted in re.findall(rb'(?s)R"\((.*?)\)"|"((?:[^"\\\n]|\\.)*)"', test.read_bytes()):
            yield raw or quoted.replace(rb"\n", b"\n")


def elf_files() -> Iterator[bytes]:
    for options in (["-c"], ["-shared", "-nostdlib", "-fPIC", "-Wl,-z,noseparate-code,-z,norelro"]):
        subprocess.run(["cc", "-O1", *options, ROOT / "tests/fuzz/elf_seed.c", "-o", BUILD / "seed.elf"], check=True)
        yield (BUILD / "seed.elf").read_bytes()


SEEDS: dict[str, Callable[[], Iterator[bytes]]] = {
    "assembly": partial(compiled, ".dll"),
    "import": programs,
    "body": bodies,
    "pdb": partial(compiled, ".pdb"),
    "signature": partial(string_literals, "tests/abi"),
    "x86_text": partial(string_literals, "tests/assembler"),
    "elf": elf_files,
}


def fuzz(name: str, seconds: int) -> bool:
    subprocess.run(["ninja", "-C", BUILD, f"fuzz_{name}"], check=True)
    corpus = BUILD / "corpus" / name
    corpus.mkdir(parents=True, exist_ok=True)
    for seed in SEEDS[name]():
        (corpus / digest(seed)).write_bytes(seed)
    (BUILD / "findings").mkdir(exist_ok=True)
    options = [*OPTIONS, f"-max_total_time={seconds}", f"-artifact_prefix={BUILD}/findings/{name}-"]
    return subprocess.run([BUILD / f"tests/fuzz/fuzz_{name}", corpus, *options]).returncode == 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"{', '.join(SEEDS)}; by default all")
    parser.add_argument("--seconds", type=int, default=600, help="for each target")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(SEEDS):
        parser.error(f"no such target: {', '.join(sorted(unknown))}")
    if not (BUILD / "build.ninja").is_file():
        subprocess.run(["cmake", "--preset", "fuzz"], cwd=ROOT, check=True)
    if failed := [name for name in arguments.names or SEEDS if not fuzz(name, arguments.seconds)]:
        sys.exit(f"findings in {', '.join(failed)}")


if __name__ == "__main__":
    main()
