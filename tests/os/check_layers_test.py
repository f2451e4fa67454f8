#!/usr/bin/env python3
"""scripts/check_layers.py on small trees: one that keeps every rule, and one that breaks each."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SCRIPT = Path(__file__).resolve().parents[2] / "scripts/check_layers.py"
LAYERS = ["support", "os", "vm", "corelib", "cli"]

ALLOWED = {
    "include/kiln/api.hpp": '#include <string>\nvoid keep(int x) { asm volatile("" : : "r"(x)); }',
    "src/support/error.hpp": "#include <fmt/core.h>\n#include <kiln/api.hpp>",
    "src/os/thread.hpp": '#include <atomic>\nvoid pause() { __asm__ volatile("yield"); }',
    "src/os/features.cpp": "#include <cpuid.h>",
    "src/os/linux/descriptors.hpp": '#include <unistd.h>\n#include "os/thread.hpp"\nint error = errno;',
    "src/os/windows/ports.hpp": "#include <windows.h>",
    "src/vm/thread.hpp": '#include "os/thread.hpp"\n// errno\nconst char* words = "kiln asm (errno)";',
    "src/corelib/unix/shim.hpp": '#include <cerrno>\n#include "os/linux/descriptors.hpp"\nint error = errno;',
    "src/cli/main.cpp": '#include "os/thread.hpp"\n#include "commands.inc"',
    "tests/helper.hpp": "",
}

FORBIDDEN_INCLUDES = [
    ("src/os/a.cpp", "vm/thread.hpp"),
    ("src/cli/a.cpp", "vm/thread.hpp"),
    ("include/kiln/a.hpp", "support/error.hpp"),
    ("src/vm/a.cpp", "../../tests/helper.hpp"),
    # System headers
    ("src/vm/a.cpp", "unistd.h"),
    ("src/vm/a.cpp", "sys/mman.h"),
    ("src/vm/a.cpp", "cerrno"),
    ("src/vm/a.cpp", "csignal"),
    ("src/support/a.cpp", "strings.h"),
    ("include/kiln/a.hpp", "alloca.h"),
    ("src/corelib/a.cpp", "cerrno"),
    ("src/corelib/unix/a.cpp", "unistd.h"),
    ("src/os/a.hpp", "unistd.h"),
    # One platform's headers
    ("src/vm/a.cpp", "os/linux/descriptors.hpp"),
    ("src/cli/a.cpp", "os/linux/descriptors.hpp"),
    ("src/os/a.hpp", "linux/descriptors.hpp"),
    ("src/os/windows/a.cpp", "os/linux/descriptors.hpp"),
    ("src/corelib/unix/a.cpp", "os/windows/ports.hpp"),
    ("src/corelib/a.cpp", "corelib/unix/shim.hpp"),
]

FORBIDDEN_CODE = [
    ("src/vm/a.cpp", '__asm__(R"(\n.globl f\n)");', "may not hold assembly"),
    ("src/vm/a.cpp", 'void f() { asm volatile("xgetbv"); }', "may not hold assembly"),
    ("src/vm/a.cpp", '__asm__(""\n".globl f");', "may not hold assembly"),
    ("src/vm/a.hpp", 'void f() __asm__("g");', "may not hold assembly"),
    ("src/corelib/unix/a.cpp", 'asm(".text");', "may not hold assembly"),
    ("src/vm/a.cpp", "char quote = '\"'; int error = errno; char other = '\"';", "may not use errno"),
    ("src/os/a.hpp", "int error = errno;", "may not use errno"),
]


def check(files: dict[str, str]) -> tuple[int, list[str]]:
    """The exit status, and the faults."""
    with tempfile.TemporaryDirectory() as root:
        for name, text in files.items():
            Path(root, name).parent.mkdir(parents=True, exist_ok=True)
            Path(root, name).write_text(text)
        result = subprocess.run([sys.executable, SCRIPT, "--root", root, *LAYERS], stdout=subprocess.PIPE, text=True)
    return result.returncode, result.stdout.splitlines()[:-1]


class CheckLayers(unittest.TestCase):
    def test_accepts_what_the_rules_allow(self) -> None:
        self.assertEqual(check(ALLOWED), (0, []))

    def test_refuses_an_empty_tree(self) -> None:
        self.assertEqual(check({}), (1, []))

    def test_names_each_fault(self) -> None:
        includes = [(file, f'#include "{name}"', f"may not include {name}") for file, name in FORBIDDEN_INCLUDES]
        files, expected = dict(ALLOWED), []
        for number, (pattern, text, fault) in enumerate(includes + FORBIDDEN_CODE):
            file = pattern.replace("/a.", f"/case{number}.")
            files[file] = text
            expected.append(f"{file} {fault}")
        status, faults = check(files)
        self.assertEqual(status, 1)
        self.assertCountEqual(faults, expected)


if __name__ == "__main__":
    unittest.main()
