#!/usr/bin/env python3
"""Checks that each layer includes only those before it, and that only os/ depends on the operating system."""

import argparse
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from project import INCLUDE, ROOT

# The headers of C++20, less those that expose the system's errors and signals.
STANDARD_HEADERS = set("""
    algorithm any array atomic barrier bit bitset cassert cctype cfenv cfloat charconv chrono cinttypes climits clocale
    cmath compare complex concepts condition_variable coroutine cstdarg cstddef cstdint cstdio cstdlib cstring ctime
    cuchar cwchar cwctype deque exception filesystem format forward_list fstream functional future initializer_list
    iomanip ios iosfwd iostream istream iterator latch limits list locale map memory memory_resource mutex new numbers
    numeric optional ostream queue random ranges ratio regex scoped_allocator semaphore set shared_mutex source_location
    span sstream stack stdexcept stop_token streambuf string string_view syncstream system_error thread tuple
    type_traits typeindex typeinfo unordered_map unordered_set utility valarray variant vector version""".split())

# Those that the public C headers use.
C_HEADERS = {"stdbool.h", "stddef.h", "stdint.h"}

# Third-party libraries, by the start of their headers' names. aarch32/ and aarch64/ are VIXL's.
LIBRARIES = ("CLI/", "Zycore/", "Zydis/", "aarch32/", "aarch64/", "fmt/", "nlohmann/", "unicode/", "xbyak/", "zlib.h")

# Files that the build writes.
GENERATED = (".inc",)

# The folders outside os/ that serve one family of systems, and the folder of os/ that each may use.
PLATFORM_FOLDERS = {"corelib/unix": "os/linux", "corelib/windows": "os/windows"}

COMMENT_OR_LITERAL = re.compile(
    r"""//[^\n]*|/\*.*?\*/|R"(\w*)\(.*?\)\1"|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])'""", re.DOTALL)
# An empty statement is only a hint to the compiler, so it is allowed.
ASSEMBLY = re.compile(r'\b(?:asm|__asm|__asm__)\b(?!\s*(?:volatile\s*)?\(\s*""\s*[:)])')
ERRNO = re.compile(r"\berrno\b")


def code_of(text: str) -> str:
    """Drops comments, and shortens every literal that is not empty to "-"."""
    return COMMENT_OR_LITERAL.sub(
        lambda found: " " if found[0][0] == "/" else '""' if found[0] == '""' else '"-"', text)


class Tree:
    def __init__(self, root: Path, layers: list[str]) -> None:
        self.sources, self.public, self.layers = root / "src", root / "include", layers
        self.os = self.sources / "os"
        self.files = sorted(path for folder in (self.sources, self.public) for path in folder.rglob("*")
                            if path.suffix in (".cpp", ".hpp", ".h", ".inc", ".def"))

    def platform_of(self, file: Path) -> Path | None:
        """The folder of os/ whose headers `file` may use."""
        if file.parent != self.os and file.is_relative_to(self.os):
            return self.os / file.relative_to(self.os).parts[0]
        return next((self.sources / platform for folder, platform in PLATFORM_FOLDERS.items()
                     if file.is_relative_to(self.sources / folder)), None)

    def may_include(self, file: Path, included: Path) -> bool:
        if included.is_relative_to(self.public):
            return True
        if file.is_relative_to(self.public) or not included.is_relative_to(self.sources):
            return False
        if self.platform_of(included) not in (None, self.platform_of(file)):
            return False
        user, used = (path.relative_to(self.sources).parts[0] for path in (file, included))
        if user == "cli":
            return used in ("cli", "os", "support")
        return self.layers.index(used) <= self.layers.index(user)

    def may_include_external(self, file: Path, name: str) -> bool:
        if name in STANDARD_HEADERS | C_HEADERS or name.startswith(LIBRARIES) or name.endswith(GENERATED):
            return True
        if file.is_relative_to(self.os):
            return file.parent != self.os or file.suffix == ".cpp"  # every layer includes the interface
        return name == "cerrno" and self.platform_of(file) is not None

    def faults(self, file: Path) -> Iterator[str]:
        text = file.read_text()
        for name in INCLUDE.findall(text):
            candidates = ((folder / name).resolve() for folder in (file.parent, self.sources, self.public))
            included = next((path for path in candidates if path.is_file()), None)
            if not (self.may_include(file, included) if included else self.may_include_external(file, name)):
                yield f"may not include {name}"
        code = code_of(text)
        if not file.is_relative_to(self.os) and ASSEMBLY.search(code):
            yield "may not hold assembly"
        if self.platform_of(file) is None and ERRNO.search(code):
            yield "may not use errno"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--root", type=Path, default=ROOT, help="the tree to check")
    parser.add_argument("layers", nargs="+", help="lowest first")
    arguments = parser.parse_args()
    root = arguments.root.resolve()
    tree = Tree(root, arguments.layers)
    faults = [f"{file.relative_to(root)} {fault}" for file in tree.files for fault in tree.faults(file)]
    print(*faults, f"{len(tree.files)} files checked", sep="\n")
    return 1 if faults or not tree.files else 0


if __name__ == "__main__":
    sys.exit(main())
