"""The commands that show machine code, on AArch64."""

import json
import os
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "scripts"))
from project import BUILD, EMULATOR, KILN, ROOT, compile_csharp  # noqa: E402

SAMPLE = compile_csharp(ROOT / "tests/inspect/jit_sample.cs")
ORDERING = compile_csharp(ROOT / "tests/arm64/ordering.cs")


def kiln(*arguments: str | Path, **environment: str) -> str:
    """Standard output, or standard error if it fails."""
    result = subprocess.run([KILN, *arguments], capture_output=True, text=True, env={**os.environ, **environment})
    return result.stdout if result.returncode == 0 else f"failed: {result.stderr}"


def listings(assembly: Path, pattern: str, **environment: str) -> dict[str, str]:
    """By the method's own name."""
    parts = re.split(r"^(?!L[0-9a-f]{4}:)(?=\w)", kiln("jit", assembly, pattern, **environment), flags=re.MULTILINE)
    return {match[1]: part for part in parts if (match := re.search(r"(\w+)\(", part))}


class Jit(unittest.TestCase):
    def test_names_what_the_code_refers_to(self) -> None:
        methods = listings(SAMPLE, "Names.*")
        for method, parts in {
            "Call": ["Names.Callee\n"],
            "Recurse": ["bl L0000  ; Names.Recurse\n"],
            "Virtual": ["; virtual Shape.Area\n", "bl kiln::throw_null_reference\n"],
            "Interface": ["; virtual INamed.Name\n", "bl kiln::lookup\n"],
            "Statics": ["is_initialized(Names)", "&Names.second", "kiln::initialize_class"],
            "Text": ['"héllo"'],
            "Allocate": ["; thread.allocation.next\n", "; Square\n", "bl kiln::allocate\n"],
            "Throw": ["; kiln::throw_object\n"],
            "Native": ["; native System.Math.Sin\n"],
            "Store": ["kiln::card_table", "bl kiln::dirty_card\n"],
        }.items():
            for part in parts:
                self.assertIn(part, methods[method])
        for listing in methods.values():
            self.assertNotRegex(listing, r"bl 0x|blr \w+\n")

    def test_resolves_a_jump_table(self) -> None:
        lines = json.loads(kiln("jit", SAMPLE, "Names.Switch", "--json"))["methods"][0]["instructions"]
        self.assertEqual(max(len(line.get("targets", [])) for line in lines), 6)

    def test_writes_the_page(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            kiln("jit", SAMPLE, "Names.Recurse", "--html", f"{folder}/page.html")
            self.assertRegex(Path(folder, "page.html").read_text(), r"(?s)<h3>AArch64</h3>.*bl L0000")

    def check_order(self, expected: dict[str, str], **environment: str) -> None:
        methods = listings(ORDERING, "Ordering.*", **environment)
        for method, pattern in expected.items():
            ordering = re.findall(r": ((?:lda|stl|ldadd|cas|swp)\w*|dmb \w+)", methods[method])
            self.assertRegex(" ".join(ordering), f"^({pattern})$", methods[method])

    def test_keeps_the_memory_order(self) -> None:
        self.check_order({"ReadVolatile": "ldap?r", "WriteVolatile": "stlr", "Publish": "stlr", "Plain": "",
                          "PublishThrough": "stlr", "PublishPair": "dmb ish|stlr stlr", "Fence": "dmb ish",
                          "Increment": "ldaddal|ldaxr stlxr dmb ish",
                          "CompareExchange": "(casal|ldaxr stlxr) dmb ish"})

    @unittest.skipUnless(EMULATOR, "only an emulator can take away LSE")
    def test_keeps_it_without_lse(self) -> None:
        self.check_order({"ReadVolatile": "ldar", "Increment": "ldaxr stlxr dmb ish",
                          "CompareExchange": "ldaxr stlxr dmb ish"}, QEMU_CPU="cortex-a53")


class Toolkit(unittest.TestCase):
    def test_lists_bytes_of_either_processor(self) -> None:
        self.assertEqual(kiln("disasm", "--hex", "002cc11a c0035fd6"), "L0000: ror w0, w0, w1\nL0004: ret\n")
        self.assertEqual(kiln("disasm", "--hex", "d3c0", "--processor", "x86"), "L0000: rol eax, cl\n")

    def test_names_the_calls_of_a_file(self) -> None:
        self.assertRegex(kiln("disasm", BUILD / "kiln", "--symbol", "kiln::fence_all_threads"), r"bl 0x\w+  // syscall")

    def test_assembles_x86_but_does_not_run_it(self) -> None:
        self.assertIn("d3c0c3", kiln("asm", "rol eax, cl; ret"))
        self.assertIn("listed, but not run", kiln("asm", "mov eax, 7; ret", "--call"))
        self.assertIn("listed, but not run", kiln("bench", "add rax, rax"))


if __name__ == "__main__":
    unittest.main()
