"""What C sees of a value: a flat list of parts, which harness.c prints, fills and frees."""

from dataclasses import dataclass, replace

from project import processor


@dataclass(frozen=True)
class Part:
    kind: str  # an enumerator of Kind in harness.h
    offset: int
    size: int
    target: "Native | None" = None  # of a POINTER


@dataclass(frozen=True)
class Native:
    size: int
    alignment: int
    parts: tuple[Part, ...]
    is_aggregate: bool = True

    def at(self, offset: int) -> tuple[Part, ...]:
        return tuple(replace(part, offset=part.offset + offset) for part in self.parts)

    def repeated(self, count: int) -> "Native":
        parts = tuple(part for n in range(count) for part in self.at(n * self.size))
        return Native(count * self.size, self.alignment, parts)

    def pointer(self, kind: str = "POINTER") -> "Native":
        return Native(8, 8, (Part(kind, 0, 8, self),), False)


def scalar(kind: str, size: int = 8) -> Native:
    return Native(size, size, (Part(kind, 0, size),), False)


def block(kind: str, size: int, alignment: int) -> Native:
    return Native(size, alignment, (Part(kind, 0, size),))


def wide_block(kind: str, size: int) -> Native:
    """AArch64 makes the wider vectors of those that it has."""
    if processor() == "arm64" and size > 16:
        return block(kind, 16, 16).repeated(size // 16)
    return block(kind, size, size)


def align_up(offset: int, alignment: int) -> int:
    return -(-offset // alignment) * alignment


def is_floating(part: Part) -> bool:
    return part.kind in ("FLOATING", "DATE")


def natural_alignment(part: Part) -> int:
    blocks = {"INLINE_UTF8": 1, "INLINE_UTF16": 2, "BYTES": 1, "EMPTY": 1, "DECIMAL": 8, "INT128": 8}
    return blocks.get(part.kind, part.size)


def member(part: Part, name: str) -> str:
    unit = natural_alignment(part)
    element = ("float" if unit == 4 else "double") if is_floating(part) else f"uint{8 * unit}_t"
    return f"{element} {name}[{part.size // unit}];"


def is_plain_struct(native: Native) -> bool:
    """Whether C would lay the parts out like this, given them in order."""
    end = 0
    for part in native.parts:
        if part.kind == "EMPTY" or part.offset != align_up(end, natural_alignment(part)):
            return False
        end = part.offset + part.size
    return native.size == align_up(end, max(map(natural_alignment, native.parts), default=1))


def eightbyte_is_floating(native: Native, start: int) -> bool:
    """Bytes after the last field count as more of that field."""
    last = max(part.offset for part in native.parts)
    final = [part for part in native.parts if part.offset == last]
    found = [part for part in native.parts if part.size and part.offset < start + 8 and start < part.offset + part.size]
    if not found and last < start:
        found += final
    return bool(found) and all(map(is_floating, found))


def ends_in_part_of_a_float(native: Native) -> bool:
    return native.size <= 16 and native.size % 4 != 0 and eightbyte_is_floating(native, native.size // 8 * 8)


def arm64_members(native: Native) -> str:
    """Up to four floats or vectors of one size travel in vector registers, and padding counts as more of them."""
    shapes = {(part.kind == "VECTOR", part.size) for part in native.parts}
    is_homogeneous = len(shapes) == 1 and all(
        (is_floating(part) or part.kind == "VECTOR") and part.offset % part.size == 0 for part in native.parts)
    if is_homogeneous:
        [(is_vector, size)] = shapes
        if native.size % size == 0 and native.size <= 4 * size and size <= 16 and native.parts[0].offset == 0:
            element = f"float __attribute__((vector_size({size})))" if is_vector else "float" if size == 4 else "double"
            return f"{element} m[{native.size // size}];"
    return f"char bytes[{native.size}];"


def c_type(native: Native) -> str:
    """A C type that travels as the value does. An integer fills its register, so that the rest can be rubbish."""
    parts = native.parts
    if not native.is_aggregate:
        return ("float" if native.size == 4 else "double") if is_floating(parts[0]) else "uint64_t"
    alignment = ""
    if processor() == "arm64":
        members = arm64_members(native)
    elif native.size > 16:
        members = f"char bytes[{native.size}];"
    elif any(part.offset % natural_alignment(part) or part.kind == "VECTOR" for part in parts):
        alignment = "__attribute__((packed))"  # a misaligned member puts the struct in memory
        members = f"char a; uint16_t b; char rest[{align_up(native.size, 8) - 3}];"
    elif is_plain_struct(native):
        members = " ".join(member(part, f"m{n}") for n, part in enumerate(parts))
    else:
        members = " ".join(f"{'double' if eightbyte_is_floating(native, start) else 'uint64_t'} m{start};"
                           for start in range(0, native.size, 8))
    return f"struct {alignment} {{ {members} }}"


def c_parts(native: Native) -> str:
    """A `const Part*` expression."""
    rows = [f"{{{part.kind}, {part.offset}, {part.target.size}, {c_parts(part.target)}}}" if part.target
            else f"{{{part.kind}, {part.offset}, {part.size}}}" for part in native.parts]
    return f"(const Part[]){{{', '.join([*rows, '{END}'])}}}"
