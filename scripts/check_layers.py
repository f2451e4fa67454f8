#!/usr/bin/env python3
"""Checks that each layer includes only those before it. The arguments are the layers, lowest first."""

import sys
from pathlib import Path

from project import ROOT, includes

SOURCES = ROOT / "src"
PUBLIC = ROOT / "include"


def may_include(file: Path, included: Path, layers: list[str]) -> bool:
    if included.is_relative_to(PUBLIC):
        return True
    if file.is_relative_to(PUBLIC) or not included.is_relative_to(SOURCES):
        return False
    user, used = (path.relative_to(SOURCES).parts[0] for path in (file, included))
    if user == "cli":
        return used in ("cli", "os", "support")
    return layers.index(used) <= layers.index(user)


def main() -> int:
    files = sorted(path for folder in (SOURCES, PUBLIC) for path in folder.rglob("*")
                   if path.suffix in (".cpp", ".hpp", ".inc", ".def"))
    faults = [(file, included) for file in files for included in includes(file)
              if not may_include(file, included, sys.argv[1:])]
    for file, included in faults:
        print(f"{file.relative_to(ROOT)} may not include {included.relative_to(ROOT)}")
    print(f"{len(files)} files checked")
    return 1 if faults or not files else 0


if __name__ == "__main__":
    sys.exit(main())
