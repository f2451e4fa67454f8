"""Writes C functions and calls of seeded random signatures, for oracle.cpp to compare kiln's stubs with.

Usage: generate.py ABI OUTPUT
"""

import random
import sys
from dataclasses import dataclass
from pathlib import Path

RANDOM_SIGNATURES = 2000
RANDOM_AGGREGATES = 400

C_NAMES = {"void": "void", "bool": "_Bool", "f32": "float", "f64": "double", "ptr": "void*", "this": "void*"} | {
    f"{sign}{bits}": f"{prefix}int{bits}_t" for sign, prefix in (("i", ""), ("u", "u")) for bits in (8, 16, 32, 64)
}
NARROW = ["bool", "i8", "u8", "i16", "u16"]
SCALARS = NARROW + ["i32", "u32", "i64", "u64", "ptr", "f32", "f64"]
PALETTES = [SCALARS, SCALARS, ["f32"], ["f64"], ["f32", "f64"], ["f32", "i32", "f64"], ["u8"], ["u8", "i16"]]

PREAMBLE = """#include "oracle.h"
#ifdef ORACLE_WIN64
#define LIST __builtin_ms_va_list
#define START __builtin_ms_va_start
/* Outside Windows, gcc's va_arg forgets that Win64 passes other sizes by address. */
#define BY_VALUE(T) (sizeof(T) == 1 || sizeof(T) == 2 || sizeof(T) == 4 || sizeof(T) == 8)
#define NEXT(list, T) (BY_VALUE(T) ? __builtin_va_arg(list, T) : *__builtin_va_arg(list, T*))
#else
#define LIST __builtin_va_list
#define START __builtin_va_start
#define NEXT __builtin_va_arg
#endif
"""


@dataclass(frozen=True)
class Type:
    text: str  # in kiln's notation
    name: str  # in C

    @property
    def is_aggregate(self) -> bool:
        return self.text.endswith("}")


@dataclass
class Signature:
    result: Type
    parameters: list[Type]
    fixed_count: int | None = None

    def spell(self) -> str:
        words = [parameter.text for parameter in self.parameters]
        if self.fixed_count is not None:
            words.insert(self.fixed_count, "...")
        return f"{self.result.text}({', '.join(words)})"


def scalar(text: str) -> Type:
    return Type(text, f"t_{text}")


