#!/usr/bin/env python3
"""Generates random hierarchies of interfaces and classes, and compares where calls go on dotnet and in kiln's tiers."""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from differential import SOURCES, build_tool
from project import KILN, dotnet

ENGINES = ["interp", "jit:verify", "auto:eager-tiers,verify"]
BATCH_SIZE = 250
LINES_SHOWN = 4
# The optimising JIT of .NET has a second implementation of dispatch, with faults of its own.
ORACLE = {"DOTNET_JITMinOpts": "1", "DOTNET_TieredCompilation": "0"}


def run(command: list[str | Path], environment: dict[str, str]) -> str:
    result = subprocess.run(command, env={**os.environ, **environment}, stdout=subprocess.PIPE, text=True)
    if result.returncode != 0:
        sys.exit(f"status {result.returncode} from {' '.join(map(str, command))}")
    return result.stdout


def agree(wanted: str | None, given: str | None) -> bool:
    # Shared generic code on dotnet has this exception in place of the standard's, for a static member without one body.
    if wanted == "InvalidProgramException":
        return given in ("EntryPointNotFoundException", "AmbiguousImplementationException")
    return wanted == given


def refused_seeds(expected: str) -> list[str]:
    """dotnet does not load a class whose arguments make two of its static overrides collide. These are rare."""
    return re.findall(r"^Seed(\d+) loading: TypeLoadException$", expected, re.MULTILINE)


def differences(expected: str, actual: str) -> dict[int, list[str]]:
    """By seed. A line is `Seed123 QUESTION: ANSWER`."""
    wanted, given = (dict(line.split(": ", 1) for line in text.splitlines()) for text in (expected, actual))
    refused = refused_seeds(expected)
    found = defaultdict(list)
    for line in {**wanted, **given}:
        seed, question = line.removeprefix("Seed").split(" ", 1)
        if seed not in refused and not agree(wanted.get(line), given.get(line)):
            found[int(seed)].append(f"    {question}\n\tdotnet {wanted.get(line)}\n\tkiln   {given.get(line)}")
    return found


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0, help="of the first hierarchy")
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--engine", action="append", metavar="TIER[:SWITCHES]",
                        help=f"a tier and a value for KILN_DEBUG; by default {' '.join(ENGINES)}")
    parser.add_argument("--list", action="store_true", help="also print the types of each hierarchy that differs")
    options = parser.parse_args()
    tool = build_tool("hierarchies", sorted(SOURCES.glob("hierarchies/*.cs")), [])
    failed: set[int] = set()
    answers = refused = 0
    end = options.seed + options.count
    with tempfile.TemporaryDirectory(prefix="kiln-hierarchies-") as folder:
        assembly = f"{folder}/batch.dll"
        for first in range(options.seed, end, BATCH_SIZE):
            last = min(first + BATCH_SIZE, end) - 1
            batch = [assembly, str(first), str(last - first + 1)]
            run([dotnet(), tool, "write", *batch], {})
            expected = run([dotnet(), tool, "probe", *batch], ORACLE)
            answers += expected.count("\n")
            refused += len(refused_seeds(expected))
            for engine in options.engine or ENGINES:
                tier, _, switches = engine.partition(":")
                actual = run([KILN, "run", "--tier", tier, tool, "probe", *batch], {"KILN_DEBUG": switches})
                for seed, lines in differences(expected, actual).items():
                    if seed in failed:
                        continue
                    failed.add(seed)
                    print(f"seed {seed}, {engine}: {len(lines)} answers differ", *lines[:LINES_SHOWN], sep="\n")
                    if options.list:
                        print(run([dotnet(), tool, "list", assembly, str(seed), "1"], {}))
            print(f"seeds {options.seed} to {last}: {answers} answers; {len(failed)} hierarchies differ, "
                  f"and dotnet refuses {refused}", flush=True)
    return 1 if failed or refused > 1 + options.count // 50 else 0


if __name__ == "__main__":
    sys.exit(main())
