#!/usr/bin/env python3
"""Writes the C++ and IR blocks of the docs to a file, as one program that runs the block that it is given."""

import re
import sys
from pathlib import Path

from pages import BLOCKS, ROOT, Block

SHOWN_RESULT = re.compile(r'^(.*); +// (-?\d[\w.]*|true|false|".*?")(?:[:;,] .*)?$')


def statements(block: Block) -> list[str]:
    if block.language == "ir":
        return ['verify_ir(R"ir(' + "\n".join(block.lines) + '\n)ir");']
    return ["" if line.startswith("#include") else SHOWN_RESULT.sub(r"expect_result((\1), \2);", line)
            for line in block.lines]


def program(blocks: list[Block]) -> str:
    lines = sorted({line for block in blocks for line in block.lines if line.startswith("#include")})
    lines += ['#include "docs/prelude.hpp"', "int main(int, char** words_) {"]
    for block in blocks:
        page, number = block.place.split(":")
        lines += [f'if (words_[1] == std::string_view("{block.place}")) {{', f'#line {number} "{ROOT / page}"',
                  *statements(block), "return 0; }"]
    return "\n".join([*lines, 'std::cerr << "the docs have changed since this was built\\n";', "return 1; }\n"])


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(program([block for block in BLOCKS if block.is_compiled]))
