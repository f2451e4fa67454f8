#!/usr/bin/env python3
"""Runs the C# and CIL programs of tests/programs in every tier, and compares their output with their .expected files.

A status other than 0 is the last line of that file: `[exit 100]`. Where dotnet's own output differs on Arm, there is a
NAME.arm64.expected too. On Windows, line endings are ignored, and a program that does not match its file is compared
with Windows' dotnet, unless it fails there. A comment line in a program may say:
  // system: linux: REASON  run only on this one, linux or windows; the reason is optional
  // processor: x64         run only on this one, x64 or arm64
  // tiers: jit auto        run in these tiers only
  // not on dotnet: REASON  dotnet is no oracle for this program
  // not under tsan: REASON it cannot run under that sanitizer, or under asan
  // stack-sensitive        it sees when objects die, so it gets a second try; under a sanitizer, whose frames delay
                            that, only its status counts
  // references: A.dll      compile it against these libraries of the SDK's own
  // libraries: a.il d/b.cs build these from AREA/libraries, in order, as a.dll and d/b.dll beside the program;
                            C# may refer to all that come before it
"""

import argparse
import difflib
import functools
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path

from program_builder import build_program
from project import (BUILD, CORES, EMULATOR, KILN, ROOT, SYSTEM, WORKLOADS, CompileError, Unavailable, optional_passes,
                     oracle, processor)

PROGRAMS = ROOT / "tests/programs"
SANITIZER = os.environ.get("KILN_SANITIZER")  # set by the test presets
ORACLE_SECONDS = 60  # under wine, dotnet may never manage to stop a thread that spins


@dataclass
class Engine:
    name: str
    command: list[str | Path]
    debug: list[str] = field(default_factory=list)
    cache: Path | None = None


TIERS = [
    Engine("interp", [KILN, "run", "--tier", "interp"]),
    Engine("jit", [KILN, "run", "--tier", "jit"]),
    Engine("auto", [KILN, "run", "--tier", "auto"]),
    Engine("eager", [KILN, "run", "--tier", "auto"], ["eager-tiers"]),
]


def directive(source: Path, name: str) -> str | None:
    match = re.search(rf"^// {name}: (.*)$", source.read_text(), re.MULTILINE)
    return match[1] if match else None


def applies(engine: Engine, source: Path) -> bool:
    if directive(source, "processor") not in (None, processor()):
        return False
    if engine.name == "dotnet":
        return directive(source, "not on dotnet") is None
    if SANITIZER and directive(source, f"not under {SANITIZER}"):
        return False
    return engine.name in (directive(source, "tiers") or engine.name).split()


def with_plain_endings(text: str) -> str:
    return text.replace("\r\n", "\n") if SYSTEM == "windows" else text


@functools.cache
def outcome_on_dotnet(assembly: Path) -> str:
    return run(Engine("dotnet", oracle()), assembly, ORACLE_SECONDS)[0]


def run(engine: Engine, assembly: Path, timeout: float) -> tuple[str, str]:
    """Returns the outcome, in the form of an .expected file, and standard error."""
    debug = ",".join(filter(None, [os.environ.get("KILN_DEBUG"), *engine.debug]))
    settings = {"KILN_DEBUG": debug} | ({"KILN_CACHE": str(engine.cache)} if engine.cache else {})
    options = [] if engine.cache or engine.name == "dotnet" else ["--no-cache"]
    try:
        result = subprocess.run([*engine.command, *options, assembly], capture_output=True, stdin=subprocess.DEVNULL,
                                cwd=ROOT, env=os.environ | settings, timeout=timeout)
    except subprocess.TimeoutExpired as expired:
        return (expired.stdout or b"").decode(errors="replace") + "[timed out]\n", ""
    status = f"[exit {result.returncode}]\n" if result.returncode else ""
    return with_plain_endings(result.stdout.decode(errors="replace")) + status, result.stderr.decode(errors="replace")


def ending(outcome: str) -> str:
    return "".join(re.findall(r"\[(?:exit -?\d+|timed out)\]\n\Z", outcome))


