#!/usr/bin/env python3
"""Kiln.Toolkit beside Iced, and `kiln bench` beside a plain timed loop. Needs `ninja -C build kiln packages`."""

import argparse
import json
import shutil
import subprocess
import tempfile
import zipfile
from pathlib import Path

from project import KILN, ROOT, RUNTIME_CONFIGURATION, dotnet, nuget_package, reference_folder, sdk

SOURCES = ROOT / "benchmarks/dotnet"
METHODS = ["Multiply", "Allocate", "Format", "Sum", "Fill", "Sort", "Tree", "Sieve", "Recurse", "Delay"]


def output_of(*command: str | Path) -> str:
    return subprocess.check_output(command, text=True)


def figure(nanoseconds: float) -> str:
    return f"{nanoseconds:,.0f}" if nanoseconds >= 100 else f"{nanoseconds:.1f}"


def figures_in(output: str) -> dict[str, float]:
    return {name: float(value) for name, value in (line.split("|") for line in output.splitlines())}


def assembling() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        with zipfile.ZipFile(next((KILN.parent / "packages").glob("Kiln.Toolkit.[0-9]*.nupkg"))) as package:
            for name in filter(lambda name: name.startswith(("lib/", "runtimes/")), package.namelist()):
                (folder / Path(name).name).write_bytes(package.read(name))
        shutil.copy(nuget_package("Iced", "1.21.0") / "lib/netstandard2.1/Iced.dll", folder)
        references = [f"-r:{path}" for place in (reference_folder(), folder) for path in place.glob("*.dll")]
        program = folder / "assembling.dll"
        subprocess.run([dotnet(), sdk() / "Roslyn/bincore/csc.dll", "-nologo", "-noconfig", "-unsafe", "-optimize+",
                        f"-out:{program}", *references, SOURCES / "assembling.cs"], check=True)
        program.with_suffix(".runtimeconfig.json").write_text(RUNTIME_CONFIGURATION)
        runs = [figures_in(output_of(dotnet(), program)), figures_in(output_of(KILN, "run", program))]
    print("| Nanoseconds | Under `dotnet` | Under kiln |\n|---|--:|--:|")
    for name in runs[0]:
        print(f"| {name} | {figure(runs[0][name])} | {figure(runs[1][name])} |")


def methods(names: list[str], runs: int) -> None:
    source = SOURCES / "ten_methods.cs"
    print("| Method | Plain loop, ns | `kiln bench`, ns | Difference |\n|---|--:|--:|--:|")
    for name in names:
        pairs = [(float(output_of(KILN, "run", source, name)),
                  json.loads(output_of(KILN, "bench", source, f"Ten.{name}", "--json"))["ns"]) for _ in range(runs)]
        plain, bench = min(pair[0] for pair in pairs), min(pair[1] for pair in pairs)
        difference = f"{bench - plain:+z.1f} ns" if plain < 10 else f"{bench / plain - 1:+z.0%}"
        print(f"| `{name}` | {figure(plain)} | {figure(bench)} | {difference} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="assembling, methods, or the name of one method; by default, all")
    parser.add_argument("--runs", type=int, default=4, help="of each method, to take the best of")
    given = parser.parse_args()
    names = given.names or ["assembling", "methods"]
    if "assembling" in names:
        assembling()
        print()
    if chosen := [name for name in METHODS if name in names or "methods" in names]:
        methods(chosen, given.runs)


if __name__ == "__main__":
    main()
