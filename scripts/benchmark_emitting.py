#!/usr/bin/env python3
"""Runs the libraries of benchmarks/emitting, which generate code, on kiln and on dotnet. Prints the CPU time of a long
run, and checks that both runtimes print the same. benchmark_starts.py times their first results."""

import argparse
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from program_builder import build_program
from project import KILN, ROOT, dotnet, newest_version

LONG_ROUNDS = {"json": 500_000, "xml": 120_000, "injection": 12_000_000}


@dataclass
class Run:
    cpu: float
    output: bytes


def build(name: str) -> Path:
    libraries = []
    if name == "injection":
        folder = newest_version(dotnet().parent / "shared/Microsoft.AspNetCore.App")
        libraries = sorted(map(str, folder.glob("Microsoft.Extensions.DependencyInjection*.dll")))
    return build_program(ROOT / f"benchmarks/emitting/{name}.cs", [], libraries)


def run_once(command: list[str | Path]) -> Run:
    with subprocess.Popen(command, stdout=subprocess.PIPE) as child:
        assert child.stdout
        output = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode != 0:
        sys.exit(f"exit status {child.returncode}: {command}")
    return Run(usage.ru_utime + usage.ru_stime, output)


def compare(assembly: Path, rounds: int, runs: int) -> str:
    """Three cells of the table: the quickest run of kiln and of dotnet, and their ratio."""
    hosts: list[list[str | Path]] = [[KILN, "run", "--no-cache"], [dotnet()]]
    samples = [[run_once([*host, assembly, str(rounds)]) for host in hosts] for _ in range(runs)]
    if len({run.output for pair in samples for run in pair}) != 1:
        sys.exit(f"{assembly.stem}: the outputs differ")
    ours, theirs = (min(run.cpu for run in column) for column in zip(*samples))
    return f"{ours:.3f} | {theirs:.3f} | {ours / theirs:.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(LONG_ROUNDS)}; the default is all")
    parser.add_argument("--runs", type=int, default=2, help="the quickest of this many long runs counts")
    options = parser.parse_args()
    print("| Library | kiln, CPU s | CoreCLR, CPU s | Ratio |\n|---|--:|--:|--:|")
    for name in options.names or LONG_ROUNDS:
        print(f"| {name} | {compare(build(name), LONG_ROUNDS[name], options.runs)} |", flush=True)


if __name__ == "__main__":
    main()
