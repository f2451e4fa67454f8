#!/usr/bin/env python3
"""Compares the CPU time of kiln's JIT with CoreCLR's on the same framework methods, and shows how kiln's grows with
the size of one generated method. Needs `ninja -C build kiln benchmark_compile_framework`."""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from project import KILN, ROOT, compile_csharp, dotnet

ASSEMBLIES = ["System.Private.Xml", "System.Data.Common", "System.Linq.Expressions", "System.Text.RegularExpressions"]

STATEMENTS = [
    "if (x > {0} % 7) s += a[{0} % 90] * t; else t ^= Math.Max(s, {0});",
    "for (int i = 0; i < x; i++) a[i] += s + {0};",
    "if (s == {0}) goto done; s = s * 31 + a[x]; a[{0} % 90] = s;",
    "{{ var pair = (s, t); s = pair.t + x / ({0} + 3); t = pair.s; }}",
]


def figures(pattern: str, text: str) -> list[float]:
    found = re.search(pattern, text)
    if not found:
        sys.exit(f"unexpected output: {text}")
    return [float(group) for group in found.groups()]


def compile_framework() -> tuple[list[float], list[float]]:
    """Returns the methods and the seconds of kiln, and then of CoreCLR."""
    own = subprocess.run([KILN.parent / "benchmarks/compile_framework", *ASSEMBLIES], capture_output=True, text=True)
    peer = subprocess.run([dotnet(), compile_csharp(ROOT / "benchmarks/compile_framework.cs"), *ASSEMBLIES],
                          env={**os.environ, "DOTNET_TieredCompilation": "0", "DOTNET_ReadyToRun": "0"},
                          capture_output=True, text=True)
    return (figures(r"(\d+) methods compiled.* in ([\d.]+) s", own.stdout + own.stderr),
            figures(r"^(\d+) ([\d.]+)", peer.stdout + peer.stderr))


def compare_on_framework() -> None:
    """Takes each compiler's quickest of three turns, since a shared processor's speed drifts."""
    turns = [compile_framework() for _ in range(3)]
    seconds, methods = min((own[1], own[0]) for own, _ in turns)
    peer_seconds, peer_methods = min((peer[1], peer[0]) for _, peer in turns)
    print("| Compiler | Methods | Seconds |\n|---|--:|--:|")
    print(f"| kiln | {methods:.0f} | {seconds:.2f} |\n| CoreCLR | {peer_methods:.0f} | {peer_seconds:.2f} |")
    print(f"| kiln / CoreCLR | | {seconds / peer_seconds:.2f} |")


def compile_generated(statements: int, folder: Path) -> list[float]:
    """Returns the bytes of CIL and the milliseconds of a whole run, the least of three."""
    body = "\n".join(STATEMENTS[i % len(STATEMENTS)].format(i) for i in range(statements))
    source = folder / "generated.cs"
    source.write_text(f"using System;\nint[] a = new int[100]; int x = args.Length + 3, s = 0, t = 1;\n{body}\n"
                      "done: return s == t ? 1 : 0;\n")
    command: list[str | Path] = [KILN, "run", "--no-cache", "--tier", "jit", "--stats", compile_csharp(source)]
    runs = (subprocess.run(command, capture_output=True, text=True).stderr for _ in range(3))
    return min(figures(r"(\d+) bytes of CIL.* in ([\d.]+) ms\n", text) for text in runs)


def show_growth() -> None:
    print("\n| Bytes of CIL in one method | Milliseconds | Microseconds a byte |\n|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        start_up = compile_generated(0, Path(folder))
        for statements in [400, 1600, 6400]:
            size, time = (a - b for a, b in zip(compile_generated(statements, Path(folder)), start_up))
            print(f"| {size:.0f} | {time:.0f} | {1000 * time / size:.2f} |", flush=True)


if __name__ == "__main__":
    compare_on_framework()
    show_growth()
