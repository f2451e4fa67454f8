"""A NuGet source in a folder, with a package for each kind of asset."""

import subprocess
import zipfile
from pathlib import Path

from project import compile_csharp

SOURCES = Path(__file__).resolve().parent / "packages"
WRONG_PLATFORM = b"for another platform"


def write_package(feed: Path, name: str, version: str, files: dict[str, bytes]) -> None:
    with zipfile.ZipFile(feed / f"{name}.{version}.nupkg", "w") as package:
        package.writestr(f"{name}.nuspec", f"<package><metadata><id>{name}</id><version>{version}</version>"
                         "<authors>kiln</authors><description>For a test</description></metadata></package>")
        for path, content in files.items():
            package.writestr(path, content)


def assembly(name: str) -> bytes:
    return compile_csharp(SOURCES / f"{name}.cs").read_bytes()


def write_feed(feed: Path, sdk: Path) -> None:
    feed.mkdir()
    subprocess.run(["cc", "-shared", "-fPIC", SOURCES / "answer.c", "-o", feed / "libanswer.so"], check=True)
    write_package(feed, "Platform", "1.0.0", {
        "lib/net10.0/Platform.dll": assembly("Platform"),
        "lib/net10.0/de/Platform.resources.dll": assembly("Platform.resources"),
        "runtimes/unix/lib/net10.0/Platform.dll": assembly("Platform"),
        "runtimes/win/lib/net10.0/Platform.dll": WRONG_PLATFORM,
        "runtimes/linux-x64/native/libanswer.so": (feed / "libanswer.so").read_bytes(),
        "runtimes/linux/native/libanswer.so": WRONG_PLATFORM,
        "runtimes/linux-arm64/native/libanswer.so": WRONG_PLATFORM})
    write_package(feed, "Newer.Tar", "99.0.0", {"lib/net10.0/System.Formats.Tar.dll": assembly("System.Formats.Tar")})
    # The SDK's copy was built for net6.0.
    write_package(feed, "Newtonsoft.Json", "13.0.0",
                  {"lib/net6.0/Newtonsoft.Json.dll": (sdk / "Newtonsoft.Json.dll").read_bytes()})
