#!/usr/bin/env python3
"""Runs programs that are large and brief on dotnet, and on kiln with no cache, with the framework cache alone, and with
the program's own too. Prints kiln's time and peak memory as ratios to dotnet's."""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from benchmark import compiler_case
from benchmark_emitting import LONG_ROUNDS, build
from project import KILN, ROOT, compile_csharp, dotnet, reference_folder, sdk

PROJECT = '<Project Sdk="Microsoft.NET.Sdk"><PropertyGroup><TargetFramework>net10.0</TargetFramework>' \
          '</PropertyGroup></Project>'
FILLING_RUNS = 2
SHORT_ROUNDS = 3


@dataclass
class Figures:
    wall: float
    cpu: float
    mebibytes: float


def programs(scratch: Path, options: argparse.Namespace) -> dict[str, list[str | Path]]:
    (scratch / "small.csproj").write_text(PROJECT)
    found: dict[str, list[str | Path]] = {
        "hello": [compile_csharp(ROOT / "examples/hello.cs")],
        **{name: [build(name), str(SHORT_ROUNDS)] for name in LONG_ROUNDS},
        "csc, one file": compiler_case(scratch).arguments,
        "MSBuild": [sdk() / "MSBuild.dll", "-nologo", "-v:q", "-t:GetTargetPath", scratch / "small.csproj"]}
    if options.sources:
        sources = sorted(options.sources.rglob("*.cs"))
        lines = sum(source.read_bytes().count(b"\n") for source in sources)
        found[f"csc, {lines:,} lines"] = [
            sdk() / "Roslyn/bincore/csc.dll", "-nologo", "-noconfig", "-optimize+", "-unsafe", "-target:library",
            "-warn:0", f"-out:{scratch}/large.dll", *options.csc,
            *(f"-r:{path}" for path in sorted(reference_folder().glob("*.dll"))), *sources]
    if options.powershell:
        found["PowerShell"] = [options.powershell, "-NoProfile", "-Command", "1+1"]
    return {name: words for name, words in found.items() if any(part in name for part in options.names or [""])}


def run_once(command: list[str | Path], cache: Path, outputs: set[bytes], weighs: bool) -> Figures:
    """GNU time reads the memory, since a child of Python starts with Python's peak."""
    report = cache.with_name("peak")
    timer: list[str | Path] = ["time", "-f", "%M", "-o", report] if weighs else []
    start = time.perf_counter()
    with subprocess.Popen([*timer, *command], stdout=subprocess.PIPE,
                          env={**os.environ, "KILN_CACHE": str(cache)}) as child:
        assert child.stdout
        outputs.add(child.stdout.read())
        _, status, usage = os.wait4(child.pid, 0)
        wall = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode != 0 or len(outputs) != 1:
        sys.exit(f"exit status {child.returncode}, or another output: {command[:4]} {outputs}")
    return Figures(wall, usage.ru_utime + usage.ru_stime, int(report.read_text()) / 1024 if weighs else 0)


def compare(name: str, words: list[str | Path], scratch: Path, runs: int) -> None:
    """The four take turns, and the quickest run of each counts."""
    outputs: set[bytes] = set()
    empty, filled = scratch / "empty", scratch / "filled"
    for _ in range(FILLING_RUNS):
        run_once([KILN, "run", *words], filled, outputs, False)
    hosts: list[tuple[list[str | Path], Path]] = [([dotnet()], empty), ([KILN, "run", "--no-cache"], empty),
                                                  ([KILN, "run"], empty), ([KILN, "run"], filled)]
    rounds = []
    for number in range(1 + runs * (20 if name == "hello" else 1)):
        shutil.rmtree(empty, ignore_errors=True)
        rounds.append([run_once([*host, *words], cache, outputs, number == 0) for host, cache in hosts])
    theirs, *ours = [Figures(min(run.wall for run in column), min(run.cpu for run in column), column[0].mebibytes)
                     for column in zip(*rounds)]
    cells = [f"{getattr(each, measure) / getattr(theirs, measure):.2f}"
             for each in ours for measure in ["wall", "cpu", "mebibytes"]]
    print(f"| {name} | {theirs.wall:.3f} | {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="measure the programs whose name contains one of these")
    parser.add_argument("--runs", type=int, default=4)
    parser.add_argument("--sources", type=Path, help="also compile the .cs files under this folder, as one library")
    parser.add_argument("--csc", action="append", default=[], metavar="OPTION", help="for compiling those")
    parser.add_argument("--powershell", type=Path, help="also run this pwsh.dll")
    options = parser.parse_args()
    print("| Program | dotnet, wall s | `--no-cache`: wall | CPU | Memory | First run: wall | CPU | Memory "
          "| Later runs: wall | CPU | Memory |\n|---|" + "--:|" * 10)
    with tempfile.TemporaryDirectory() as scratch:
        for name, words in programs(Path(scratch), options).items():
            compare(name, words, Path(scratch), options.runs)


if __name__ == "__main__":
    main()
