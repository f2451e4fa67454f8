#!/usr/bin/env python3
"""Measures the collector beside dotnet's: pauses, costs, frames, locality, and how full a limited heap gets."""

import argparse
import os
import statistics
import subprocess
import time
from pathlib import Path

from project import BUILD, KILN, ROOT, compile_csharp, dotnet

SOURCES = ROOT / "benchmarks/collector"
LIVE_MEBIBYTES = [20, 200]
ENGINES = ["kiln", "dotnet"]
WORLDS = ["trees", "dictionary", "handles"]
RUNS_BY_SIZE = {"1": 7, "10": 3}
LIMIT_MEBIBYTES = 64
ARRAY_LENGTHS = [100, 3000, 16384, 32768, 100_000, 600_000]


def run(engine: str, assembly: Path, *arguments: str, limited: bool = False) -> str:
    command: list[str | Path] = [KILN, "run", "--no-cache"] if engine == "kiln" else [dotnet()]
    environment = dict(os.environ)
    if limited and engine == "kiln":
        command += ["--heap-limit", str(LIMIT_MEBIBYTES)]
    elif limited:
        environment["DOTNET_GCHeapHardLimit"] = hex(LIMIT_MEBIBYTES << 20)
    return subprocess.check_output([*command, assembly, *arguments], text=True, env=environment)


def print_pauses() -> None:
    assembly = compile_csharp(SOURCES / "pauses.cs")
    print("| Live heap | Runtime | Young collections | Median pause | Worst pause | All pauses |")
    print("|--:|---|--:|--:|--:|--:|")
    for size in LIVE_MEBIBYTES:
        for engine in ENGINES:
            count, median, worst, total = map(int, run(engine, assembly, str(size)).split())
            print(f"| {size} MiB | {engine} | {count} | {median} µs | {worst} µs | {total / 1000:.0f} ms |")


def print_costs() -> None:
    assembly = compile_csharp(SOURCES / "costs.cs")
    ours, theirs = (dict(line.split(": ") for line in run(engine, assembly).splitlines())
                    for engine in ENGINES)
    print("| Operation | kiln, ns | dotnet, ns | Ratio |")
    print("|---|--:|--:|--:|")
    for name, cost in ours.items():
        print(f"| {name} | {cost} | {theirs[name]} | {float(cost) / float(theirs[name]):.2f} |")


def with_range(milliseconds: list[float]) -> str:
    """Any run's worst may be a moment in which the system took the processor away."""
    return f"{statistics.median(milliseconds):.2f} ms ({min(milliseconds):.1f} to {max(milliseconds):.1f})"


def print_frames() -> None:
    assembly = compile_csharp(SOURCES / "frames.cs")
    print("| World | Size | Runtime | Median frame | Worst frame | Full collections |")
    print("|---|--:|---|--:|--:|--:|")
    for world in WORLDS:
        # Ten times the heap is to be compared with kiln's own worst frame.
        for size, engine in (("1", "kiln"), ("1", "dotnet"), ("10", "kiln")):
            runs = [run(engine, assembly, world, size).split() for _ in range(RUNS_BY_SIZE[size])]
            medians, worsts, fulls = ([float(cell) for cell in column] for column in zip(*runs))
            print(f"| {world} | {size} | {engine} | {statistics.median(medians):.2f} ms | {with_range(worsts)} "
                  f"| {statistics.median(fulls):.0f} |", flush=True)


def print_steps() -> None:
    subprocess.run(["ninja", "--quiet", "-C", BUILD, "benchmark_frames"], check=True, stdout=subprocess.DEVNULL)
    print("| World, with `collect_step` | Worst frame | Longest pause | Pauses inside frames |")
    print("|---|--:|--:|--:|")
    for world in WORLDS:
        runs = [subprocess.check_output([BUILD / "benchmarks/frames", world], cwd=ROOT, text=True).split()
                for _ in range(RUNS_BY_SIZE["1"])]
        worsts, pauses, inside = ([float(cell) for cell in column] for column in zip(*runs))
        print(f"| {world} | {with_range(worsts)} | {with_range(pauses)} | {statistics.median(inside):.0f} |")


def seconds_of(engine: str, assembly: Path) -> float:
    start = time.perf_counter()
    run(engine, assembly)
    return time.perf_counter() - start


def print_locality() -> None:
    print("| Program | kiln s | dotnet s | Ratio |")
    print("|---|--:|--:|--:|")
    for name in ("scattered.cs", "columns.cs"):
        assembly = compile_csharp(SOURCES / name)
        ours, theirs = (min(seconds_of(engine, assembly) for _ in range(5)) for engine in ENGINES)
        print(f"| `{name}` | {ours:.2f} | {theirs:.2f} | {ours / theirs:.2f} |")


def print_fill() -> None:
    assembly = compile_csharp(SOURCES / "fill.cs")
    print("| Array length | kiln | dotnet | kiln, after sparse survivors | dotnet, after sparse survivors |")
    print("|--:|--:|--:|--:|--:|")
    phases: list[list[str]] = [[], ["sparse"]]
    for length in ARRAY_LENGTHS:
        shares = [run(engine, assembly, str(length), *phase, limited=True).strip()
                  for phase in phases for engine in ENGINES]
        print(f"| {length:,} | " + " | ".join(f"{share}%" for share in shares) + " |")


TABLES = {"pauses": print_pauses, "costs": print_costs, "frames": print_frames, "steps": print_steps,
          "locality": print_locality, "fill": print_fill}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", nargs="?", choices=list(TABLES), help="only this one")
    table = parser.parse_args().table
    for name in [table] if table else TABLES:
        TABLES[name]()
        print()


if __name__ == "__main__":
    main()
