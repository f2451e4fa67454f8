#!/usr/bin/env python3
"""Prints the time and the memory of making, running and dropping code over and over, on kiln and on dotnet."""

import argparse
import subprocess
from pathlib import Path

from project import KILN, ROOT, compile_csharp, dotnet

CASES = [("expressions", "compiled expressions", 100_000), ("contexts", "load contexts", 10_000)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fraction", type=float, default=1, help="run only this part of each count")
    fraction = parser.parse_args().fraction
    engines: dict[str, list[str | Path]] = {"kiln": [KILN, "run", "--no-cache"], "dotnet": [dotnet()]}
    print("| Work | Runtime | Time | Memory after a tenth | After half | At the end |")
    print("|---|---|--:|--:|--:|--:|")
    for name, title, full_count in CASES:
        assembly = compile_csharp(ROOT / f"benchmarks/unloading/{name}.cs")
        count = int(full_count * fraction)
        results = set()
        for engine, command in engines.items():
            *lines, result = subprocess.check_output([*command, assembly, str(count)], text=True).splitlines()
            results.add(result)
            memory = " | ".join(f"{lines[tenth].split()[3]} MiB" for tenth in (0, 4, -1))
            print(f"| {count:,} {title} | {engine} | {lines[-1].split()[1]} s | {memory} |")
        if len(results) != 1:
            raise SystemExit(f"{name}: the results differ: {results}")


if __name__ == "__main__":
    main()
