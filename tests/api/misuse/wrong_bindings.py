#!/usr/bin/env python3
"""check.py COMPILER: checks that each wrong binding in bindings.cxx fails with its own `static_assert` message."""

import os
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

SOURCE = Path(__file__).resolve().with_name("bindings.cxx")


def main() -> None:
    command = [sys.argv[1], "-std=c++20", "-fsyntax-only", f"-I{SOURCE.parents[3] / 'include'}", str(SOURCE)]
    is_clang = "clang" in sys.argv[1]
    if is_clang:
        command.append("-ferror-limit=0")
    output = subprocess.run(command, capture_output=True, text=True, env=os.environ | {"LC_ALL": "C"}).stderr
    errors = [line for line in output.splitlines() if " error: " in line]
    expected = Counter(re.findall(r"// error: (.*)", SOURCE.read_text()))
    problems = [f"missing: {text}" for text, count in expected.items() if sum(text in e for e in errors) < count]
    if not is_clang:  # which goes on to complain of the members of a class whose assertion has failed
        problems += [f"unexpected: {error}" for error in errors if not any(text in error for text in expected)]
    sys.exit("\n".join(problems) or 0)


if __name__ == "__main__":
    main()
