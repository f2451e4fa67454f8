#!/usr/bin/env python3
"""`kiln run` as a process: its ways out, its terminal, and the limits that it is started under."""

import os
import pty
import select
import signal
import subprocess
import sys
import tempfile
import termios
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent.parent / "scripts"))

from project import KILN, compile_csharp  # noqa: E402

PROGRAM = compile_csharp(HERE / "process.cs")
PATIENCE = 120
CHURNED = sum(range(400_000))
without_sanitizer = unittest.skipIf(os.environ.get("KILN_SANITIZER"), "a sanitizer needs the address space and fopen")


def run(steps: str, options: str = "", limit: str = "", **variables: str) -> subprocess.CompletedProcess[str]:
    """`limit` holds arguments for `ulimit`."""
    launcher = ["bash", "-c", f'ulimit {limit} && exec "$@"', "-"] if limit else []
    inherited = {name: value for name, value in os.environ.items() if name != "DOTNET_PROCESSOR_COUNT"}
    return subprocess.run([*launcher, KILN, "run", *options.split(), PROGRAM, *steps.split()], capture_output=True,
                          text=True, env={**inherited, **variables}, timeout=PATIENCE)


class Case(unittest.TestCase):
    def numbers(self, result: subprocess.CompletedProcess[str]) -> list[int]:
        self.assertEqual(result.returncode, 0, result.stderr)
        return [int(word) for word in result.stdout.split()]


class Exits(unittest.TestCase):
    def test_handlers(self) -> None:
        both = "managed handler\nC handler\n"
        for steps, status, output in [("handlers", 0, both), ("handlers exit", 3, both),
                                      ("handlers exit-on-thread", 3, both), ("handlers exiting-handler", 4, both),
                                      ("handlers throw", 134, ""), ("handlers fail-fast", 134, ""),
                                      ("throwing-handler", 134, ""), ("throwing-handler exit", 134, ""),
                                      ("hold-mutex", 0, "")]:
            with self.subTest(steps):
                result = run(steps)
                self.assertEqual((result.returncode, result.stdout), (status, output), result.stderr)

    def test_handlers_after_a_call(self) -> None:
        output = subprocess.check_output([KILN, "call", PROGRAM, "Steps.AddHandlers"], text=True, timeout=PATIENCE)
        self.assertEqual(output, "managed handler\nC handler\n")

    def test_statistics_are_printed_once(self) -> None:
        for steps in ("", "exit", "throw", "fail-fast"):
            self.assertEqual(run(steps, "--stats").stderr.count("interpreted  "), 1, steps)


class Terminal(unittest.TestCase):
    def check(self, steps: str, status: int, options: str = "", typed: bytes = b"x\r", sent: int = 0) -> None:
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        self.addCleanup(os.close, theirs)
        before = termios.tcgetattr(theirs)
        child = subprocess.Popen(["setsid", "--ctty", "env", "--default-signal", "TERM=dumb", KILN, "run",
                                  *options.split(), PROGRAM, *steps.split()],
                                 stdin=theirs, stdout=theirs, stderr=subprocess.DEVNULL)
        self.addCleanup(child.kill)
        while termios.tcgetattr(theirs) == before and child.poll() is None:
            select.select([], [], [], 0.005)
        if sent:
            child.send_signal(sent)
        else:
            os.write(ours, typed)
        self.assertEqual(child.wait(PATIENCE), status, steps)
        self.assertEqual(termios.tcgetattr(theirs), before, steps)

    def test_restored_on_every_way_out(self) -> None:
        for ending, status in [("", 0), ("exit", 3), ("exit-on-thread", 3), ("throw", 134), ("throw-on-thread", 134),
                               ("overflow", 134), ("overflow-on-thread", 134), ("fail-fast", 134)]:
            self.check(f"line {ending}", status)
        self.check("key", 0)

    def test_restored_after_a_timeout(self) -> None:
        self.check("key sleep", 124, "--timeout 1")
        self.check("line", 124, "--timeout 1", typed=b"")

    def test_restored_after_an_interrupt(self) -> None:
        self.check("line", -signal.SIGINT, sent=signal.SIGINT)


class Limits(Case):
    def test_descriptor_limit_is_raised(self) -> None:
        soft, hard = run("descriptors", limit="-Sn 64").stdout.split()[3:5]
        self.assertEqual(soft, hard)

    def test_file_size_limit_does_not_stop_compiled_code(self) -> None:
        self.assertEqual(self.numbers(run("churn", limit="-f 8")), [CHURNED])

    @without_sanitizer
    def test_address_space(self) -> None:
        """dotnet needs about 2,000,000 KiB, and gives its heap a quarter."""
        for limit in ("-v 2000000", "-v 2200000", "-v 4400000", "-v 8704000", "-d 2200000"):
            with self.subTest(limit):
                threads, churned, heap = self.numbers(run("threads churn fill", limit=limit))
                self.assertEqual((threads, churned), (20, CHURNED))
                self.assertGreater(heap << 10, int(limit.split()[1]) / 4)
        self.assertEqual(self.numbers(run("churn", "--tier jit", limit="-v 300000")), [CHURNED])

    def test_processor_count(self) -> None:
        usual = self.numbers(run("processors"))
        for text, count in [("7", [7]), ("010", [10]), ("0", usual), ("70000", usual), ("many", usual)]:
            self.assertEqual(self.numbers(run("processors", DOTNET_PROCESSOR_COUNT=text)), count, text)


@without_sanitizer
class Container(Case):
    """Half a processor and 100 MiB, of which 30 are in use."""

    def setUp(self) -> None:
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        for name, text in {"cgroup": "0::/\n", "mountinfo": f"1 1 0:1 / {folder} rw - cgroup2 cgroup2 rw\n",
                           "cpu.max": "50000 100000\n", "memory.max": f"{100 << 20}\n",
                           "memory.current": f"{30 << 20}\n"}.items():
            (folder / name).write_text(text)
        subprocess.run(["cc", "-shared", "-fPIC", HERE / "other_groups.c", "-o", folder / "groups.so"], check=True)
        self.inside = {"LD_PRELOAD": str(folder / "groups.so"), "GROUPS_FOLDER": str(folder)}

    def test_processors(self) -> None:
        self.assertEqual(self.numbers(run("processors", **self.inside)), [1])
        self.assertEqual(self.numbers(run("processors", DOTNET_PROCESSOR_COUNT="3", **self.inside)), [3])

    def test_memory(self) -> None:
        self.assertEqual(self.numbers(run("memory fill churn", **self.inside)), [75, 90, 30, 72, CHURNED])
        self.assertEqual(self.numbers(run("fill", "--heap-limit 95", **self.inside)), [92])


if __name__ == "__main__":
    unittest.main()
