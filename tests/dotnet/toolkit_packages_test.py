#!/usr/bin/env python3
"""Restores the packages from their folder into the example projects, and runs those under dotnet and under kiln."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent.parent / "scripts"))

from project import BUILD, KILN, ROOT, dotnet, oracle, reference_folder, sdk  # noqa: E402

EXAMPLES = ROOT / "examples/toolkit"
ENVIRONMENT = {**os.environ, "DOTNET_CLI_TELEMETRY_OPTOUT": "1", "DOTNET_NOLOGO": "1", "DOTNET_TieredPGO": "0",
               "DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE": "1", "DOTNET_GENERATE_ASPNET_CERTIFICATE": "0"}


def output_of(*command: str | Path) -> str:
    result = subprocess.run(command, capture_output=True, text=True, errors="replace", env=ENVIRONMENT, timeout=600)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


class Packages(unittest.TestCase):
    def build(self, language: str, more: str = "") -> Path:
        """Returns the example's assembly. `more` is added to its project."""
        folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="kiln packages ")))
        shutil.copytree(EXAMPLES / language, folder / language, ignore=shutil.ignore_patterns("bin", "obj"))
        (folder / "Directory.Build.props").write_text(f"<Project>{more}</Project>")
        output_of(dotnet(), "build", folder / language, "-c", "Release", "-warnaserror", "-o", folder / "out",
                  "--source", BUILD.resolve() / "packages", f"-p:RestorePackagesPath={folder}/restored",
                  "-p:NuGetAudit=false", "-p:UseAppHost=false", "--disable-build-servers", "-m:1")
        return folder / "out/Example.dll"

    def assert_runs_as_expected(self, language: str, assembly: Path) -> None:
        """`...` stands for any text."""
        expected = ".*".join(map(re.escape, (EXAMPLES / language / "Program.expected").read_text().split("...")))
        hosts: list[list[str | Path]] = [oracle(), [KILN, "run"]]
        for host in hosts:
            with self.subTest(host=host):
                self.assertRegex(output_of(*host, assembly), re.compile(rf"\A{expected}\Z", re.DOTALL))

    def test_csharp(self) -> None:
        assembly = self.build("csharp")
        self.assert_runs_as_expected("csharp", assembly)

        # The checks take the example's place.
        references = [*reference_folder().glob("*.dll"), assembly.with_name("Kiln.Toolkit.dll")]
        output_of(dotnet(), sdk() / "Roslyn/bincore/csc.dll", "-noconfig", "-unsafe", "-optimize+", f"-out:{assembly}",
                  *(f"-r:{path}" for path in references), HERE / "toolkit.cs")
        self.assertEqual(output_of(KILN, "run", assembly), "ok\nlists methods\n")
        if (BUILD / "kiln.exe").exists():
            return  # under wine 8, .NET crashes when it frees the methods that reflection has emitted
        self.assertEqual(output_of(*oracle(), assembly), "ok\nlists no methods\n")

        # The package brings every library that it needs, other than the C library.
        native = assembly.parent / "runtimes/linux-x64/native"
        needed = re.findall(r"=> (.*) \(", output_of("ldd", native / "libkiln_toolkit_c.so"))
        others = {Path(path).name for path in needed if Path(path).parent != native}
        self.assertLessEqual(others, {"libc.so.6", "libm.so.6"})

    def test_fsharp(self) -> None:
        checks = f'<ItemGroup><Compile Include="{HERE}/Checks.fs"/></ItemGroup>'
        self.assert_runs_as_expected("fsharp", self.build("fsharp", checks))


if __name__ == "__main__":
    unittest.main()
