#!/usr/bin/env python3
"""Embeds one plugin with kiln, with CoreCLR's hostfxr and with Mono, and prints what each costs. Calls are also
compared with Lua's. For Windows it compares only the time to the first result, with CoreCLR's."""

import statistics
import subprocess
import tempfile
from pathlib import Path

from project import BUILD, EMULATOR, KILN, ROOT, SYSTEM, compile_csharp, newest_version

SOURCES = ROOT / "benchmarks/embedding"
HOSTS = ["kiln", "coreclr", "mono"]
COMPARED = {
    "start_ms": "Creating the runtime to the first result, in a fresh process (ms)",
    "resident_mib": "Resident memory then (MiB)",
    "cycle_ms": "Load, run and unload (ms)",
}
CALLS = {
    "two": "Two integers",
    "five": "Five integers",
    "vector": "A `Vector3`, with one as the result",
    "span": "A span",
    "object": "An object of the script",
    "result": "One as the result",
    "bound": "An object of a bound class",
    "field": "Reading a bound field",
    "own": "Reading a C# field, for comparison",
    "text": "A string of 32 bytes",
    "long": "A string of 1 MiB, ASCII",
    "mixed": "A string of 1 MiB, in three alphabets",
}
DIRECTIONS = {"to_script": "From C++ to the script (ns)", "to_host": "From the script to C++ (ns)"}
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


def compile_for_mono(source: Path, folder: str) -> Path:
    assembly = Path(folder) / source.with_suffix(".dll").name
    subprocess.run(["mcs", "-optimize", "-unsafe", "-target:library", f"-out:{assembly}", source], check=True)
    return assembly


def cell(value: float | None) -> str:
    return "" if value is None else f"{value:.1f}" if value < 100 else f"{value:,.0f}"


def print_calls(results: list[dict[str, float]]) -> None:
    for direction, heading in DIRECTIONS.items():
        print(f"\n| {heading} | kiln | CoreCLR | Mono | Lua |\n|---|--:|--:|--:|--:|")
        for name, title in CALLS.items():
            if f"{direction}_{name}" in results[0]:
                print(f"| {title} | {' | '.join(cell(result.get(f'{direction}_{name}')) for result in results)} |")


def compare_on_windows() -> None:
    subprocess.run(["ninja", "--quiet", "-C", BUILD, "windows_host"], check=True)
    plugin = compile_csharp(SOURCES / "plugin.cs")
    hostfxr = newest_version(BUILD / "target/dotnet/host/fxr") / "hostfxr.dll"
    configuration = plugin.with_suffix(".runtimeconfig.json")
    for host, paths in {"kiln": [plugin], "CoreCLR": [plugin, configuration, hostfxr]}.items():
        command: list[str | Path] = [*EMULATOR, BUILD / "windows_host.exe"]
        command += (f"Z:{path.resolve()}".replace("/", "\\") for path in paths)
        print(f"{host}: {statistics.median(float(subprocess.check_output(command)) for _ in range(21)):.2f} ms")


def main() -> None:
    targets = [f"benchmark_embedding_{host}" for host in [*HOSTS, "lua"]]
    subprocess.run(["ninja", "--quiet", "-C", KILN.parent, "kiln", *targets], check=True)
    source, own_calls, peer_calls = (SOURCES / f"{name}.cs" for name in ["plugin", "calls", "peer_calls"])
    plugin = compile_csharp(source)
    with tempfile.TemporaryDirectory() as scratch:
        results = [measure(host, compile_for_mono(source, scratch) if host == "mono" else plugin) for host in HOSTS]
        scripts = {"kiln": own_calls, "coreclr": compile_csharp(peer_calls),
                   "mono": compile_for_mono(peer_calls, scratch), "lua": Path()}
        calls = [run(host, "calls", script) for host, script in scripts.items()]

    print("| | kiln | CoreCLR | Mono |\n|---|--:|--:|--:|")
    for name, title in COMPARED.items():
        print(f"| {title} | {' | '.join(f'{result[name]:.2f}' for result in results)} |")
    print_calls(calls)
    print("\n| | kiln |\n|---|--:|")
    for name, value in run("kiln", "churn", plugin).items():
        print(f"| {KILN_ONLY[name]} | {value:.3g} |")


if __name__ == "__main__":
    compare_on_windows() if SYSTEM == "windows" else main()
