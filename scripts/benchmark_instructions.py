#!/usr/bin/env python3
"""Counts the instructions that each workload executes under qemu, on kiln for AArch64 and on Arm's CoreCLR with all of
its code fully optimised. Run it with KILN_PRESET=arm64.

A shortened workload runs several times in one process, on one core, and only the last pass counts. That leaves out
start-up and CoreCLR's compiler, and includes every thread, the collector, and whatever kiln still interprets or
compiles.
"""

import argparse
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from project import EMULATOR, KILN, ROOT, RUNTIME_CONFIGURATION, WORKLOADS, compile_csharp, oracle, processor

SOURCES = ROOT / "benchmarks/instructions"
PASSES = 3
FULLY_OPTIMISED = {"DOTNET_TieredCompilation": "0", "DOTNET_ReadyToRun": "0"}

# The constant that sets each workload's length, and its value here.
LENGTHS = {
    "compute_bytecode_vm": ("Inputs", 7_000),
    "compute_fannkuch": ("Rounds", 1),
    "compute_matmul": ("Steps", 2),
    "compute_nbody": ("Steps", 20_000),
    "compute_sha256": ("Rounds", 160),
    "compute_sieve": ("Limit", 35_000_000),
    "compute_sort": ("Rounds", 2),
    "library_dictionary": ("Rounds", 3),
    "library_json": ("Rounds", 20),
    "library_linq": ("Rounds", 15),
    "library_regex": ("Rounds", 6),
    "library_strings": ("Rounds", 10),
    "objects_binary_trees": ("NodesPerDepth", 700_000),
    "objects_entities": ("Frames", 1_500),
    "objects_exceptions": ("Orders", 13_000),
    "objects_raytracer": ("Size", 240),
}


def build_counter(scratch: Path) -> Path:
    release = re.findall(r"version (\d+)", subprocess.check_output([*EMULATOR, "--version"], text=True))[0]
    plugin = scratch / "counter.so"
    subprocess.run(["cc", "-O2", "-shared", "-fPIC", f"-DPLUGIN_VERSION={1 if int(release) < 9 else 2}",
                    SOURCES / "counter.c", "-o", plugin], check=True)
    return plugin


def build_driver(scratch: Path) -> Path:
    driver = Path(shutil.copy(compile_csharp(SOURCES / "passes.cs"), scratch))
    driver.with_suffix(".runtimeconfig.json").write_text(RUNTIME_CONFIGURATION)
    return driver


def build_shortened(source: Path, scratch: Path) -> Path:
    constant, value = LENGTHS[source.stem]
    text, found = re.subn(rf"(const \w+ {constant} = )[\d_]+", rf"\g<1>{value}", source.read_text())
    if found != 1:
        sys.exit(f"{source.name} must have one constant named {constant}")
    (scratch / source.name).write_text(text)
    return compile_csharp(scratch / source.name)


def count(command: list[str | Path], settings: dict[str, str]) -> tuple[int, str]:
    """The instructions of the last pass, and the output of all."""
    core = max(os.sched_getaffinity(0))
    result = subprocess.run(["taskset", "--cpu-list", str(core), *command], capture_output=True, text=True,
                            env={**os.environ, **settings})
    counts = re.findall(r"^instructions (\d+)$", result.stderr, re.MULTILINE)
    if result.returncode != 0 or len(counts) != PASSES:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{result.stderr}")
    return int(counts[-1]), result.stdout


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", help="measure the workloads whose name contains one of these")
    names = parser.parse_args().names or [""]
    sources = [source for source in sorted(WORKLOADS.glob("*.cs")) if any(name in source.stem for name in names)]
    if not EMULATOR or processor() != "arm64":
        sys.exit("this needs the cross build for AArch64: set KILN_PRESET=arm64, and run ./run.sh first")
    if not sources:
        sys.exit("no workload has such a name")

    print("| Workload | kiln, millions | CoreCLR, millions | Ratio |\n|---|--:|--:|--:|")
    ratios = []
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        counting, driver = {"QEMU_PLUGIN": str(build_counter(scratch))}, build_driver(scratch)
        for source in sources:
            arguments: list[str | Path] = [driver, build_shortened(source, scratch), str(PASSES)]
            ours, output = count([KILN, "run", *arguments], counting)
            theirs, expected = count([*oracle(), *arguments], {**counting, **FULLY_OPTIMISED})
            if output != expected:
                sys.exit(f"{source.stem} printed\n{output}where dotnet printed\n{expected}")
            ratios.append(ours / theirs)
            print(f"| {source.stem} | {ours / 1e6:,.0f} | {theirs / 1e6:,.0f} | {ratios[-1]:.2f} |", flush=True)
    print(f"| Geometric mean | | | {statistics.geometric_mean(ratios):.2f} |")


if __name__ == "__main__":
    main()
