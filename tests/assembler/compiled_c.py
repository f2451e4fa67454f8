#!/usr/bin/env python3
"""Generates C functions, and checks that `kiln asm --call` on a compiler's text gives what the linked program gives."""
import argparse
import os
import random
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Callable

KILN = Path(os.environ.get("KILN_BUILD_DIR", Path(__file__).parents[2] / "build")) / "kiln"
FUNCTIONS_PER_FILE = 10
LEVELS = ["-O0", "-O2", "-O3"]
# Each file and level takes the next of these.
VARIANTS: list[list[str]] = [
    [], ["-g"], ["-fno-pie"], ["-fPIC", "-g"], ["-ffunction-sections", "-fdata-sections", "-fno-plt"],
    ["-fstack-protector-all", "-fcf-protection"], ["-fno-pie", "-g", "-fverbose-asm"]]
TYPES = ["unsigned char", "signed char", "short", "unsigned short", "int", "unsigned", "long"]
PRELUDE = """\
typedef unsigned long u64;
u64 strlen(const char*);
int snprintf(char*, u64, const char*, ...);
void qsort(void*, u64, u64, int (*)(const void*, const void*));
void* calloc(u64, u64);
void free(void*);
void abort(void);
long labs(long);
double cbrt(double);
"""


class Generator:
    """Writes functions of `a`, `b` and `c` that have no undefined behaviour and share no variables."""

    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.declarations: list[str] = []

    def declare(self, template: str) -> str:
        name = f"item{len(self.declarations)}"
        self.declarations.append(template.replace("NAME", name))
        return name

    def numbers(self, count: int) -> str:
        return ", ".join(str(self.random.randrange(100)) for _ in range(count))

    def value(self, depth: int = 2) -> str:
        pick = self.random.choice
        if depth == 0:
            return pick(["a", "b", "c", "a", "b", f"{self.random.getrandbits(pick([4, 31, 64]))}ul"])
        x, y = self.value(depth - 1), self.value(depth - 1)
        return pick([f"({x} {pick('+-*^&|')} {y})", f"({x} {pick(['<<', '>>'])} ({y} & 63))",
                     f"({x} {pick('/%')} ({y} | 1))", f"({x} / {pick([3, 7, 10])})", f"(u64)({pick(TYPES)}){x}",
                     f"({x} < {y} ? {x} : ~{y})", f"(u64)__builtin_popcountl({x})",
                     f"(u64)((unsigned __int128){x} * {y} >> 64)"])

    def switch(self) -> str:
        cases = " ".join(f"case {i}: {self.random.choice('abc')} += {self.value(1)}; break;" for i in range(8))
        return f"switch ({self.value()} % 9) {{ {cases} default: a ^= 1; }}"

    def table(self) -> str:
        name = self.declare(f"static const {self.random.choice(TYPES)} NAME[] = {{{self.numbers(16)}}};")
        return f"a += {name}[{self.value()} & 15];"

    def strings(self) -> str:
        name = self.declare(r'static const char* const NAME[] = {"a;b", "# \"c\"\n", "C:\\temp\377", "/* d */"};')
        return f"b += strlen({name}[a & 3]) + {name}[c & 3][1];"

    def variables(self) -> str:
        storage = self.random.choice(["", "static "])
        counter = self.declare(f"{storage}u64 NAME = {self.numbers(1)};")
        array = self.declare(f"{storage}unsigned NAME[32];")
        return f"{counter} += a; {array}[b & 31] = c; {array}[a & 31]++; c += {counter} + {array}[(a ^ 1) & 31];"

    def floats(self) -> str:
        kind = self.random.choice(["float", "double", "long double"])
        return f"a += (long)(({kind})(b & 0xffff) * ({kind}){self.random.uniform(-9, 9)} + cbrt(c >> 40));"

    def loop(self) -> str:
        kind = self.random.choice(TYPES)
        return (f"{{ {kind} v[48]; for (int i = 0; i < 48; i++) v[i] = i * {self.numbers(1)} + (a & 255);"
                f" for (u64 i = 0; i < 16 + (b & 31); i++) c += v[i] ^ i; }}")

    def helper(self) -> str:
        return self.declare(f"__attribute__((noinline)) static u64 NAME(u64 a, u64 b, u64 c) {{"
                            f" return {self.value()}; }}")

    def calls(self) -> str:
        name = self.declare(f"static u64 (*const NAME[])(u64, u64, u64) = {{{self.helper()}, {self.helper()}}};")
        return f"b ^= {name}[a & 1](c, b, a) + {self.helper()}(a, c, b);"

    def recursion(self) -> str:
        name = self.declare("static u64 NAME(u64 n) { return n < 2 ? n : NAME(n - 1) + 3 * NAME(n - 2); }")
        return f"c += {name}(a & 7);"

    def formatting(self) -> str:
        return '{ char s[64]; a += snprintf(s, sizeof s, "%lu %.2f", b, (c & 255) / 4.0); b += s[1]; }'

    def sorting(self) -> str:
        name = self.declare("static int NAME(const void* p, const void* q) { return *(int*)p - *(int*)q; }")
        return (f"{{ int* v = calloc(8, 4); if (!v) abort(); for (int i = 0; i < 8; i++) v[i] = a >> i & 255;"
                f" qsort(v, 8, 4, {name}); b += v[c & 7]; free(v); }}")

    def structure(self) -> str:
        name = self.declare(f"static const struct NAME {{ long v[40]; }} NAME = {{{{{self.numbers(40)}}}}};")
        return f"{{ struct {name} s = {name}; s.v[a % 40] = 7; c += s.v[b % 40]; }}"

    def function(self, name: str) -> None:
        kinds: list[Callable[[], str]] = [self.switch, self.table, self.strings, self.variables, self.floats, self.loop,
                                          self.calls, self.recursion, self.formatting, self.sorting, self.structure]
        body = "\n    ".join(kind() for kind in self.random.sample(kinds, 3))
        self.declarations.append(f"long {name}(u64 a, u64 b, u64 c) {{\n    {body}\n    return a + 3 * b + 5 * c;\n}}")


