"""Writes small .NET assemblies, row by row and with no checks, for what no compiler would write (ECMA-335 II.22-25)."""

import struct
from collections.abc import Iterable, Sequence

MODULE, TYPE_REF, TYPE_DEF, FIELD, METHOD, PARAM, INTERFACE_IMPL, MEMBER_REF = 0, 1, 2, 4, 6, 8, 9, 0x0A
CLASS_LAYOUT, FIELD_LAYOUT, SIGNATURE, PROPERTY_MAP, PROPERTY, METHOD_IMPL = 0x0F, 0x10, 0x11, 0x15, 0x17, 0x19
MODULE_REF, TYPE_SPEC, ASSEMBLY, ASSEMBLY_REF, NESTED_CLASS, GENERIC_PARAM = 0x1A, 0x1B, 0x20, 0x23, 0x29, 0x2A
METHOD_SPEC = 0x2B

# A column is a number ("H" or "I"), a string ("S"), a blob ("B"), or a token of one of some tables.
Column = str | tuple[int, ...]
Cell = int | str | bytes
ANY_TYPE = (TYPE_DEF, TYPE_REF, TYPE_SPEC)
ANY_METHOD = (METHOD, MEMBER_REF)
COLUMNS: dict[int, list[Column]] = {
    MODULE: ["H", "S", "H", "H", "H"],
    TYPE_REF: [(MODULE, MODULE_REF, ASSEMBLY_REF, TYPE_REF), "S", "S"],
    TYPE_DEF: ["I", "S", "S", ANY_TYPE, (FIELD,), (METHOD,)],
    FIELD: ["H", "S", "B"],
    METHOD: ["I", "H", "H", "S", "B", (PARAM,)],
    INTERFACE_IMPL: [(TYPE_DEF,), ANY_TYPE],
    MEMBER_REF: [(TYPE_DEF, TYPE_REF, MODULE_REF, METHOD, TYPE_SPEC), "S", "B"],
    CLASS_LAYOUT: ["H", "I", (TYPE_DEF,)],
    FIELD_LAYOUT: ["I", (FIELD,)],
    SIGNATURE: ["B"],
    PROPERTY_MAP: [(TYPE_DEF,), (PROPERTY,)],
    PROPERTY: ["H", "S", "B"],
    METHOD_IMPL: [(TYPE_DEF,), ANY_METHOD, ANY_METHOD],
    TYPE_SPEC: ["B"],
    ASSEMBLY: ["I", "H", "H", "H", "H", "I", "B", "S", "S"],
    ASSEMBLY_REF: ["H", "H", "H", "H", "I", "B", "S", "S", "B"],
    NESTED_CLASS: [(TYPE_DEF,), (TYPE_DEF,)],
    GENERIC_PARAM: ["H", "H", (TYPE_DEF, METHOD), "S"],
    METHOD_SPEC: [ANY_METHOD, "B"],
}

# Of types, then of methods.
PUBLIC, NESTED, SEQUENTIAL, EXPLICIT, INTERFACE = 0x1, 0x2, 0x9, 0x11, 0xA1
STATIC, VIRTUAL = 0x16, 0x146

VOID, INT32, OBJECT, VECTOR, VAR0, MVAR0 = b"\x01", b"\x08", b"\x1c", b"\x1d", b"\x13\0", b"\x1e\0"
CLASS, VALUE = b"\x12", b"\x11"

TEXT_RVA, TEXT_OFFSET, CLI_HEADER_SIZE = 0x2000, 0x200, 72

# Kind, try offset and length, handler offset and length, class or filter.
Clause = tuple[int, int, int, int, int, int]


def u32(value: int) -> bytes:
    return struct.pack("<I", value & 0xFFFFFFFF)


def compressed(value: int) -> bytes:
    size, tag = (1, 0) if value < 0x80 else (2, 0x8000) if value < 0x4000 else (4, 0xC0000000)
    return (tag | value).to_bytes(size, "big")


def tag_bits(tables: tuple[int, ...]) -> int:
    return (len(tables) - 1).bit_length()


def coded(token: int, tables: tuple[int, ...]) -> int:
    return token and (token & 0xFFFFFF) << tag_bits(tables) | tables.index(token >> 24)


def named(category: bytes, token: int, *arguments: bytes) -> bytes:
    """A class or value type in a signature."""
    name = category + compressed(coded(token, ANY_TYPE))
    return b"\x15" + name + compressed(len(arguments)) + b"".join(arguments) if arguments else name


def signature(result: bytes, *parameters: bytes, start: bytes = b"\0") -> bytes:
    return start + compressed(len(parameters)) + result + b"".join(parameters)


def padded(data: bytes | bytearray, alignment: int = 4) -> bytes:
    return bytes(data) + bytes(-len(data) % alignment)


class Heap:
    def __init__(self) -> None:
        self.data = bytearray(1)
        self.offsets = {b"\0": 0}

    def add(self, entry: bytes) -> int:
        if entry not in self.offsets:
            self.offsets[entry] = len(self.data)
            self.data += entry
        return self.offsets[entry]


