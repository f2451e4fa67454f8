#!/usr/bin/env python3
"""Runs the examples of the README and docs/, and checks the files, headings and options that the pages name."""

import os
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from pages import BLOCKS, PAGES, ROOT, Block, Page
from write_program import statements

sys.path.insert(0, str(ROOT / "scripts"))

from project import KILN, dotnet  # noqa: E402

BUILD = KILN.parent.resolve()
ENVIRONMENT = {**os.environ, "DOTNET_ROOT": str(dotnet().parent), "PATH": f"{BUILD}:{os.environ['PATH']}"}

# Commands that cannot run inside the tests as they stand, and what takes their place.
STAND_INS = {
    r"^\./test\.sh": "bash -n test.sh",  # it is what runs this
    r"^(scripts/differential\.py .*--count) \d+": r"\1 1",
}
if BUILD != ROOT / "build":
    STAND_INS[r"^\./run\.sh"] = "kiln"  # it would make a second build


def is_session(block: Block) -> bool:
    return block.language in ("console", "sh") and block.tag in ("", "measured", "fails")


def is_checked(block: Block) -> bool:
    if block.is_excerpt:
        return block.tag.startswith(("examples/", "src/", "tests/"))
    is_diagram = block.language == "text" and not any(line.startswith(("$ ", "kiln ")) for line in block.lines)
    return block.is_compiled or is_session(block) or is_diagram


def matches(shown: str, actual: str) -> bool:
    """`...` stands for any text, and on a line of its own for any lines or none."""
    pieces = re.split(r"^ *\.\.\.\n|\.\.\.", shown, flags=re.MULTILINE)
    return re.fullmatch(".*".join(map(re.escape, pieces)), actual, re.DOTALL) is not None


def text_of(lines: list[str]) -> str:
    return "".join(line + "\n" for line in lines)


def unindented(lines: list[str]) -> str:
    return text_of([line.strip() for line in lines])


def without_figures(text: str) -> str:
    """What stays the same from one measurement to the next."""
    lines = [line for line in text.splitlines() if "│" not in line and "noisy to trust" not in line]
    return text_of([" ".join(re.sub(r"-?\d+(\.\d+)?", "0", line).split()) for line in lines])


def commands_of(block: Block) -> list[tuple[str, str | None]]:
    """Each with the output that is shown for it."""
    if block.language == "sh":
        return [(line, None) for line in block.lines]
    before, *parts = re.split(r"^\$ ((?:.*\\\n)*.*)\n", text_of(block.lines), flags=re.MULTILINE)
    assert not before, f"{block.place}: a session starts with a command"
    return list(zip(parts[::2], parts[1::2]))


def run(command: str, folder: Path = ROOT) -> subprocess.CompletedProcess[str]:
    return subprocess.run(["bash", "-o", "pipefail", "-c", command], cwd=folder, env=ENVIRONMENT, text=True,
                          stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, timeout=600)