def check(source: Path, engines: list[Engine], options: argparse.Namespace) -> list[bool | None]:
    """Whether each run passed, or None if it was skipped."""
    system, _, cause = (directive(source, "system") or SYSTEM).partition(": ")
    if system != SYSTEM:
        if not cause:
            return []
        print(f"SKIP {source.relative_to(ROOT)}: {cause}", flush=True)
        return [None for engine in engines if applies(engine, source)]
    try:
        assembly = build_program(source, (directive(source, "libraries") or "").split(),
                                 (directive(source, "references") or "").split())
    except Unavailable as reason:
        print(f"SKIP {source.relative_to(ROOT)}: {reason}", flush=True)
        return [None for engine in engines if applies(engine, source)]
    except CompileError as error:
        print(f"FAIL {error}", flush=True)
        return [False]
    usual, own = source.with_suffix(".expected"), source.with_suffix(f".{processor()}.expected")
    results: list[bool | None] = []
    for engine in (engine for engine in engines if applies(engine, source)):
        outcome, errors = run(engine, assembly, options.timeout)
        expectation = own if own.exists() else usual
        if options.refresh:
            if processor() != "x64" and usual.exists() and usual.read_bytes().decode() != outcome:
                expectation = own
            expectation.write_bytes(outcome.encode())
        expected = expectation.read_bytes().decode() if expectation.exists() else "[no .expected file]\n"
        expected = with_plain_endings(expected)
        if SYSTEM == "windows" and outcome != expected and engine.name != "dotnet" \
                and directive(source, "not on dotnet") is None:
            if ending(outcome_on_dotnet(assembly)) == ending(expected):
                expected = outcome_on_dotnet(assembly)
        if "// stack-sensitive" in source.read_text().splitlines():
            if SANITIZER:
                outcome, expected = ending(outcome), ending(expected)
            elif outcome != expected and ending(outcome) == ending(expected):
                # With some addresses a stray word looks like a reference, whereas a leak comes back in every run.
                print(f"AGAIN {source.relative_to(ROOT)} ({engine.name}): its output differed", flush=True)
                outcome, errors = run(engine, assembly, options.timeout)
        results.append(outcome == expected)
        if outcome != expected:
            changes = list(difflib.unified_diff(expected.splitlines(), outcome.splitlines(), n=0, lineterm=""))[2:]
            shown = changes[:options.lines] + errors.splitlines()[:options.lines]
            label = " ".join([engine.name, *engine.debug, *(["cached"] if engine.cache else [])])
            print("\n    ".join([f"FAIL {source.relative_to(ROOT)} ({label}): {assembly}", *shown]), flush=True)
    return results


def check_with_cache(source: Path, engines: list[Engine], options: argparse.Namespace) -> list[bool | None]:
    """Each engine fills an empty code cache, and then runs from it."""
    with tempfile.TemporaryDirectory() as folder:
        return check(source, [replace(engine, cache=Path(folder)) for engine in engines for _ in range(2)], options)


def provide_c_library() -> None:
    """Builds tests/programs/libc.def under both of the names that programs use, and puts it on wine's PATH."""
    folder = BUILD / "libc"
    definition = PROGRAMS / "libc.def"
    for library in (folder / "libc.dll", folder / "libc.so.6"):
        if not library.exists() or library.stat().st_mtime < definition.stat().st_mtime:
            folder.mkdir(exist_ok=True)
            draft = folder / f"{os.getpid()}.dll"
            subprocess.run(["x86_64-w64-mingw32-gcc-posix", "-shared", definition, "-o", draft], check=True)
            draft.replace(library)
    os.environ["WINEPATH"] = f"Z:{folder}"


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", help="run the programs whose area/name contains one of these")
    parser.add_argument("--tier", action="append", choices=[tier.name for tier in TIERS],
                        help="eager is auto with tiny thresholds; by default, all")
    parser.add_argument("--workloads", action="store_true", help="run benchmarks/workloads instead")
    parser.add_argument("--skip-each-pass", action="store_true", help="run once without each optional pass")
    parser.add_argument("--cached", action="store_true", help="run twice, the second time from the code cache")
    parser.add_argument("--dotnet", action="store_true", help="confirm the .expected files on dotnet")
    parser.add_argument("--refresh", action="store_true", help="write the .expected files from dotnet")
    parser.add_argument("--timeout", type=float, default=900 if EMULATOR else 120, help="seconds for one run")
    parser.add_argument("--lines", type=int, default=8, help="lines to show of each difference")
    parser.add_argument("-j", "--jobs", type=int, default=CORES)
    return parser.parse_args()


def main() -> int:
    options = parse_options()
    if SYSTEM == "windows":
        provide_c_library()
    if options.dotnet or options.refresh:
        engines = [Engine("dotnet", oracle())]
    else:
        engines = [tier for tier in TIERS if not options.tier or tier.name in options.tier]
    if options.skip_each_pass:
        engines = [Engine(tier.name, tier.command, [*tier.debug, f"skip={name}"])
                   for tier in engines for name in optional_passes()]
    sources = sorted(WORKLOADS.glob("*.cs") if options.workloads
                     else [*PROGRAMS.glob("*/*.cs"), *PROGRAMS.glob("*/*.il")])
    chosen = [source for source in sources
              if any(name in f"{source.parent.name}/{source.name}" for name in options.names or [""])]
    checker = check_with_cache if options.cached else check
    with ThreadPoolExecutor(options.jobs) as pool:
        results = [result for part in pool.map(lambda source: checker(source, engines, options), chosen)
                   for result in part]
    print(f"{results.count(True)} passed, {results.count(False)} failed, {results.count(None)} skipped")
    return 0 if results and False not in results else 1


if __name__ == "__main__":
    sys.exit(main())
