#!/usr/bin/env python3
"""Cultures beside Windows' dotnet: on NLS, since wine has no ICU, and on an ICU that the program brings."""

import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent.parent / "scripts"))

from project import KILN, Unavailable, compile_csharp, nuget_package, oracle  # noqa: E402


class Cultures(unittest.TestCase):
    def assert_agree(self, program: Path, first_line: str, **variables: str) -> None:
        hosts: list[list[str | Path]] = [oracle(), [KILN, "run"], [KILN, "run", "--tier", "jit"]]
        expected, *others = (subprocess.check_output([*host, program], env=os.environ | variables, encoding="utf-8")
                             for host in hosts)
        self.assertEqual(expected.splitlines()[0], first_line)
        self.assertEqual(others, [expected, expected])

    def test_without_icu(self) -> None:
        self.assert_agree(compile_csharp(HERE / "cultures.cs"), "no ICU")

    def test_with_the_programs_own_icu(self) -> None:
        try:
            icu = nuget_package("Microsoft.ICU.ICU4C.Runtime.win-x64", "72.1.0.3") / "runtimes/win-x64/native"
        except Unavailable as reason:
            self.skipTest(str(reason))
        program = compile_csharp(HERE / "cultures.cs")
        with tempfile.TemporaryDirectory() as folder:
            for source in (program.parent, icu):
                shutil.copytree(source, folder, dirs_exist_ok=True)
            self.assert_agree(Path(folder) / program.name, "Romance Standard Time",
                              DOTNET_SYSTEM_GLOBALIZATION_APPLOCALICU="72.1")


if __name__ == "__main__":
    unittest.main()
