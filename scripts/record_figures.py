#!/usr/bin/env python3
"""Runs benchmarks, and replaces their tables in docs/performance.md, each under a line that names this machine."""

import argparse
import os
import re
import subprocess
from pathlib import Path

from project import ROOT, dotnet

PAGE = ROOT / "docs/performance.md"
COMMANDS = {
    "workloads": "scripts/benchmark.py --runs 2 --chart docs/performance.svg",
    "starts": "scripts/benchmark_starts.py",
    "emitting": "scripts/benchmark_emitting.py",
    "operations": "scripts/benchmark_operations.py",
    "embedding": "scripts/benchmark_embedding.py",
    "c_api": "build/benchmarks/c_api",
    "collector": "scripts/benchmark_collector.py",
    "unloading": "scripts/benchmark_unloading.py",
    "debugging": "scripts/benchmark_debugging.py --runs 4",
    "compiler": "scripts/benchmark_compiler.py",
    "assembling": "scripts/benchmark_toolkit.py assembling",
    "methods": "scripts/benchmark_toolkit.py methods",
}


def machine() -> str:
    processor = re.findall(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)[0]
    runtimes = subprocess.check_output([dotnet(), "--list-runtimes"], text=True)
    version = re.findall(r"^Microsoft\.NETCore\.App (10\.\S+)", runtimes, re.MULTILINE)[-1]
    return f"{len(os.sched_getaffinity(0))} cores of an {processor}, with .NET {version}"


def tables_in(output: str) -> str:
    return "\n".join(re.findall(r"(?:^\|.*\n)+", output, re.MULTILINE))


def record(name: str) -> None:
    """A benchmark that fails leaves the page's tables as they were."""
    output = subprocess.run(COMMANDS[name].split(), cwd=ROOT, stdout=subprocess.PIPE, text=True)
    print(output.stdout)
    output.check_returncode()
    start, end = f"<!-- figures: {name} -->\n", "<!-- end of figures -->\n"
    before, rest = PAGE.read_text().split(start)
    after = rest.split(end, 1)[1]
    caption = f"From `{COMMANDS[name]}`, on {machine()}."
    PAGE.write_text(f"{before}{start}{caption}\n\n{tables_in(output.stdout)}\n{end}{after}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="+", choices=COMMANDS)
    for name in parser.parse_args().names:
        record(name)


if __name__ == "__main__":
    main()
