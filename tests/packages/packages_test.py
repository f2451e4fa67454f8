#!/usr/bin/env python3
"""Runs small programs on real packages, and compares them on kiln with themselves on dotnet."""

import functools
import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from collections.abc import Callable
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent.parent / "scripts"))

from project import CACHE, KILN, digest, dotnet, sdk  # noqa: E402

POWERSHELL = "7.6.6"
TIERS = ("interp", "jit", "auto")
ENVIRONMENT = {**os.environ, "DOTNET_CLI_TELEMETRY_OPTOUT": "1", "DOTNET_NOLOGO": "1", "DOTNET_CLI_UI_LANGUAGE": "en",
               "DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE": "1", "DOTNET_GENERATE_ASPNET_CERTIFICATE": "0",
               "TESTINGPLATFORM_TELEMETRY_OPTOUT": "1", "POWERSHELL_TELEMETRY_OPTOUT": "1",
               "POWERSHELL_UPDATECHECK": "Off"}


def run(*command: str | Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, capture_output=True, text=True, env=ENVIRONMENT, timeout=600,
                          stdin=subprocess.DEVNULL)


@functools.cache
def published(name: str) -> Path:
    """The folder of a published project, which is cached by the content of its sources."""
    sources = [HERE / "Directory.Build.props", *sorted((HERE / name).iterdir())]
    folder = CACHE / "published" / digest(sdk().name.encode(), *(path.read_bytes() for path in sources))
    if folder.is_dir():
        return folder
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        for source in sources:
            shutil.copy(source, scratch)
        restored = run(dotnet(), "restore", scratch, "--packages", CACHE / "packages", "--disable-build-servers")
        if restored.returncode != 0:
            raise unittest.SkipTest(f"the packages cannot be restored from NuGet: {restored.stdout}")
        built = run(dotnet(), "publish", scratch, "--no-restore", "--disable-build-servers", "-m:1",
                    "-o", f"{scratch}/published")
        assert built.returncode == 0, built.stdout
        os.rename(f"{scratch}/published", folder)
    return folder


def powershell() -> Path:
    """The folder of conda-forge's PowerShell."""
    prefix = CACHE / f"powershell-{POWERSHELL}"
    if not any(prefix.glob("conda-meta/powershell-*.json")):
        installer = shutil.which("micromamba") or shutil.which("conda")
        if not installer:
            raise unittest.SkipTest("PowerShell comes from conda-forge, and there is neither micromamba nor conda")
        result = run(installer, "create", "-y", "-p", prefix, "--override-channels", "-c", "conda-forge", "--no-deps",
                     f"powershell={POWERSHELL}")
        if result.returncode != 0:
            raise unittest.SkipTest(f"PowerShell cannot be installed from conda-forge: {result.stderr}")
    return next(prefix.rglob("pwsh.dll")).parent


class Packages(unittest.TestCase):
    maxDiff = None

    def compare(self, assembly: Path, *arguments: str | Path, launcher: Path | None = None,
                tiers: tuple[str, ...] = TIERS, tidy: Callable[[str], str] = str) -> str:
        """Returns the output."""
        expected = run(*([launcher] if launcher else [dotnet(), assembly]), *arguments)
        self.assertEqual(expected.stderr, "")
        for tier in tiers:
            with self.subTest(tier=tier):
                result = run(KILN, "run", "--tier", tier, assembly, *arguments)
                self.assertEqual(tidy(result.stdout) + result.stderr, tidy(expected.stdout))
                self.assertEqual(result.returncode, expected.returncode)
        return expected.stdout

    def use(self, name: str, tiers: tuple[str, ...] = TIERS) -> str:
        return self.compare(published("libraries") / "libraries.dll", name, tiers=tiers)

    def test_moq(self) -> None:
        self.assertIn("Friday 17", self.use("Moq"))

    def test_nsubstitute(self) -> None:
        self.assertIn("Monday 4 | three", self.use("NSubstitute"))

    def test_dapper(self) -> None:
        self.assertIn("t'3 on böttom", self.use("Dapper"))

    def test_message_pack(self) -> None:
        self.assertIn('"Name":"anonymous"', self.use("MessagePack"))

    def test_entity_framework(self) -> None:
        self.assertIn("GROUP BY", self.use("EntityFramework", tiers=("auto",)))

    def test_hosting(self) -> None:
        self.assertIn("5000 | Queue`1 keyed 1.0,2.0\nstopped", self.use("Hosting"))

    def test_serilog(self) -> None:
        self.assertIn("Request=7", self.use("Serilog"))

    def test_grpc_server(self) -> None:
        if not any(dotnet().parent.glob("shared/Microsoft.AspNetCore.App/10.*")):
            self.skipTest("this installation of .NET lacks ASP.NET Core")
        self.assertIn('OK {"name":"BOX","count":15}', self.compare(published("server") / "server.dll", tiers=("auto",)))

    def test_xunit(self) -> None:
        def tidy(output: str) -> str:
            lines = re.sub(r"Time: .*", "", output).splitlines()
            return "\n".join(sorted(line for line in lines if not re.match(r"\s*(at|System|---)\b", line)))

        output = self.compare(published("xunit") / "xunit_tests.dll", "-noLogo", "-noColor", tiers=("auto",), tidy=tidy)
        self.assertIn("Total: 6, Errors: 0, Failed: 1, Skipped: 1", output)

    def test_nunit(self) -> None:
        result = run(KILN, "run", sdk() / "vstest.console.dll", published("nunit") / "nunit_tests.dll",
                     "--", f"RunConfiguration.DotNetHostPath={KILN}")
        self.assertRegex(result.stdout, r"(?s)Missing \(1\): < 1 >.*Failed: +2, Passed: +10, Skipped: +2")

    def test_self_contained(self) -> None:
        folder = published("self_contained")
        self.assertTrue((folder / "libcoreclr.so").is_file())
        output = self.compare(folder / "self_contained.dll", "a", launcher=folder / "self_contained")
        self.assertRegex(output, "^[0-9A-F]{64}$")

    def test_powershell(self) -> None:
        folder = powershell()
        output = self.compare(folder / "pwsh.dll", "-NoProfile", "-File", HERE / "classes_and_events.ps1",
                              launcher=folder / "pwsh", tiers=("auto",))
        self.assertIn("Reset left 0\n42\n14", output)


if __name__ == "__main__":
    unittest.main(verbosity=2)
