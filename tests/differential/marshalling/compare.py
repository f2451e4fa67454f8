#!/usr/bin/env python3
"""Generates random layouts and signatures, and compares how dotnet and kiln marshal them to and from C.

Each case that differs is saved as C# and C. To see one again, give its seed with `--count 1`.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parents[2] / "scripts"))

from project import KILN, CompileError, compile_csharp, oracle  # noqa: E402
from seeded_case import Case  # noqa: E402

BATCH = 500
CRASHED = "crashed"


def csharp(cases: list[Case]) -> str:
    usings, rest = (HERE / "Harness.cs").read_text().split("#pragma warning disable\n")
    listed = "".join(f"    ({case.seed}, Case{case.seed}.Program.Run),\n" for case in cases)
    return "".join([usings, "#pragma warning disable\n[assembly: DisableRuntimeMarshalling]\n" if cases[0].raw else
                    "#pragma warning disable\n", f"RunAll(args, [\n{listed}]);\n", rest,
                    *(case.csharp for case in cases)])


def build(cases: list[Case], folder: Path) -> Path:
    """Makes libcases.so in the folder, and gives the assembly."""
    (folder / "cases.cs").write_text(csharp(cases))
    (folder / "cases.c").write_text('#include "harness.h"\n' + "".join(case.c for case in cases))
    subprocess.run([os.environ.get("CC", "cc"), "-shared", "-fPIC", "-I", HERE, "-o", folder / "libcases.so",
                    folder / "cases.c", HERE / "harness.c"], check=True)
    try:
        return compile_csharp(folder / "cases.cs")
    except CompileError as error:
        sys.exit(str(error))


def run(command: list[str | Path], count: int, folder: Path) -> list[str]:
    """The transcript of each case. After a crash, the rest run in another process."""
    # The C side leaks what it cannot know the size of. tests/programs/interop/released_memory.cs looks for leaks.
    environment = {**os.environ, "LD_LIBRARY_PATH": str(folder), "DOTNET_TieredPGO": "0",
                   "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":detect_leaks=0"}
    lines: list[str] = []
    while len(lines) < count:
        result = subprocess.run(["prlimit", "--cpu=120", "--core=0", *command, str(len(lines))], env=environment,
                                capture_output=True, text=True, errors="replace")
        lines += result.stdout.splitlines()
        if result.returncode != 0 or not result.stdout:
            lines.append(f"{CRASHED} ({result.returncode}): {result.stderr.strip()[:200]!r}")
    return lines


def excerpt(line: str, other: str) -> str:
    start = max(len(os.path.commonprefix([line, other])) - 50, 0)
    return line[start:start + 170]


def is_fault_of_dotnet(case: Case, outcome: str) -> bool:
    """It crashes on some callbacks, and dereferences a `ref` instance to clean up after it even if that is null."""
    return outcome.startswith(CRASHED) or (case.has_instance and "NullReferenceException" in outcome)


def compare(cases: list[Case], options: argparse.Namespace) -> tuple[int, int]:
    """Gives how many cases differ, and how many dotnet fails on."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        assembly = build(cases, folder)
        expected = run([*oracle(), assembly], len(cases), folder)
        outcomes = {tier: run([KILN, "run", "--tier", tier, assembly], len(cases), folder)
                    for tier in options.tier or ["interp", "jit"]}
    different = skipped = 0
    for n, case in enumerate(cases):
        has_oracle = not is_fault_of_dotnet(case, expected[n])
        wrong = [(tier, lines[n]) for tier, lines in outcomes.items()
                 if lines[n].startswith(CRASHED) or (has_oracle and lines[n] != expected[n])]
        if "WRONG MODEL" in expected[n]:
            wrong = [("model", expected[n].split("WRONG MODEL")[0])]
        skipped += not has_oracle and not wrong
        if wrong:
            different += 1
            tier, line = wrong[0]
            options.output.mkdir(parents=True, exist_ok=True)
            saved = options.output / f"marshalling{case.seed}.txt"
            saved.write_text(f"{case.csharp}\n{case.c}\ndotnet: {expected[n]}\n{tier}: {line}\n")
            print(f"FAIL {saved} ({case.route})\n    dotnet: {excerpt(expected[n], line)}\n"
                  f"    {tier:6}: {excerpt(line, expected[n])}", flush=True)
    return different, skipped


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seed", type=int, default=0, help="of the first case")
    parser.add_argument("--count", type=int, default=BATCH)
    parser.add_argument("--tier", action="append", choices=["interp", "jit", "auto"], help="by default interp and jit")
    parser.add_argument("--output", type=Path, default=KILN.parent / "differences", help="where to save them")
    options = parser.parse_args()
    cases = [Case(seed) for seed in range(options.seed, options.seed + options.count)]
    groups = [[case for case in cases if case.raw == raw] for raw in (False, True)]
    batches = [group[start:start + BATCH] for group in groups for start in range(0, len(group), BATCH)]
    results = [compare(batch, options) for batch in batches]
    different, skipped = map(sum, zip(*results))
    print(f"{len(cases) - different - skipped} agree, {different} differ, {skipped} fail on dotnet")
    return 1 if different or 10 * skipped > len(cases) else 0


if __name__ == "__main__":
    sys.exit(main())
