#!/usr/bin/env python3
"""Generates random C# programs, and compares what they compute on dotnet and in each of kiln's tiers.

A program that differs is saved as one file, which `kiln run` accepts.
"""

import argparse
import os
import shutil
import subprocess
import sys
from pathlib import Path

from project import CACHE, KILN, ROOT, SYSTEM, digest, dotnet, optional_passes, oracle, reference_folder, sdk

SOURCES = ROOT / "tests/differential"
ENGINES = ["interp", "jit::cached", "jit:verify,few-registers", "auto:eager-tiers,verify",
           "auto:eager-tiers,few-registers,gc-stress:cached"]
USINGS = "".join(f"global using System{name};\n"
                 for name in ["", ".Collections.Generic", ".IO", ".Linq", ".Threading.Tasks"])


def build_tool(name: str, sources: list[Path], roslyn_libraries: list[str]) -> Path:
    """Compiles a generator, which may use the SDK's own C# compiler as a library."""
    roslyn = sdk() / "Roslyn/bincore"
    folder = CACHE / "differential" / digest(bytes(roslyn), *(source.read_bytes() for source in sources))
    tool = folder / f"{name}.dll"
    configuration = tool.with_suffix(".runtimeconfig.json")
    if configuration.is_file():
        return tool
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "usings.cs").write_text(USINGS)
    libraries = [shutil.copy(roslyn / library, folder) for library in roslyn_libraries]
    references = [*reference_folder().glob("*.dll"), *libraries]
    if subprocess.run([dotnet(), roslyn / "csc.dll", "-nologo", "-optimize+", "-nullable:enable", "-warnaserror",
                       "-unsafe", f"-out:{tool}", *(f"-r:{path}" for path in references),
                       folder / "usings.cs", *sources]).returncode != 0:
        sys.exit(f"cannot compile the tool {name}")
    shutil.copy(roslyn / "csc.runtimeconfig.json", configuration)
    return tool


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seed", type=int, default=0, help="of the first program")
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--batch", type=int, default=50, help="programs in one process; more suit an emulator")
    parser.add_argument("--native-dotnet", action="store_true",
                        help="in a cross build, compare with this machine's dotnet, which needs no emulator")
    parser.add_argument("--engine", action="append", metavar="TIER[:SWITCHES[:cached]]",
                        help="a tier, a value for KILN_DEBUG, and whether to run again from the code cache; "
                             f"by default {' '.join(ENGINES)}")
    parser.add_argument("--skip-each-pass", action="store_true", help="also run once without each optional pass")
    parser.add_argument("--shrink", action="store_true", help="make each program that differs as small as possible")
    parser.add_argument("--output", type=Path, default=KILN.parent / "differences", help="where to save them")
    options = parser.parse_args()
    tool = build_tool("differential", sorted([*SOURCES.glob("*.cs"), *SOURCES.glob("generator/*.cs")]),
                      ["Microsoft.CodeAnalysis.dll", "Microsoft.CodeAnalysis.CSharp.dll"])
    skipping = [f"jit:verify,skip={name}" for name in optional_passes() if options.skip_each_pass]
    judge = oracle()
    if options.native_dotnet:
        judge = [dotnet()]
    settings = {**vars(options), "engines": " ".join([*(options.engine or ENGINES), *skipping]), "kiln": KILN,
                "oracle": "\n".join(map(str, judge)),
                "referee": dotnet() if SYSTEM == "windows" else "",
                "references": reference_folder(), "prelude": SOURCES / "prelude/Prelude.cs"}
    # Roslyn is precompiled, and compiling all of it again would cost more than a short run does.
    return subprocess.run([dotnet(), tool, *(f"{name}={value}" for name, value in settings.items())],
                          env={**os.environ, "DOTNET_TieredPGO": "0", "DOTNET_TC_CallCountThreshold": "2000",
                               "DOTNET_gcServer": "0", "DOTNET_gcConcurrent": "0"}).returncode


if __name__ == "__main__":
    sys.exit(main())
