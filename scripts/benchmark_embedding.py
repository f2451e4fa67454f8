#!/usr/bin/env python3
"""Embeds one plugin with kiln, with CoreCLR's hostfxr and with Mono, and prints what each costs."""

import statistics
import subprocess
import tempfile
from pathlib import Path

from project import KILN, ROOT, compile_csharp

HOSTS = ["kiln", "coreclr", "mono"]
COMPARED = {
    "start_ms": "Creating the runtime to the first result, in a fresh process (ms)",
    "resident_mib": "Resident memory then (MiB)",
    "to_script_ns": "Call from C++ to C# (ns)",
    "to_host_ns": "Call from C# to C++ (ns)",
    "cycle_ms": "Load, run and unload (ms)",
}
KILN_ONLY = {
    "growth_kib": "Growth over 10,000 cycles: resident memory (KiB)",
    "growth_mappings": "Growth over 10,000 cycles: mappings",
    "growth_descriptors": "Growth over 10,000 cycles: descriptors",
    "growth_threads": "Growth over 10,000 cycles: threads",
    "crowd_kib": "Private memory for each of 1,000 live runtimes (KiB)",
}


def run(host: str, mode: str, plugin: Path) -> dict[str, float]:
    output = subprocess.check_output([KILN.parent / "benchmarks" / f"embedding_{host}", mode, plugin], text=True)
    return {name: float(value) for name, value in map(str.split, output.splitlines())}


def measure(host: str, plugin: Path) -> dict[str, float]:
    starts = [run(host, "start", plugin) for _ in range(21)]
    return {name: statistics.median(start[name] for start in starts) for name in starts[0]} | run(host, "warm", plugin)


def main() -> None:
    subprocess.run(["ninja", "--quiet", "-C", KILN.parent, "kiln", *(f"benchmark_embedding_{host}" for host in HOSTS)],
                   check=True)
    source = ROOT / "benchmarks/embedding/plugin.cs"
    plugin = compile_csharp(source)
    with tempfile.TemporaryDirectory() as scratch:
        mono_plugin = Path(scratch) / "plugin.dll"
        subprocess.run(["mcs", "-optimize", "-unsafe", "-target:library", f"-out:{mono_plugin}", source], check=True)
        results = [measure(host, mono_plugin if host == "mono" else plugin) for host in HOSTS]

    print("| | kiln | CoreCLR | Mono |\n|---|--:|--:|--:|")
    for name, title in COMPARED.items():
        print(f"| {title} | {' | '.join(f'{result[name]:.2f}' for result in results)} |")
    print("\n| | kiln |\n|---|--:|")
    for name, value in run("kiln", "churn", plugin).items():
        print(f"| {KILN_ONLY[name]} | {value:.3g} |")


if __name__ == "__main__":
    main()
