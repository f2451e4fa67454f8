#!/usr/bin/env python3
"""The steps of the target `packages`. It runs the SDK's compilers itself, so nothing is restored or downloaded."""

import argparse
import subprocess
import tempfile
import zipfile
from collections.abc import Mapping
from pathlib import Path

from project import ROOT, dotnet, reference_folder, sdk

TOOLKIT, FSHARP = "Kiln.Toolkit", "Kiln.Toolkit.FSharp"
DESCRIPTIONS = {TOOLKIT: "Assemble x86-64 into typed functions, disassemble it, and time code.",
                FSHARP: "The asm { } block: x86-64 assembly as F# functions."}
RELATIONSHIPS = ('<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships"><Relationship '
                 'Type="http://schemas.microsoft.com/packaging/2010/07/manifest" Target="/{}.nuspec" Id="R1"/>'
                 '</Relationships>')

Files = Mapping[str, Path | zipfile.Path]  # by their paths in a package


def fsharp_core() -> Path:
    """The package that the SDK gives every F# project."""
    return next((sdk() / "FSharp/library-packs").glob("FSharp.Core.*.nupkg"))


def run_compiler(compiler: str, output: Path, options: list[str | Path]) -> None:
    references = [f"-r:{path}" for path in sorted(reference_folder().glob("*.dll"))]
    result = subprocess.run([dotnet(), sdk() / compiler, *references, *options], cwd=output.parent)
    if result.returncode != 0:
        raise SystemExit(f"cannot build {output.name}")


def attributes(version: str) -> list[str]:
    return [f'System.Reflection.AssemblyVersion("{version}")',
            'System.Runtime.Versioning.TargetFramework(".NETCoreApp,Version=v10.0")']


def compile_csharp(version: str, output: Path, sources: list[Path]) -> None:
    info = output.with_suffix(".info.cs")
    info.write_text("".join(f"[assembly: {attribute}]\n" for attribute in attributes(version)))
    run_compiler("Roslyn/bincore/csc.dll", output, [
        "-nologo", "-noconfig", "-nostdlib", "-target:library", "-optimize+", "-unsafe", "-nullable:enable",
        "-deterministic", "-warnaserror", "-nowarn:1591", f"-out:{output.name}", f"-doc:{output.stem}.xml",
        *sources, info])


def compile_fsharp(version: str, output: Path, sources: list[Path]) -> None:
    info = output.with_suffix(".info.fs")
    info.write_text("namespace Kiln.FSharp\n" + "".join(f"[<assembly: {one}>]\n" for one in attributes(version))
                    + "do ()\n")
    with tempfile.TemporaryDirectory() as scratch, zipfile.ZipFile(fsharp_core()) as package:
        core = package.extract("lib/netstandard2.1/FSharp.Core.dll", scratch)
        run_compiler("FSharp/fsc.dll", output, [
            "--nologo", "--noframework", "--target:library", "--targetprofile:netcore", "--optimize+",
            "--deterministic+", "--warnaserror", "--nocopyfsharpcore", f"-r:{core}", f"-r:{TOOLKIT}.dll",
            f"--out:{output.name}", f"--doc:{output.stem}.xml", info, *sources])


def write_package(path: Path, name: str, version: str, dependencies: dict[str, str], files: Files) -> None:
    needs = "".join(f'<dependency id="{other}" version="{wanted}"/>' for other, wanted in dependencies.items())
    manifest = ('<package xmlns="http://schemas.microsoft.com/packaging/2013/05/nuspec.xsd"><metadata>'
                f"<id>{name}</id><version>{version}</version><authors>The kiln authors</authors>"
                f'<description>{DESCRIPTIONS[name]}</description><license type="file">LICENSE.txt</license>'
                f'<dependencies><group targetFramework="net10.0">{needs}</group></dependencies></metadata></package>')
    contents = {f"{name}.nuspec": manifest.encode(), "_rels/.rels": RELATIONSHIPS.format(name).encode(),
                "LICENSE.txt": (ROOT / "LICENSE").read_bytes(),
                **{inside: source.read_bytes() for inside, source in files.items()}}
    types = "".join(f'<Default Extension="{extension}" ContentType="application/octet"/>'
                    for extension in sorted({inside.rsplit(".", 1)[1] for inside in contents} - {"rels"}))
    contents["[Content_Types].xml"] = (
        '<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types"><Default Extension="rels" '
        f'ContentType="application/vnd.openxmlformats-package.relationships+xml"/>{types}</Types>').encode()
    with zipfile.ZipFile(path, "w") as package:
        for inside, content in contents.items():
            entry = zipfile.ZipInfo(inside)  # its fixed date makes the package reproducible
            entry.external_attr = 0o644 << 16
            package.writestr(entry, content, zipfile.ZIP_DEFLATED)


def native_files(platform: str, libraries: list[Path], licenses: list[str], merged: list[Path]) -> Files:
    files: dict[str, Path | zipfile.Path] = {}
    for package in map(zipfile.ZipFile, merged):
        files |= {name: zipfile.Path(package, name) for name in package.namelist()
                  if name.startswith(("runtimes/", "licenses/"))}
    files |= {f"runtimes/{platform}/native/{path.name}": path for path in libraries}
    for bundled in licenses:
        files |= {f"licenses/{bundled}.txt": path for path in Path("/usr/share/doc").glob(f"{bundled}/copyright")}
    return files


def pack(version: str, folder: Path, assemblies: Path, native: Files) -> None:
    def library(name: str) -> dict[str, Path]:
        return {f"lib/net10.0/{name}{suffix}": assemblies / f"{name}{suffix}" for suffix in (".dll", ".xml")}

    folder.mkdir(exist_ok=True)
    write_package(folder / f"{TOOLKIT}.{version}.nupkg", TOOLKIT, version, {}, {**library(TOOLKIT), **native})
    dependencies = {TOOLKIT: f"[{version}]", "FSharp.Core": fsharp_core().stem.removeprefix("FSharp.Core.")}
    write_package(folder / f"{FSHARP}.{version}.nupkg", FSHARP, version, dependencies, library(FSHARP))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("version")
    parser.add_argument("step", choices=("csharp", "fsharp", "pack"))
    parser.add_argument("output", type=Path, help="the assembly, or the folder for the packages")
    parser.add_argument("inputs", type=Path, nargs="+", help="the sources, or the folder of the assemblies")
    parser.add_argument("--platform", help="the runtime identifier of the native libraries")
    parser.add_argument("--native", type=Path, nargs="*", default=[], metavar="LIBRARY")
    parser.add_argument("--licenses", nargs="*", default=[], metavar="DEBIAN_PACKAGE")
    parser.add_argument("--merge", type=Path, nargs="*", default=[], metavar="PACKAGE", help="of another platform")
    given = parser.parse_args()
    if given.step == "pack":
        native = native_files(given.platform, given.native, given.licenses, given.merge)
        pack(given.version, given.output, given.inputs[0], native)
    else:
        (compile_csharp if given.step == "csharp" else compile_fsharp)(given.version, given.output, given.inputs)


if __name__ == "__main__":
    main()
