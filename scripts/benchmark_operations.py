#!/usr/bin/env python3
"""Times the operations of benchmarks/operations.cs on kiln and on dotnet."""

import subprocess
import sys

from project import KILN, ROOT, compile_csharp, dotnet


def main() -> None:
    assembly = compile_csharp(ROOT / "benchmarks/operations.cs")
    outputs = [subprocess.check_output([*host, str(assembly), *sys.argv[1:]], text=True)
               for host in ([str(KILN), "run", "--no-cache"], [str(dotnet())])]
    ours, theirs = (dict(line.split(": ") for line in output.splitlines()) for output in outputs)
    print("| Operation | kiln, ns | dotnet, ns | Ratio |\n|---|--:|--:|--:|")
    for name, cost in ours.items():
        print(f"| {name} | {cost} | {theirs[name]} | {float(cost) / float(theirs[name]):.2f} |")


if __name__ == "__main__":
    main()
