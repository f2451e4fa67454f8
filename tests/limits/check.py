#!/usr/bin/env python3
"""Gives the assemblies of cases.py to `kiln run` and `kiln il`, with caps on memory and on processor time."""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from assembly_writer import Assembly
from cases import CASES, SUCCESS, Case

sys.path.insert(0, str(Path(__file__).resolve().parent.parent.parent / "scripts"))

from project import KILN  # noqa: E402

MAX_MEMORY = 2 << 30  # of address space that can be written
MAX_SECONDS = 10


def set_caps() -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY, MAX_MEMORY))
    resource.setrlimit(resource.RLIMIT_CPU, (MAX_SECONDS, MAX_SECONDS))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def run(command: list[str | Path], options: argparse.Namespace) -> tuple[int, str]:
    """Returns the status, and all that was printed."""
    with subprocess.Popen([KILN, *command], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True,
                          preexec_fn=None if options.no_caps else set_caps) as process:
        assert process.stdout is not None
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if options.verbose:
        print(f"{usage.ru_utime + usage.ru_stime:6.2f} s {usage.ru_maxrss >> 10:5} MiB ", *command)
    return os.waitstatus_to_exitcode(status), output


def faults_of(case: Case, path: Path, options: argparse.Namespace) -> Iterator[str]:
    for tier in ("interp", "jit"):
        status, output = run(["run", "--tier", tier, path], options)
        is_right = status > 0 and case.refusal in output if case.refusal else (status, output) == (SUCCESS, "")
        if not is_right:
            yield f"{tier}: expected {case.refusal or 'success'!r}, got status {status} and {output[:500]!r}"
    status, output = run(["il", path], options)
    if status < 0 or case.listed not in output:
        yield f"il: expected {case.listed!r}, got status {status} and {output[-500:]!r}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="CASE")
    parser.add_argument("--no-caps", action="store_true", help="for a build with sanitizers")
    parser.add_argument("--verbose", action="store_true", help="show the time and memory of each command")
    options = parser.parse_args()
    failures = 0
    with tempfile.TemporaryDirectory() as folder:
        for name in options.names or CASES:
            assembly = Assembly()
            CASES[name].build(assembly)
            path = Path(folder) / f"{name}.dll"
            path.write_bytes(assembly.file())
            for fault in faults_of(CASES[name], path, options):
                print(f"FAILED {name}, {fault}", flush=True)
                failures += 1
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