class Assembly:
    """Fields and methods belong to the type that was added last."""

    def __init__(self) -> None:
        self.rows: dict[int, list[Sequence[Cell]]] = {table: [] for table in COLUMNS}
        self.code = bytearray()
        self.entry_point = 0
        self.section_count = 1  # as the header gives it
        self.add(MODULE, 0, "hostile.dll", 0, 0, 0)
        self.add(ASSEMBLY, 0, 1, 0, 0, 0, 0, b"", "hostile", "")
        self.runtime = self.add(ASSEMBLY_REF, 10, 0, 0, 0, 0, b"", "System.Runtime", "", b"")
        self.object = self.library_type("Object")
        self.value_type = self.library_type("ValueType")
        self.type("<Module>", 0, 0)

    def next(self, table: int, later: int = 0) -> int:
        """The token of a row that is yet to be added."""
        return table << 24 | len(self.rows[table]) + 1 + later

    def add(self, table: int, *cells: Cell) -> int:
        self.rows[table].append(cells)
        return self.next(table, -1)

    def library_type(self, name: str, namespace: str = "System") -> int:
        return self.add(TYPE_REF, self.runtime, name, namespace)

    def type(self, name: str, base: int | None = None, flags: int = PUBLIC, arity: int = 0, variance: int = 0) -> int:
        token = self.add(TYPE_DEF, flags, name, "", self.object if base is None else base, self.next(FIELD),
                         self.next(METHOD))
        for position in range(arity):
            self.add(GENERIC_PARAM, position, variance, token, f"T{position}")
        return token

    def struct(self, name: str, *fields: bytes, arity: int = 0, flags: int = SEQUENTIAL) -> int:
        token = self.type(name, self.value_type, flags | 0x100, arity)
        for field in fields:
            self.add(FIELD, 6, "field", b"\x06" + field)
        return token

    def spec(self, type_signature: bytes) -> int:
        return self.add(TYPE_SPEC, type_signature)

    def method(self, name: str, blob: bytes, code: bytes, variables: Sequence[bytes] = (),
               clauses: Iterable[Clause] = (), flags: int = STATIC) -> int:
        rva = TEXT_RVA + CLI_HEADER_SIZE + len(self.code)
        local_types = len(variables) and self.add(SIGNATURE, b"\x07" + compressed(len(variables)) + b"".join(variables))
        section = b"".join(struct.pack("<6I", *clause) for clause in clauses)
        self.code += padded(struct.pack("<HHII", 0x301B if section else 0x3013, 0xFFFF, len(code), local_types) + code)
        if section:
            self.code += u32(len(section) + 4 << 8 | 0x41) + section
        return self.add(METHOD, rva, 0, flags, name, blob, PARAM << 24 | 1)

    def main(self, code: bytes, variables: Sequence[bytes] = (), clauses: Iterable[Clause] = ()) -> None:
        self.type("Program")
        self.entry_point = self.method("Main", signature(INT32), code, variables, clauses)

    def table(self, table: int, strings: Heap, blobs: Heap) -> bytes:
        def width(column: Column) -> str:
            if isinstance(column, str):
                return "H" if column == "H" else "I"
            return "I" if max(len(self.rows.get(each, ())) for each in column) << tag_bits(column) > 0xFFFF else "H"

        def number(column: Column, cell: Cell) -> int:
            if isinstance(cell, str):
                return strings.add(cell.encode() + b"\0")
            if isinstance(cell, bytes):
                return blobs.add(compressed(len(cell)) + cell)
            return cell if isinstance(column, str) else coded(cell, column)

        layout = struct.Struct("<" + "".join(map(width, COLUMNS[table])))
        return b"".join(layout.pack(*map(number, COLUMNS[table], row)) for row in self.rows[table])

    def metadata(self) -> bytes:
        """No table is marked as sorted, so the reader has to find that out."""
        strings, blobs = Heap(), Heap()
        tables = struct.pack("<IBBBBQQ", 0, 2, 0, 0x5, 1, sum(1 << table for table in COLUMNS), 0)
        tables += b"".join(u32(len(self.rows[table])) for table in COLUMNS)
        tables += b"".join(self.table(table, strings, blobs) for table in COLUMNS)
        streams = {b"#~\0\0": padded(tables), b"#Strings\0\0\0\0": padded(strings.data),
                   b"#Blob\0\0\0": padded(blobs.data)}
        root = b"BSJB" + struct.pack("<HHII12sHH", 1, 1, 0, 12, b"v4.0.30319", 0, len(streams))
        offset = len(root) + sum(8 + len(name) for name in streams)
        for name, stream in streams.items():
            root += u32(offset) + u32(len(stream)) + name
            offset += len(stream)
        return root + b"".join(streams.values())

    def file(self) -> bytes:
        metadata = self.metadata()
        cli = struct.pack("<IHHIIII48x", CLI_HEADER_SIZE, 2, 5, TEXT_RVA + CLI_HEADER_SIZE + len(self.code),
                          len(metadata), 1, self.entry_point)
        text = cli + self.code + metadata
        headers = struct.pack("<2s58xI4sHH12xHH", b"MZ", 64, b"PE", 0x14C, self.section_count, 224, 0x2022)
        headers += struct.pack("<H90xI112xII8x", 0x10B, 16, TEXT_RVA, CLI_HEADER_SIZE)
        headers += struct.pack("<8s4I16x", b".text", len(text), TEXT_RVA, len(text), TEXT_OFFSET)
        return padded(headers, TEXT_OFFSET) + text
