#!/usr/bin/env python3
"""Runs the build machine's `dotnet` for a program under wine. Usage: windows_sdk.py OUTPUT FOLDER ARGUMENT..."""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

DRIVE = re.compile(r"(?:\\\\\?\\)?(?<![A-Za-z0-9])([A-Za-z]):[\\/]")


def native(text: str) -> str:
    """Rewrites the Windows paths in an argument."""
    def root(drive: re.Match[str]) -> str:
        return "/" if drive[1] in "zZ" else f"{os.environ['WINEPREFIX']}/drive_{drive[1].lower()}/"
    # The roots that `-pathmap` writes into a PDB stay as they are.
    parts = re.split(r"(=[A-Za-z]:\\,)", text) if text.startswith("-pathmap:") else [text]
    parts[::2] = (DRIVE.sub(root, part).replace("\\", "/") if DRIVE.search(part) else part for part in parts[::2])
    return "".join(parts)


def windows(text: str) -> str:
    """Rewrites the paths on drive C that start the compiler's messages."""
    folder = re.escape(f"{os.environ['WINEPREFIX']}/drive_c/")
    return re.sub(rf"^{folder}(.*?)(?=\(\d+,\d+)", lambda path: "C:\\" + path[1].replace("/", "\\"), text, flags=re.M)


def main() -> int:
    output, folder, *arguments = map(native, sys.argv[1:])
    os.chdir(folder)
    dotnet = os.environ["DOTNET_ROOT"] + "/dotnet"
    environment = {**os.environ, "DOTNET_HOST_PATH": dotnet}
    environment.pop("DOTNET_ROOT_X64", None)
    with tempfile.TemporaryDirectory() as scratch, open(output, "wb") as log:
        for index, argument in enumerate(arguments):
            if argument.startswith("@"):
                lines = Path(argument[1:].strip('"')).read_text().splitlines()
                Path(scratch, str(index)).write_text("\n".join(map(native, lines)))
                arguments[index] = f"@{scratch}/{index}"
        if arguments[0].endswith(".dll"):
            arguments[0] = os.path.realpath(arguments[0])  # so that it shares the compiler's server
        status = subprocess.call([dotnet, *arguments], stdin=subprocess.DEVNULL, stdout=log, stderr=log,
                                 env=environment)
    Path(output).write_text(windows(Path(output).read_text(errors="replace")))
    return status


if __name__ == "__main__":
    sys.exit(main())
