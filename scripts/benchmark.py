#!/usr/bin/env python3
"""Runs the workloads, the C# compiler and hello on kiln and on dotnet, checks their output, and prints kiln's time and
peak memory as ratios to the better of dotnet's default and its fully optimised setting."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import asdict, dataclass
from operator import attrgetter
from pathlib import Path

from chart import ratio_chart
from project import CACHE, KILN, ROOT, SYSTEM, WORKLOADS, compile_csharp, digest, oracle, reference_folder, sdk

DOTNET_SETTINGS: list[dict[str, str]] = [{}, {"DOTNET_TieredCompilation": "0", "DOTNET_ReadyToRun": "0"}]
FAMILIES = ["compute", "objects", "library"]


@dataclass
class Case:
    name: str
    arguments: list[str | Path]
    expected: bytes
    repeats: int = 1


@dataclass
class Figures:
    wall: float
    user: float
    mebibytes: float


@dataclass
class Row:
    name: str
    ours: Figures
    theirs: Figures
    clock: str

    @property
    def time(self) -> float:
        return float(getattr(self.ours, self.clock) / getattr(self.theirs, self.clock))

    @property
    def memory(self) -> float:
        return self.ours.mebibytes / self.theirs.mebibytes


class WrongOutput(Exception):
    pass


def compiler_case(scratch: Path) -> Case:
    compiler = sdk() / "Roslyn/bincore/csc.dll"
    references = reference_folder()
    return Case("csc", [compiler, "-nologo", "-noconfig", "-optimize+", "-nullable:enable", f"-out:{scratch}/out.dll",
                        *(f"-r:{path}" for path in sorted(references.glob("*.dll"))), WORKLOADS / "library_linq.cs"],
                b"")


def cases(names: list[str], scratch: Path) -> list[Case]:
    def wanted(case: str) -> bool:
        return not names or any(name in case for name in names)

    chosen = [Case(source.stem, [compile_csharp(source)], source.with_suffix(".expected").read_bytes())
              for source in sorted(WORKLOADS.glob("*.cs")) if wanted(source.stem)]
    if wanted("csc") and SYSTEM != "windows":  # Windows' dotnet refuses what is precompiled for Linux
        chosen.append(compiler_case(scratch))
    if wanted("hello"):
        chosen.append(Case("hello", [compile_csharp(ROOT / "examples/hello.cs")], b"Hello from kiln!\n", repeats=100))
    return chosen


def run_once(command: list[str | Path], case: Case, setting: dict[str, str]) -> tuple[float, float]:
    """Returns wall and user seconds."""
    start = time.perf_counter()
    with subprocess.Popen([*command, *case.arguments], stdout=subprocess.PIPE, env={**os.environ, **setting}) as child:
        assert child.stdout
        output = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
        wall = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode != 0 or output.replace(b"\r\n", b"\n") != case.expected:
        raise WrongOutput(f"{case.name}: exit status {child.returncode}, output {output[:200]!r}")
    return wall, usage.ru_utime


def measure(command: list[str | Path], case: Case, setting: dict[str, str], runs: int) -> Figures:
    """The quickest run. GNU time reads the memory of the first, since a child of Python starts with Python's peak."""
    with tempfile.NamedTemporaryFile("r") as report:
        samples = [run_once(["time", "-f", "%M", "-o", report.name, *command], case, setting)]
        mebibytes = int(report.read()) / 1024
    samples += [run_once(command, case, setting) for _ in range(runs * case.repeats - 1)]
    return Figures(min(wall for wall, _ in samples), min(user for _, user in samples), mebibytes)


def measure_dotnet(case: Case, options: argparse.Namespace) -> list[Figures]:
    stored = CACHE / "benchmark" / digest(f"{oracle()} {case.name}".encode(), Path(case.arguments[0]).read_bytes())
    if options.reuse and stored.exists():
        return [Figures(**figures) for figures in json.loads(stored.read_text())]
    results = [measure(oracle(), case, setting, options.runs) for setting in DOTNET_SETTINGS]
    stored.parent.mkdir(parents=True, exist_ok=True)
    stored.write_text(json.dumps([asdict(figures) for figures in results]))
    return results


def compare(case: Case, options: argparse.Namespace) -> Row:
    clock = "user" if options.cpu and case.repeats == 1 else "wall"  # a short run's CPU time is only sampled
    ours = measure([KILN, "run", "--no-cache", "--tier", options.tier], case, {}, options.runs)
    row = Row(case.name, ours, min(measure_dotnet(case, options), key=attrgetter(clock)), clock)
    print(f"| {row.name:<22} | {getattr(ours, clock):8.4f} | {getattr(row.theirs, clock):8.4f} | {row.time:5.2f} "
          f"| {ours.mebibytes:8.1f} | {row.theirs.mebibytes:10.1f} | {row.memory:5.2f} |", flush=True)
    return row


def print_summary(rows: list[Row]) -> None:
    """Each mean stands beside its range, since one program can carry the mean of so few."""
    workloads = [row for row in rows if row.name.split("_")[0] in FAMILIES]
    groups = {f"Time of `{family}_*`": [row.time for row in workloads if row.name.startswith(family)]
              for family in FAMILIES}
    groups["Peak memory of those programs"] = [row.memory for row in workloads]
    print("\n| kiln / CoreCLR | Best | Geometric mean | Worst |\n|---|--:|--:|--:|")
    for title, ratios in groups.items():
        if ratios:
            print(f"| {title} | {min(ratios):.2f} | {statistics.geometric_mean(ratios):.2f} | {max(ratios):.2f} |")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="measure the programs whose name contains one of these")
    parser.add_argument("--tier", choices=["auto", "interp", "jit"], default="auto")
    parser.add_argument("--runs", type=int, default=3, help="the quickest of this many runs counts")
    parser.add_argument("--cpu", action="store_true", help="compare user CPU time, for a busy machine")
    parser.add_argument("--reuse", action="store_true", help="take dotnet's figures from an earlier run")
    parser.add_argument("--chart", type=Path, help="write the ratios to this SVG file")
    options = parser.parse_args()

    print("| Program                |   kiln s | dotnet s | Ratio | kiln MiB | dotnet MiB | Ratio |\n"
          "|---|--:|--:|--:|--:|--:|--:|")
    rows, failed = [], False
    with tempfile.TemporaryDirectory() as scratch:
        for case in cases(options.names, Path(scratch)):
            try:
                rows.append(compare(case, options))
            except WrongOutput as error:
                print(f"WRONG {error}", flush=True)
                failed = True
    print_summary(rows)
    if options.chart and rows:
        options.chart.write_text(ratio_chart([(row.name, row.time, row.memory) for row in rows]))
    return 1 if failed or not rows else 0


if __name__ == "__main__":
    sys.exit(main())
