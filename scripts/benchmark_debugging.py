#!/usr/bin/env python3
"""Prints what being debuggable or reloadable costs, and how soon a breakpoint in hot code is hit."""

import argparse
import json
import os
import statistics
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from project import KILN, ROOT, WORKLOADS

GAME = ROOT / "benchmarks/debugging/game.cs"
BATCHES = "400"


class Client:
    def __init__(self, adapter: "subprocess.Popen[bytes]") -> None:
        assert adapter.stdin and adapter.stdout
        self.requests, self.replies = adapter.stdin, adapter.stdout
        self.output = ""

    def send(self, command: str, **arguments: object) -> None:
        text = json.dumps({"seq": 1, "type": "request", "command": command, "arguments": arguments})
        self.requests.write(f"Content-Length: {len(text)}\r\n\r\n{text}".encode())
        self.requests.flush()

    def wait_for(self, event: str) -> None:
        while True:
            size = int(self.replies.readline().split()[1])
            message: dict[str, Any] = json.loads(self.replies.read(size + 2))
            if message.get("success") is False:
                raise SystemExit(message["message"])
            if message.get("event") == "output":
                self.output += message["body"]["output"]
            if message.get("event") == event:
                return

    def break_at(self, comment: str) -> None:
        line = next(n for n, text in enumerate(GAME.read_text().splitlines(), 1) if text.endswith(f"// {comment}"))
        self.send("setBreakpoints", source={"path": str(GAME)}, breakpoints=[{"line": line}])


def compiled_game() -> str:
    """Launching the source would give a Debug build, unlike a host's."""
    return subprocess.check_output([KILN, "compile", GAME], text=True).strip()


@contextmanager
def debugged_game(batches: str) -> Iterator[Client]:
    """It has a breakpoint in cold code."""
    with subprocess.Popen([KILN, "debug"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as adapter:
        client = Client(adapter)
        client.send("launch", program=compiled_game(), args=[batches])
        client.wait_for("initialized")
        client.break_at("cold")
        client.send("configurationDone")
        yield client
        client.send("disconnect")
        adapter.wait()


def frame_time(*options: str) -> float:
    return float(subprocess.check_output([KILN, "run", "--no-cache", *options, GAME, BATCHES], text=True).split()[-1])


def frame_time_with_client() -> float:
    with debugged_game(BATCHES) as client:
        client.wait_for("exited")
        return float(client.output.split()[-1])


def milliseconds_to_hit() -> float:
    with debugged_game("1000000") as client:
        client.wait_for("output")
        start = time.perf_counter()
        client.break_at("hot")
        client.wait_for("stopped")
        return (time.perf_counter() - start) * 1000


def processor_seconds(program: Path, *options: str, is_reloadable: bool = False) -> float:
    variables = {"DOTNET_MODIFIABLE_ASSEMBLIES": "debug"} if is_reloadable else {}
    child = subprocess.Popen([KILN, "run", "--no-cache", *options, program], stdout=subprocess.PIPE,
                             env=os.environ | variables)
    assert child.stdout
    if child.stdout.read() != program.with_suffix(".expected").read_bytes():
        raise SystemExit(f"{program.stem} {' '.join(options)}: the output is wrong")
    usage = os.wait4(child.pid, 0)[2]
    return float(usage.ru_utime + usage.ru_stime)


def print_game(runs: int) -> None:
    rounds = [(frame_time(), frame_time("--debuggable"), frame_time_with_client()) for _ in range(runs)]
    plain, alone, attached = map(min, zip(*rounds))
    print("| A game's main loop | Result |\n|---|--:|")
    print(f"| A frame | {plain:.2f} µs |")
    print(f"| Debuggable, with no client | {alone:.2f} µs |")
    print(f"| With a client, and a breakpoint in cold code | {attached:.2f} µs |")
    latency = statistics.median(milliseconds_to_hit() for _ in range(runs))
    print(f"| From asking for a breakpoint in a hot, inlined method to the stop | {latency:.1f} ms |\n")


def print_workloads(names: list[str], runs: int) -> None:
    print("| Workload | CPU time | Debuggable, as a ratio | Reloadable |\n|---|--:|--:|--:|")
    ratios = []
    for program in sorted(WORKLOADS.glob("*.cs")):
        if names and not any(name in program.stem for name in names):
            continue
        rounds = [(processor_seconds(program), processor_seconds(program, "--debuggable"),
                   processor_seconds(program, is_reloadable=True)) for _ in range(runs)]
        plain, debuggable, reloadable = (min(each[i] for each in rounds) for i in range(3))
        ratios.append((debuggable / plain, reloadable / plain))
        print(f"| {program.stem} | {plain:.2f} s | {ratios[-1][0]:.3f} | {ratios[-1][1]:.3f} |", flush=True)
    if ratios:
        means = " | ".join(f"{statistics.geometric_mean(column):.3f}" for column in zip(*ratios))
        print(f"| Geometric mean | | {means} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="`game`, or parts of the workloads' names; all by default")
    parser.add_argument("--runs", type=int, default=3, help="the best counts; the first may have to compile")
    arguments = parser.parse_args()
    if not arguments.names or "game" in arguments.names:
        print_game(arguments.runs)
    print_workloads(arguments.names, arguments.runs)


if __name__ == "__main__":
    main()
