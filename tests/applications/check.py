#!/usr/bin/env python3
"""Builds applications with the SDK's own tools, and compares them on kiln with themselves on dotnet."""

import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent.parent / "scripts"))

from project import KILN, WORKLOADS, dotnet  # noqa: E402

SDK = max(dotnet().parent.glob("sdk/10.*"))
REFERENCES = [f"-r:{path}" for path in
              max(dotnet().parent.glob("packs/Microsoft.NETCore.App.Ref/10.*")).glob("ref/net10.0/*.dll")]
ENVIRONMENT = {**os.environ, "DOTNET_CLI_TELEMETRY_OPTOUT": "1", "DOTNET_NOLOGO": "1", "DOTNET_TieredPGO": "0",
               "DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE": "1", "DOTNET_GENERATE_ASPNET_CERTIFICATE": "0"}


def run(*command: str | Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, capture_output=True, text=True, env=ENVIRONMENT, timeout=600)


class Applications(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="kiln applications é ")))

    def succeed(self, *command: str | Path) -> None:
        result = run(*command)
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)

    def assert_as_on_dotnet(self, assembly: Path, *arguments: str) -> None:
        configuration = assembly.with_suffix(".runtimeconfig.json")
        if not configuration.exists():
            configuration.write_text(
                '{"runtimeOptions": {"framework": {"name": "Microsoft.NETCore.App", "version": "10.0.0"}}}')
        expected = run(dotnet(), assembly, *arguments)
        self.assertEqual(expected.stderr, "")
        for tier in ("interp", "jit", "auto"):
            with self.subTest(assembly=assembly, tier=tier):
                result = run(KILN, "run", "--tier", tier, assembly, *arguments)
                self.assertEqual((result.stderr[:2000], result.stdout, result.returncode),
                                 ("", expected.stdout, expected.returncode))

    def test_output_of_dotnet_build(self) -> None:
        for project in ("app", "library"):
            shutil.copytree(HERE / project, self.folder / project)
        for configuration in ("Debug", "Release"):
            # The folder stands in for a package source, so that nothing is downloaded.
            self.succeed(dotnet(), "build", self.folder / "app", "-c", configuration, "--source", self.folder,
                         "--disable-build-servers", "-m:1")
            self.assert_as_on_dotnet(self.folder / "app/bin" / configuration / "net10.0/app.dll", "one", "t wo")

    def test_netstandard(self) -> None:
        assembly = self.folder / "standard.dll"
        self.succeed(dotnet(), SDK / "Roslyn/bincore/csc.dll", f"-out:{assembly}", f"-r:{SDK}/ref/netstandard.dll",
                     HERE / "standard_library.cs")
        self.assert_as_on_dotnet(assembly)

    def test_fsharp(self) -> None:
        assembly = self.folder / "tail_calls.dll"
        core = shutil.copy(SDK / "FSharp/FSharp.Core.dll", self.folder)
        self.succeed(dotnet(), SDK / "FSharp/fsc.dll", f"--out:{assembly}", "--tailcalls+", "--optimize+",
                     "--targetprofile:netcore", "--noframework", "--nocopyfsharpcore", f"-r:{core}", *REFERENCES,
                     HERE / "tail_calls.fs")
        self.assert_as_on_dotnet(assembly)

    def test_visual_basic(self) -> None:
        assembly = self.folder / "late_binding.dll"
        runtime = next(item[3:] for item in REFERENCES if item.endswith("VisualBasic.Core.dll"))
        self.succeed(dotnet(), SDK / "Roslyn/bincore/vbc.dll", f"-out:{assembly}", "-nostdlib", "-noconfig",
                     "-optioninfer+", r'-define:_MYTYPE=\"Empty\"', f"-vbruntime:{runtime}", *REFERENCES,
                     HERE / "late_binding.vb")
        self.assert_as_on_dotnet(assembly)

    def test_csharp_compiler_writes_the_same_bytes(self) -> None:
        engines: list[list[str | Path]] = [[dotnet()], [KILN, "run"]]
        every = os.environ.get("KILN_ALL_WORKLOADS")
        for source in sorted(WORKLOADS.glob("*.cs" if every else "library_[jl]*.cs")):
            outputs = []
            for engine in engines:
                output = self.folder / "output.dll"
                self.succeed(*engine, SDK / "Roslyn/bincore/csc.dll", "-deterministic", "-optimize+",
                             "-nullable:enable", f"-out:{output}", *REFERENCES, source)
                outputs.append(output.read_bytes())
                output.unlink()
            self.assertTrue(outputs[0] == outputs[1], source.name)


if __name__ == "__main__":
    unittest.main()