class Source:
    def __init__(self, abi: str) -> None:
        self.abi = abi
        self.random = random.Random(abi)
        self.lines = [PREAMBLE]
        self.cases: list[str] = []
        for text, c_name in C_NAMES.items():
            size = 0 if text == "void" else f"sizeof({c_name})"
            self.lines.append(f"typedef {c_name} t_{text}; const struct OracleType about_t_{text} = {{{size}}};")

    def aggregate(self, members: list[tuple[Type, int]], is_union: bool = False) -> Type:
        """A length of 0 makes a member that is not an array."""
        name = f"t{len(self.lines)}"
        lengths = [f"[{length}]" if length else "" for _, length in members]
        fields = " ".join(f"{member.name} m{n}{lengths[n]};" for n, (member, _) in enumerate(members))
        self.lines.append(
            f"typedef {'union' if is_union else 'struct'} {{ {fields} }} {name};\n"
            f"ORACLE_ABI void clear_{name}(void* value) {{ __builtin_clear_padding(({name}*)value); }}\n"
            f"const struct OracleType about_{name} = {{sizeof({name}), clear_{name}}};"
        )
        text = ", ".join(member.text + lengths[n] for n, (member, _) in enumerate(members))
        return Type(f"{'union' if is_union else ''}{{{text}}}", name)

    def array(self, element: str, length: int) -> Type:
        return self.aggregate([(scalar(element), length)])

    def random_aggregate(self, palette: list[str], depth: int = 0) -> Type:
        members = []
        for _ in range(self.random.choice([1, 1, 2, 2, 2, 3, 4])):
            nested = depth < 2 and self.random.random() < 0.2
            member = self.random_aggregate(palette, depth + 1) if nested else scalar(self.random.choice(palette))
            members.append((member, self.random.choice([0] * 14 + [1, 2, 3, 5, 7])))
        return self.aggregate(members, is_union=self.random.random() < 0.2)

    def random_signature(self, aggregates: list[Type]) -> Signature:
        palette = self.random.choice(PALETTES + [SCALARS] * 6)
        aggregate_share = self.random.choice([0.1, 0.4, 0.8])

        def pick() -> Type:
            is_aggregate = self.random.random() < aggregate_share
            return self.random.choice(aggregates) if is_aggregate else scalar(self.random.choice(palette))

        count = self.random.randint(0, self.random.choice([4, 10, 18]))
        signature = Signature(scalar("void") if self.random.random() < 0.1 else pick(), [pick() for _ in range(count)])
        if self.random.random() < 0.1:
            signature.parameters.insert(0, scalar("this"))
        if count > 0 and self.random.random() < 0.15:
            fixed = signature.fixed_count = self.random.randint(1, count)
            promoted = {narrow: scalar("i32") for narrow in NARROW} | {"f32": scalar("f64")}
            signature.parameters[fixed:] = [promoted.get(p.text, p) for p in signature.parameters[fixed:]]
        return signature

    def known_hard_signatures(self) -> list[Signature]:
        void, i8, i32, f32, f64, ptr = map(scalar, ["void", "i8", "i32", "f32", "f64", "ptr"])
        doubles, huge = self.array("f64", 4), self.array("u8", 9001)
        return [
            Signature(void, [i8] * 5 + [f32, self.aggregate([(i8, 0), (f64, 0)])]),
            Signature(i8, [i8]),
            Signature(void, [f64, doubles, doubles, f32]),
            Signature(void, [f64, f32, f64, f64, f64, f64, f64, f32, f32, f64, f32, f32]),
            Signature(void, [ptr, self.array("i32", 4), doubles, i32, i32, i32]),
            Signature(self.array("i32", 2), [ptr, ptr]),
            Signature(huge, [i8, huge, f64, huge, self.array("u8", 3), doubles, i8]),
            Signature(f32, [self.array("i64", 17), i8, f32] * 85),
        ] + [Signature(odd, [odd] * 10) for odd in (self.array("u8", size) for size in range(1, 18))]

    def add_case(self, signature: Signature) -> None:
        n = len(self.cases)
        result, parameters = signature.result, signature.parameters
        fixed = parameters[: signature.fixed_count]
        formals = [f"{p.name} a{i}" for i, p in enumerate(fixed)]
        actuals = [f"*({p.name}*)arguments[{i}]" for i, p in enumerate(parameters)]
        last_fixed = f"a{len(fixed) - 1}"
        returns, value = result.name, f"*({result.name}*)oracle_result"
        call = f"{result.name} r = CALL; {receive(result, 'r')}"
        if result.text == "void":
            value, call = "", "CALL;"
        elif self.abi == "win64" and result.is_aggregate and parameters[:1] == [scalar("this")]:
            # What Microsoft's compiler makes of a member function that returns a struct.
            formals.insert(1, f"{result.name}* r")
            actuals.insert(1, "&r")
            last_fixed = formals[-1].split()[-1]
            returns, value = f"{result.name}*", f"*r = {value}, r"
            call = f"{result.name} r; oracle_receive(CALL, sizeof r);"
        body = []
        if signature.fixed_count is not None:
            formals.append("...")
            body.append(f"LIST list; START(list, {last_fixed});")
            body += [f"{p.name} a{i} = NEXT(list, {p.name});" for i, p in enumerate(parameters) if i >= len(fixed)]
        body += [receive(p, f"a{i}") for i, p in enumerate(parameters)]
        call = call.replace("CALL", f"((__typeof__(&callee{n}))function)({', '.join(actuals)})")
        types = "".join(f"&about_{t.name}, " for t in [result] + parameters)
        self.lines.append(
            f"ORACLE_ABI {returns} callee{n}({', '.join(formals) or 'void'}) {{ {' '.join(body)} return {value}; }}\n"
            f"ORACLE_ABI void call{n}(void* function, void* const* arguments) {{ {call} }}\n"
            f"const struct OracleType* const types{n}[] = {{{types}0}};"
        )
        self.cases.append(f'{{"{signature.spell()}", callee{n}, call{n}, types{n}}},')

    def generate(self) -> str:
        aggregates = [self.random_aggregate(self.random.choice(PALETTES)) for _ in range(RANDOM_AGGREGATES)]
        for signature in self.known_hard_signatures():
            self.add_case(signature)
        for instruction_set in ("arm", "thumb"):
            if self.abi.startswith("arm32"):
                self.lines.append(f'#pragma GCC target("{instruction_set}")')
            for _ in range(RANDOM_SIGNATURES // 2):
                self.add_case(self.random_signature(aggregates))
        table = ["const struct OracleCase oracle_cases[] = {", *self.cases, "};"]
        return "\n".join(self.lines + table + [f"const size_t oracle_case_count = {len(self.cases)};\n"])


def receive(value_type: Type, variable: str) -> str:
    if value_type.text in NARROW:
        return f"oracle_receive_widened({variable}, sizeof {variable}, {int(value_type.text[0] == 'i')});"
    return f"oracle_receive(&{variable}, sizeof {variable});"


if __name__ == "__main__":
    Path(sys.argv[2]).write_text(Source(sys.argv[1]).generate())
