#!/usr/bin/env python3
"""Builds applications with the SDK's own tools, and compares them on kiln with themselves on dotnet."""

import contextlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from collections.abc import Iterator
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent.parent / "scripts"))

from feed import write_feed  # noqa: E402
from project import CACHE, KILN, RUNTIME_CONFIGURATION, WORKLOADS, dotnet, reference_folder, sdk  # noqa: E402

SDK = sdk()
REFERENCES = [f"-r:{path}" for path in reference_folder().glob("*.dll")]
ENVIRONMENT = {**os.environ, "DOTNET_CLI_TELEMETRY_OPTOUT": "1", "DOTNET_NOLOGO": "1", "DOTNET_TieredPGO": "0",
               "DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE": "1", "DOTNET_GENERATE_ASPNET_CERTIFICATE": "0"}


def run(*command: str | Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, capture_output=True, text=True, env=ENVIRONMENT, timeout=600)


def succeed(*command: str | Path) -> None:
    result = run(*command)
    assert result.returncode == 0, result.stdout + result.stderr


def temporary_folder() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="kiln applications é ")


class Comparison(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(temporary_folder()))

    def assert_as_on_dotnet(self, assembly: Path, *arguments: str, tiers: tuple[str, ...] = ("interp", "jit", "auto"),
                            root: Path = dotnet().parent) -> str:
        """Returns the output."""
        configuration = assembly.with_suffix(".runtimeconfig.json")
        if not configuration.exists():
            configuration.write_text(RUNTIME_CONFIGURATION)
        expected = run(root / "dotnet", "--roll-forward", "LatestMajor", assembly, *arguments)
        self.assertEqual(expected.stderr, "")
        for tier in tiers:
            with self.subTest(assembly=assembly, tier=tier):
                result = run("env", f"DOTNET_ROOT={root}", KILN, "run", "--tier", tier, assembly, *arguments)
                self.assertEqual((result.stderr[:2000], result.stdout, result.returncode),
                                 ("", expected.stdout, expected.returncode))
        return expected.stdout


class Packages(Comparison):
    """One project with packages, as the SDK lays it out, and then with its JSON files changed."""

    layouts: dict[str, Path]

    @classmethod
    def setUpClass(cls) -> None:
        folder = Path(cls.enterClassContext(temporary_folder()))
        write_feed(folder / "feed", SDK)
        for project in ("app", "library"):
            shutil.copytree(HERE / project, folder / project)
        # Publishing builds first, and for one platform it moves that platform's assets to the top.
        for options in (["-c", "Debug"], ["-c", "Release", "-r", "linux-x64", "--no-self-contained"]):
            succeed(dotnet(), "publish", folder / "app", *options, "--source", folder / "feed",
                    f"-p:RestorePackagesPath={folder}/restored", "--disable-build-servers", "-m:1")
        cls.layouts = {name: folder / "app/bin" / name
                       for name in ("Debug/net10.0", "Debug/net10.0/publish", "Release/net10.0/linux-x64",
                                    "Release/net10.0/linux-x64/publish")}

    def setUp(self) -> None:
        super().setUp()
        self.app = shutil.copytree(self.layouts["Debug/net10.0/publish"], self.folder / "app") / "app.dll"

    @contextlib.contextmanager
    def editing(self, suffix: str) -> Iterator[Any]:
        """Saves the file as an editor on Windows would."""
        path = self.app.with_suffix(suffix)
        content = json.loads(path.read_text("utf-8-sig"))
        yield content
        path.write_text(json.dumps(content, indent=2), "utf-8-sig", newline="\r\n")

    def describe_assets(self, package: str, **details: str) -> None:
        with self.editing(".deps.json") as manifest:
            for asset in manifest["targets"][manifest["runtimeTarget"]["name"]][package]["runtime"].values():
                asset.update(details)

    def compare(self, root: Path = dotnet().parent) -> str:
        return self.assert_as_on_dotnet(self.app, tiers=("auto",), root=root)

    def test_built(self) -> None:
        output = self.assert_as_on_dotnet(self.layouts["Debug/net10.0"] / "app.dll", "one", "t wo")
        self.assertIn("runtimes/unix/lib/net10.0/Platform.dll de/Platform.resources.dll 42 linux-x64 99.0.0.0", output)

    def test_built_for_one_platform(self) -> None:
        self.assert_as_on_dotnet(self.layouts["Release/net10.0/linux-x64"] / "app.dll")

    def test_published(self) -> None:
        self.compare()
        self.assert_as_on_dotnet(self.layouts["Release/net10.0/linux-x64/publish"] / "app.dll", tiers=("auto",))

    def test_newer_of_package_and_framework_is_used(self) -> None:
        for assembly_version, file_version, used in [("9.0.0.0", "99.0.0.0", "10.0.0.0"),
                                                     ("10.0.0.0", "10.0.9.0", "10.0.0.0"),
                                                     ("10.0.0.0", "10.0.60000.0", "99.0.0.0")]:
            self.describe_assets("Newer.Tar/99.0.0", assemblyVersion=assembly_version, fileVersion=file_version)
            self.assertIn(f"linux-x64 {used}", self.compare())

    def test_asset_with_a_place_of_its_own(self) -> None:
        os.renames(self.app.parent / "Newtonsoft.Json.dll", self.app.parent / "json/Newtonsoft.Json.dll")
        self.describe_assets("Newtonsoft.Json/13.0.0", localPath="json/Newtonsoft.Json.dll")
        self.compare()

    def test_older_targets_roll_forward(self) -> None:
        for major in range(6, 10):
            with self.editing(".runtimeconfig.json") as configuration:
                configuration["runtimeOptions"]["tfm"] = f"net{major}.0"
                configuration["runtimeOptions"]["framework"]["version"] = f"{major}.0.0"
            self.compare()

    def test_own_copy_of_the_framework_is_ignored(self) -> None:
        expected = self.compare()
        (self.app.parent / "System.Linq.dll").write_text("needs the CoreLib that came with it")
        with self.editing(".deps.json") as manifest:
            manifest["targets"][manifest["runtimeTarget"]["name"]][
                "runtimepack.Microsoft.NETCore.App.Runtime.linux-x64/10.0.99"] = {
                "runtime": {"System.Linq.dll": {"assemblyVersion": "10.0.0.0", "fileVersion": "10.0.60000.0"}}}
        self.assertEqual(run(KILN, "run", self.app).stdout, expected)

    def test_further_framework(self) -> None:
        """Not every SDK comes with ASP.NET Core's framework, so one is made that holds a newer Newtonsoft.Json."""
        root = self.folder / "dotnet root"
        for part in ("host", "shared/Microsoft.NETCore.App"):
            shutil.copytree(dotnet().parent / part, root / part, copy_function=os.symlink)
        shutil.copy(dotnet(), root)
        further = root / "shared/Further.App/10.0.0"
        further.mkdir(parents=True)
        shutil.copy(self.app.parent / "Newtonsoft.Json.dll", further)
        (self.app.parent / "Newtonsoft.Json.dll").write_text("superseded")
        (further / "Further.App.runtimeconfig.json").write_text(RUNTIME_CONFIGURATION)
        assets = {"runtime": {"Newtonsoft.Json.dll": {"assemblyVersion": "14.0.0.0"}}}
        (further / "Further.App.deps.json").write_text(json.dumps({
            "runtimeTarget": {"name": "any"}, "targets": {"any": {"Further/10.0.0": assets}},
            "libraries": {"Further/10.0.0": {"type": "package", "sha512": ""}}}))
        with self.editing(".runtimeconfig.json") as configuration:
            options = configuration["runtimeOptions"]
            options["frameworks"] = [options.pop("framework"), {"name": "Further.App", "version": "10.0.0"}]
        self.assert_packs(self.compare(root), root)

    def assert_packs(self, expected: str, root: Path) -> None:
        packed = self.folder / "packed"
        succeed("env", f"DOTNET_ROOT={root}", KILN, "pack", self.app, "-o", packed)
        result = run("env", "DOTNET_ROOT=/absent", packed / "kiln", "run", packed / "app.dll")
        self.assertEqual((result.stderr, result.stdout), ("", expected))