def run(*command: object) -> str:
    return subprocess.run([str(word) for word in command], check=True, stdout=subprocess.PIPE, text=True).stdout


def check_file(seed: int, count: int, compilers: list[str], folder: Path) -> int:
    """Returns the number of calls that differ."""
    generator = Generator(seed)
    calls = {f"f{i}": [generator.random.getrandbits(bits) for bits in (63, 20, 50)] for i in range(count)}
    for name in calls:
        generator.function(name)
    source, text, main, program = (folder / name for name in ("functions.c", "functions.s", "main.c", "program"))
    source.write_text(PRELUDE + "\n".join(generator.declarations) + "\n")
    main.write_text("typedef unsigned long u64;\nint printf(const char*, ...);\n"
                    + "".join(f"long {name}(u64, u64, u64);\n" for name in calls) + "int main(void) {\n"
                    + "".join(f'printf("%ld\\n", {name}({a}, {b}, {c}));\n' for name, (a, b, c) in calls.items()) + "}")
    run(compilers[0], "-c", main, "-o", folder / "main.o")
    failures = 0
    for compiler in compilers:
        for index, level in enumerate(LEVELS):
            options = [level, *VARIANTS[(seed * len(LEVELS) + index) % len(VARIANTS)]]
            run(compiler, *options, "-w", "-S", "-masm=intel", source, "-o", text)
            run(compiler, "-no-pie", text, folder / "main.o", "-lm", "-o", program)
            for (name, arguments), expected in zip(calls.items(), run(program).split(), strict=True):
                result = subprocess.run([str(KILN), "asm", str(text), "--timeout", "60", "--entry", name, "--call",
                                         *map(str, arguments)], capture_output=True, text=True)
                if result.stdout.strip() != expected:
                    failures += 1
                    print(f"--seed {seed}, {compiler} {' '.join(options)}, {name}: expected {expected}, got",
                          (result.stdout + result.stderr).strip(), flush=True)
    return failures


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0, help="of the first file")
    parser.add_argument("--count", type=int, default=200, help="functions in all")
    options = parser.parse_args()
    clang = next((name for name in ["clang", *(f"clang-{n}" for n in range(22, 13, -1))] if shutil.which(name)), None)
    if not clang:
        sys.exit("clang is not installed")
    failures = 0
    with tempfile.TemporaryDirectory() as folder:
        for index, first in enumerate(range(0, options.count, FUNCTIONS_PER_FILE)):
            count = min(FUNCTIONS_PER_FILE, options.count - first)
            failures += check_file(options.seed + index, count, ["gcc", clang], Path(folder))
    print(f"{failures} of {options.count * 2 * len(LEVELS)} calls differ")
    return int(failures != 0)


if __name__ == "__main__":
    sys.exit(main())