class Examples(unittest.TestCase):
    def assert_shown(self, shown: str, actual: str) -> None:
        self.assertTrue(matches(shown, actual), f"\nThe page shows:\n{shown}\nIt is:\n{actual[:4000]}")

    def test_every_block_is_of_a_kind_that_is_checked(self) -> None:
        self.assertEqual([block.place for block in BLOCKS if not is_checked(block)], [])
        for page in PAGES:
            self.assertNotRegex(page.prose, r"\n\n {4,}\S|```|~~~|<pre", f"{page.name} has code outside a fence")

    def test_excerpts_are_in_their_files(self) -> None:
        for block in filter(lambda block: block.is_excerpt, BLOCKS):
            with self.subTest(block.place):
                source = unindented((ROOT / block.tag).read_text().splitlines())
                self.assert_shown(unindented(["...", *block.lines, "..."]), source)

    def test_compiled_blocks_run(self) -> None:
        for block in filter(lambda block: block.is_compiled, BLOCKS):
            with self.subTest(block.place):
                result = run(f"build/tests/docs/docs_blocks {block.place}", self.checkout())
                self.assertEqual(result.returncode, 0, result.stdout)
                if block.output is not None:
                    self.assert_shown(text_of(block.output), result.stdout)

    def test_commands_run(self) -> None:
        for page in PAGES:
            folder = self.checkout()
            for block in filter(is_session, page.blocks()):
                for command, shown in commands_of(block):
                    with self.subTest(block.place, command=command):
                        self.check_command(command, shown, block.tag, folder)

    def check_command(self, command: str, shown: str | None, tag: str, folder: Path) -> None:
        for pattern, replacement in STAND_INS.items():
            command = re.sub(pattern, replacement, command)
        result = run(command, folder)
        self.assertEqual(result.returncode != 0, tag == "fails", result.stdout)
        if shown is not None and tag == "measured":
            self.assert_shown(without_figures(shown), without_figures(result.stdout))
        elif shown is not None:
            self.assert_shown(shown, result.stdout)

    def checkout(self) -> Path:
        """A folder that looks like the project's, for commands to write in."""
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        for name in ("benchmarks", "examples", "scripts", "tests", "run.sh", "test.sh"):
            (folder / name).symlink_to(ROOT / name)
        (folder / "build").symlink_to(BUILD)
        return folder


class References(unittest.TestCase):
    def test_links_lead_somewhere(self) -> None:
        anchors = {ROOT / page.name: page.anchors() for page in PAGES}
        for page in PAGES:
            for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", re.sub(r"`.*?`", "", page.prose)):
                with self.subTest(page.name, path=path, anchor=anchor):
                    target = ((ROOT / page.name).parent / path).resolve() if path else ROOT / page.name
                    self.assertTrue(anchor in anchors[target] if anchor else target.exists())

    def test_every_page_is_listed(self) -> None:
        """A user's page in the README, and a contributor's in the architecture."""
        prose = {page.name: page.prose for page in PAGES}
        for page in PAGES[1:]:
            index = "docs/architecture.md" if page.name.startswith("docs/internals/") else "README.md"
            self.assertTrue(f"]({Path(page.name).relative_to(Path(index).parent)})" in prose[index], page.name)

    def test_named_files_exist(self) -> None:
        for page in PAGES:
            for path in re.findall(r"`([a-z_]+/[a-z_0-9*./]+)[` ]", page.prose):
                homes = [home for home in (ROOT, ROOT / "src") if (home / path.split("/")[0]).is_dir()]
                if homes and not path.startswith("build/"):
                    with self.subTest(page.name, path=path):
                        self.assertTrue(any(any(home.glob(path)) for home in homes))

    def test_every_option_is_described(self) -> None:
        described = set(re.findall(r"--[a-z-]+", "".join(page.text for page in PAGES)))
        commands = re.findall(r"^  ([a-z]+) ", run("kiln --help").stdout, re.MULTILINE)
        self.assertIn("run", commands)
        for command in commands:
            self.assertLessEqual(set(re.findall(r"--[a-z-]+", run(f"kiln {command} --help").stdout)), described)


class TheChecks(unittest.TestCase):
    def test_unchecked_blocks_are_noticed(self) -> None:
        page = Page("page", "```csharp\nx();\n```\n```\nx\n```\n```text\n$ kiln\n```\n```output\n1\n```\n")
        self.assertEqual([is_checked(block) for block in page.blocks()], [False] * 4)

    def test_shown_results_become_checks(self) -> None:
        block = Block("page:1", "cpp", "", ["add(2, 3);  // 5", "f();  // 5 times"])
        self.assertEqual(statements(block), ["expect_result((add(2, 3)), 5);", "f();  // 5 times"])

    def test_only_dots_are_wild(self) -> None:
        self.assertTrue(matches("a\n...\nd ... f\n", "a\nd e f\n"))
        self.assertFalse(matches("a.\n", "ab\n") or matches("a\n", "a\nb\n"))


if __name__ == "__main__":
    unittest.main()