class Compilers(Comparison):
    def test_netstandard(self) -> None:
        assembly = self.folder / "standard.dll"
        succeed(dotnet(), SDK / "Roslyn/bincore/csc.dll", f"-out:{assembly}", f"-r:{SDK}/ref/netstandard.dll",
                HERE / "standard_library.cs")
        self.assert_as_on_dotnet(assembly)

    def test_fsharp(self) -> None:
        assembly = self.folder / "tail_calls.dll"
        core = shutil.copy(SDK / "FSharp/FSharp.Core.dll", self.folder)
        succeed(dotnet(), SDK / "FSharp/fsc.dll", f"--out:{assembly}", "--tailcalls+", "--optimize+",
                "--targetprofile:netcore", "--noframework", "--nocopyfsharpcore", f"-r:{core}", *REFERENCES,
                HERE / "tail_calls.fs")
        self.assert_as_on_dotnet(assembly)

    def test_visual_basic(self) -> None:
        assembly = self.folder / "late_binding.dll"
        runtime = next(item[3:] for item in REFERENCES if item.endswith("VisualBasic.Core.dll"))
        succeed(dotnet(), SDK / "Roslyn/bincore/vbc.dll", f"-out:{assembly}", "-nostdlib", "-noconfig",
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
                succeed(*engine, SDK / "Roslyn/bincore/csc.dll", "-deterministic", "-optimize+",
                        "-nullable:enable", f"-out:{output}", *REFERENCES, source)
                outputs.append(output.read_bytes())
                output.unlink()
            self.assertTrue(outputs[0] == outputs[1], source.name)


class Tools(Comparison):
    """The SDK's own programs."""

    def test_new_project(self) -> None:
        engines: dict[str, list[str | Path]] = {"dotnet": [dotnet()], "kiln": [KILN, "run"]}
        for name, engine in engines.items():
            succeed("env", f"DOTNET_CLI_HOME={self.folder / name}", *engine, SDK / "dotnet.dll", "new", "console",
                    "--no-restore", "--no-update-check", "--name", "made", "--output", self.folder / name)
        for file in ("made.csproj", "Program.cs"):
            self.assertEqual((self.folder / "kiln" / file).read_bytes(), (self.folder / "dotnet" / file).read_bytes())

    def test_unit_tests(self) -> None:
        project = shutil.copytree(HERE / "unit_tests", self.folder / "unit_tests")
        restored = run(dotnet(), "restore", project, "--packages", CACHE / "packages", "--disable-build-servers")
        if restored.returncode != 0:
            self.skipTest(f"xunit cannot be restored from NuGet: {restored.stdout}")
        succeed(dotnet(), "build", project, "--no-restore", "--disable-build-servers", "-m:1",
                "-p:RunAnalyzers=false", "-p:SatelliteResourceLanguages=en")
        for host in (dotnet(), KILN):
            result = run("env", "DOTNET_CLI_UI_LANGUAGE=en", KILN, "run", SDK / "vstest.console.dll",
                         project / "bin/Debug/net10.0/unit_tests.dll", "--", f"RunConfiguration.DotNetHostPath={host}")
            self.assertRegex(result.stdout + result.stderr, f"(?s)hosted by {host.name}.*Failed: +1, Passed: +2")


if __name__ == "__main__":
    unittest.main()
