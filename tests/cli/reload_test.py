#!/usr/bin/env python3
"""`kiln run --watch`, and `MetadataUpdater` beside `dotnet`."""

import os
import subprocess
import sys
import tempfile
import threading
import time
import unittest
from pathlib import Path
from typing import IO

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent.parent / "scripts"))

from program_builder import build_program  # noqa: E402
from project import KILN, dotnet, oracle  # noqa: E402

PATIENCE = 600
GAME = """int changes = 0;
string last = "";
while (last != "quit")
{
    if (Rules.Word() != last) Console.WriteLine($"{changes++} {last = Rules.Word()}");
    Thread.Sleep(1);
}
static class Rules { public static string Word() => "WORD"; }
"""


class Watch(unittest.TestCase):
    def wait_for(self, stream: IO[str] | None, text: str) -> None:
        assert stream is not None
        lines = []
        for line in stream:
            if text in line:
                return
            lines.append(line)
        self.fail(f"no {text!r} in {lines}")

    def test_saves_reach_the_running_program(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            source = Path(folder) / "game.cs"
            source.write_text(GAME.replace("WORD", "first"))
            with subprocess.Popen([KILN, "run", "--watch", source], stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                                  text=True) as game:
                watchdog = threading.Timer(PATIENCE, game.kill)
                watchdog.start()
                try:
                    self.edit(source, game)
                    self.assertEqual(game.wait(), 0)
                finally:
                    watchdog.cancel()
                    game.kill()

    def edit(self, source: Path, game: "subprocess.Popen[str]") -> None:
        self.wait_for(game.stdout, "0 first")
        spare = source.with_suffix(".tmp")
        spare.write_bytes(b"\xef\xbb\xbf" + GAME.replace("WORD", "moved").replace("\n", "\r\n").encode())
        spare.replace(source)
        self.wait_for(game.stdout, "1 moved")
        source.write_text(GAME.replace('"WORD"', "missing"))
        self.wait_for(game.stderr, "game.cs(8,53): error CS0103")
        with source.open("w") as file:
            time.sleep(0.1)
            file.write(GAME.replace("WORD", "quit"))
        self.wait_for(game.stdout, "2 quit")


class StandardDeltas(unittest.TestCase):
    def test_they_apply_as_on_dotnet(self) -> None:
        program = build_program(HERE / "deltas.cs", [], ["Roslyn/bincore/Microsoft.CodeAnalysis.dll",
                                                         "Roslyn/bincore/Microsoft.CodeAnalysis.CSharp.dll"])
        with tempfile.TemporaryDirectory() as folder:
            def apply(runner: list[str | Path], setting: str) -> str:
                return subprocess.check_output([*runner, program, "apply", folder], timeout=PATIENCE,
                                               env={**os.environ, "DOTNET_MODIFIABLE_ASSEMBLIES": setting},
                                               encoding="latin-1")  # on Windows it is not UTF-8

            subprocess.run([dotnet(), program, "make", folder], check=True, timeout=PATIENCE)
            for setting, wanted in (("debug", "three 8 x 1 line 5, new 512, Text"), ("", "can not be edited")):
                expected = apply(oracle(), setting).replace("line 0", "line 5")  # it ignores the PDB of a delta
                self.assertIn(wanted, expected)
                for tier in ("auto", "jit"):
                    self.assertEqual(apply([KILN, "run", "--tier", tier], setting), expected)

            first, second = Path(folder) / "1.meta", Path(folder) / "2.meta"
            for content, cause in ((first.read_bytes()[:200], "truncated"), (second.read_bytes(), "generation 2")):
                first.write_bytes(content)
                self.assertIn(cause, apply([KILN, "run"], "debug"))


if __name__ == "__main__":
    unittest.main()
