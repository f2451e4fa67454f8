"""The README and docs/, as prose and fenced blocks. docs/internals/development.md says what each block promises."""

import re
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent.parent
FENCE = re.compile(r"^( *)```(.*)\n((?:.*\n)*?)\1```\n", re.MULTILINE)


@dataclass
class Block:
    place: str  # "docs/ffi.md:8", the first line inside the fence
    language: str
    tag: str
    lines: list[str]
    output: list[str] | None = None  # from an `output` block that follows

    @property
    def is_excerpt(self) -> bool:
        return "/" in self.tag

    @property
    def is_compiled(self) -> bool:
        return self.language in ("cpp", "ir") and not self.tag


@dataclass
class Page:
    name: str
    text: str

    @property
    def prose(self) -> str:
        return FENCE.sub("", self.text)

    def blocks(self) -> list[Block]:
        blocks: list[Block] = []
        for match in FENCE.finditer(self.text):
            indent, heading, body = match.groups()
            language, _, tag = heading.partition(" ")
            lines = [line.removeprefix(indent) for line in body.splitlines()]
            if language == "output" and blocks and blocks[-1].is_compiled and blocks[-1].output is None:
                blocks[-1].output = lines
            else:
                number = self.text.count("\n", 0, match.start(3)) + 1
                blocks.append(Block(f"{self.name}:{number}", language, tag, lines))
        return blocks

    def anchors(self) -> set[str]:
        headings = re.findall(r"^#+ (.*)", self.prose, re.MULTILINE)
        return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


PAGES = [Page(str(path.relative_to(ROOT)), path.read_text())
         for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]]
BLOCKS = [block for page in PAGES for block in page.blocks()]
