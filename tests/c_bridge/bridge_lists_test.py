#!/usr/bin/env python3
"""Checks that each function that a public C++ header leaves undefined is named in a list of the bridge."""

import re
import sys
from pathlib import Path

HEADERS = Path(__file__).resolve().parents[2] / "include/kiln"
DECLARATION = re.compile(r"^(?: {4})?(?!return |using |friend )\w[\w:<>,&* ]*[ &*](\w+)\([^;()]*(?:\(\)[^;()]*)*\)"
                         r"(?: const)?(?: noexcept| override)?;", re.MULTILINE)
ONLY_STATIC = re.compile(r"^#ifdef KILN_SHARED$.*?^#endif$", re.MULTILINE | re.DOTALL)


def main() -> None:
    listed = set(re.findall(r"\w+", "".join(path.read_text() for path in (HEADERS / "detail/bridge").iterdir())))
    declared = [(header.name, name) for header in HEADERS.glob("*.hpp")
                for name in DECLARATION.findall(ONLY_STATIC.sub("", header.read_text()))]
    assert ("runtime.hpp", "collect_step") in declared
    sys.exit("\n".join(f"{header}: no list has `{name}`" for header, name in declared if name not in listed) or 0)


if __name__ == "__main__":
    main()
