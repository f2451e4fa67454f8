#!/usr/bin/env python3
"""Prints young pauses beside two sizes of live heap, and the costs of allocation and locks, on kiln and on dotnet."""

import argparse
import subprocess
from pathlib import Path

from project import KILN, ROOT, compile_csharp, dotnet

SOURCES = ROOT / "benchmarks/collector"
LIVE_MEBIBYTES = [20, 200]


def run(engine: str, assembly: Path, *arguments: str) -> str:
    command: list[str | Path] = [KILN, "run"] if engine == "kiln" else [dotnet()]
    return subprocess.run([*command, assembly, *arguments], capture_output=True, text=True, check=True).stdout


def print_pauses() -> None:
    assembly = compile_csharp(SOURCES / "pauses.cs")
    print("| Live heap | Runtime | Young collections | Median pause | Worst pause | All pauses |")
    print("|--:|---|--:|--:|--:|--:|")
    for size in LIVE_MEBIBYTES:
        for engine in ("kiln", "dotnet"):
            count, median, worst, total = map(int, run(engine, assembly, str(size)).split())
            print(f"| {size} MiB | {engine} | {count} | {median} µs | {worst} µs | {total / 1000:.0f} ms |")


def print_costs() -> None:
    assembly = compile_csharp(SOURCES / "costs.cs")
    ours, theirs = (dict(line.split(": ") for line in run(engine, assembly).splitlines())
                    for engine in ("kiln", "dotnet"))
    print("| Operation | kiln, ns | dotnet, ns | Ratio |")
    print("|---|--:|--:|--:|")
    for name, cost in ours.items():
        print(f"| {name} | {cost} | {theirs[name]} | {float(cost) / float(theirs[name]):.2f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", nargs="?", choices=["pauses", "costs"], help="only this one")
    table = parser.parse_args().table
    if table != "costs":
        print_pauses()
        print()
    if table != "pauses":
        print_costs()


if __name__ == "__main__":
    main()
