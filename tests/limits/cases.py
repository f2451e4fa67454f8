"""Assemblies that are past a limit, and others that are huge but within all of them."""

import struct
from collections.abc import Callable
from dataclasses import dataclass

import assembly_writer as w
from assembly_writer import CLASS, INT32, VALUE, VAR0, Assembly, Clause, named, signature, u32

NOP, STLOC_0, LDNULL, LDC_0, POP, RET = (bytes([op]) for op in b"\x00\x0a\x14\x16\x26\x2a")
CALL, BR, BRTRUE, SWITCH, CALLVIRT, NEWOBJ, ISINST = (bytes([op]) for op in b"\x28\x38\x3a\x45\x6f\x73\x75")
NEWARR, LDTOKEN, ENDFINALLY, LEAVE = (bytes([op]) for op in b"\x8d\xd0\xdc\xdd")
SIZEOF, LDLOC, ENDFILTER = b"\xfe\x1c", b"\xfe\x0c", b"\xfe\x11"
FILTER, FINALLY = 1, 2

SUCCESS = 42
SUCCEED = b"\x1f" + bytes([SUCCESS]) + RET


@dataclass
class Case:
    build: Callable[[Assembly], None]
    refusal: str  # a part of what `kiln run` must say; if empty, the program must run
    listed: str  # a part of what `kiln il` must say


CASES: dict[str, Case] = {}


def case(refusal: str = "", listed: str = "Main") -> Callable[[Callable[[Assembly], None]], None]:
    return lambda build: CASES.update({build.__name__: Case(build, refusal, listed)})


def use_size(a: Assembly, token: int) -> None:
    a.main(SIZEOF + u32(token) + POP + SUCCEED)


def use_type(a: Assembly, token: int) -> None:
    a.main(LDTOKEN + u32(token) + POP + LDC_0 + NEWARR + u32(token) + POP + SUCCEED)


def use_cast(a: Assembly, element: int, target: bytes) -> None:
    """Casts an array, for which no constructor is needed."""
    a.main(LDC_0 + NEWARR + u32(element) + ISINST + u32(a.spec(w.VECTOR + target)) + BRTRUE + u32(0) + SUCCEED)


def wrappers(a: Assembly) -> list[bytes]:
    """`A<T>` and `B<T>`."""
    return [named(CLASS, a.type(name, arity=1), VAR0) for name in "AB"]


# Inheritance and nesting

@case("'A' derives from itself", "extends B")
def cyclic_base_classes(a: Assembly) -> None:
    a.type("B", a.next(w.TYPE_DEF, 1))
    use_type(a, a.type("A", a.next(w.TYPE_DEF, -1)))


@case("more than 200 base types")
def long_chain_of_base_classes(a: Assembly) -> None:
    token = a.object
    for level in range(20_000):
        token = a.type(f"C{level}", token)
    use_type(a, token)


@case("inherits from itself", "implements I")
def cyclic_interfaces(a: Assembly) -> None:
    other, token = (a.type(name, 0, w.INTERFACE) for name in "JI")
    a.add(w.INTERFACE_IMPL, token, token)
    use_cast(a, token, named(CLASS, other))


@case("'N' is nested in itself")
def type_nested_in_itself(a: Assembly) -> None:
    token = a.type("N", flags=w.NESTED)
    a.add(w.NESTED_CLASS, token, token)
    use_type(a, token)


@case(listed="nested too deeply")
def deeply_nested_type(a: Assembly) -> None:
    token = a.type("N")
    for level in range(999):
        outer, token = token, a.type(f"N{level}", flags=w.NESTED)
        a.add(w.NESTED_CLASS, token, outer)
    use_type(a, token)


@case("'R' is nested in itself", "nested too deeply")
def type_reference_nested_in_itself(a: Assembly) -> None:
    use_type(a, a.add(w.TYPE_REF, a.next(w.TYPE_REF), "R", ""))


# Structs

@case("contains itself", "valuetype S 'field'")
def struct_that_contains_itself(a: Assembly) -> None:
    use_size(a, a.struct("S", named(VALUE, a.next(w.TYPE_DEF))))


def sized_struct(a: Assembly, size: int) -> int:
    token = a.struct("S")
    a.add(w.CLASS_LAYOUT, 0, size, token)
    return token


@case("larger than 134217720 bytes", ".size 4294967295")
def huge_declared_size(a: Assembly) -> None:
    use_size(a, sized_struct(a, 0xFFFFFFFF))


@case("larger than 134217720 bytes")
def struct_that_doubles(a: Assembly) -> None:
    token = a.struct("S", INT32)
    for level in range(64):
        token = a.struct(f"S{level}", *[named(VALUE, token)] * 2)
    use_size(a, token)


@case("larger than 65,535 bytes")
def huge_array_element(a: Assembly) -> None:
    use_type(a, sized_struct(a, 0x10000))


@case("locals take more than")
def huge_frame(a: Assembly) -> None:
    big = named(VALUE, sized_struct(a, 100 << 20))
    a.type("Sink")
    sink = a.method("Take", signature(w.VOID, b"\x10" + big), BR + u32(0) + NOP * 1000 + RET)
    a.main(b"".join(bytes([0x12, local]) + CALL + u32(sink) for local in range(50)) + SUCCEED, [big] * 50)


@case("filters use take more than 1 GiB")
def huge_variables_in_a_filter(a: Assembly) -> None:
    test = POP + b"".join(bytes([0x12, local]) + POP for local in range(50)) + LDC_0 + ENDFILTER
    big = named(VALUE, sized_struct(a, 100 << 20))
    a.main(LEAVE + u32(len(test) + 5) + test + LEAVE + u32(0) + SUCCEED, [big] * 50,
           [(FILTER, 0, 5, 5 + len(test), 5, 5)])


@case()
def wide_union_of_references(a: Assembly) -> None:
    first = a.next(w.FIELD)
    token = a.struct("U", *[w.OBJECT] * 50_000, flags=w.EXPLICIT)
    for index in range(50_000):
        a.add(w.FIELD_LAYOUT, index // 2 * 8, first + index)
    use_size(a, token)


# Generic expansion

@case("nest more than 200 deep")
def expansion_through_fields(a: Assembly) -> None:
    token = a.next(w.TYPE_DEF)
    a.struct("S", named(VALUE, token, named(VALUE, token, VAR0)), arity=1)
    use_size(a, a.spec(named(VALUE, token, INT32)))


@case("its fields expand so far")
def exponential_expansion_through_fields(a: Assembly) -> None:
    both = wrappers(a)
    token = a.struct("S", arity=1)
    for level in range(40):
        token = a.struct(f"S{level}", *(named(VALUE, token, each) for each in both), arity=1)
    use_size(a, a.spec(named(VALUE, token, INT32)))


@case("'C' derives from itself")
def expansion_through_base_classes(a: Assembly) -> None:
    token = a.next(w.TYPE_DEF)
    a.type("C", a.spec(named(CLASS, token, named(CLASS, token, VAR0))), arity=1)
    use_type(a, a.spec(named(CLASS, token, INT32)))


@case("through more than 200 interfaces")
def expansion_through_interfaces(a: Assembly) -> None:
    other = a.type("J", 0, w.INTERFACE)
    token = a.type("I", 0, w.INTERFACE, arity=1)
    a.add(w.INTERFACE_IMPL, token, a.spec(named(CLASS, token, named(CLASS, token, VAR0))))
    use_cast(a, a.spec(named(CLASS, token, INT32)), named(CLASS, other))


@case("more than 65,535 interfaces")
def exponential_expansion_through_interfaces(a: Assembly) -> None:
    both = wrappers(a)
    other = a.type("J", 0, w.INTERFACE)
    token = a.type("I", 0, w.INTERFACE, arity=1)
    for level in range(40):
        base, token = token, a.type(f"I{level}", 0, w.INTERFACE, arity=1)
        for each in both:
            a.add(w.INTERFACE_IMPL, token, a.spec(named(CLASS, base, each)))
    use_cast(a, a.spec(named(CLASS, token, INT32)), named(CLASS, other))


@case("expands without end")
def expansion_through_calls(a: Assembly) -> None:
    a.type("Calls")
    method = a.next(w.METHOD)
    deeper = a.add(w.METHOD_SPEC, method, b"\x0a\x01" + w.VECTOR + w.MVAR0)
    a.method("Deeper", signature(INT32, start=b"\x10\x01"), CALL + u32(deeper) + RET)
    a.add(w.GENERIC_PARAM, 0, 0, method, "T")
    a.main(CALL + u32(a.add(w.METHOD_SPEC, method, b"\x0a\x01" + INT32)) + RET)


@case("steps of variance")
def exponential_cast(a: Assembly) -> None:
    """`From60` is a `Pair<From59, From59>`, and so on down; `To` grows likewise through its argument."""
    pair = a.type("Pair", 0, w.INTERFACE, arity=2, variance=1)
    source = a.object
    for level in range(60):
        part, source = named(CLASS, source), a.type(f"From{level}")
        a.add(w.INTERFACE_IMPL, source, a.spec(named(CLASS, pair, part, part)))
    test = LDC_0 + NEWARR + u32(source) + ISINST + u32(a.spec(w.VECTOR + VAR0)) + BRTRUE + u32(0) + SUCCEED
    for level in range(51):
        token = a.type(f"To{level}", arity=1)
        a.method("Test", signature(INT32), test)
        argument = w.OBJECT if level == 50 else named(CLASS, pair, VAR0, VAR0)
        test = CALL + u32(a.add(w.MEMBER_REF, a.spec(named(CLASS, token, argument)), "Test", signature(INT32))) + RET
    a.main(test)


# Signatures

@case("nests more than 200 deep", "nested too deeply")
def deep_signature(a: Assembly) -> None:
    use_type(a, a.spec(w.VECTOR * 1_000_000 + INT32))


@case("names a TypeSpec", "a name is too long")
def type_specs_that_double(a: Assembly) -> None:
    pair = a.type("Pair", arity=2)
    token = a.object
    for _ in range(60):
        token = a.spec(named(CLASS, pair, *[named(CLASS, token)] * 2))
    use_type(a, token)


@case("1 to 32 dimensions", "invalid array shape")
def huge_rank(a: Assembly) -> None:
    use_type(a, a.spec(b"\x14" + INT32 + w.compressed(0x1FFFFFFF) + b"\0\0"))


@case("ends too early", "ends too early")
def huge_count_of_arguments(a: Assembly) -> None:
    use_type(a, a.spec(b"\x15" + named(CLASS, a.type("G", arity=1)) + w.compressed(0x1FFFFFFF) + INT32))


def call_with_parameters(a: Assembly, count: int) -> None:
    a.type("Wide")
    a.main(LDC_0 * count + CALL + u32(a.method("Take", signature(INT32, *[INT32] * count), NOP * 1000 + SUCCEED)) + RET)


@case("more than 65,535 parameters", "too long")
def too_many_parameters(a: Assembly) -> None:
    call_with_parameters(a, 70_000)


@case()
def most_parameters(a: Assembly) -> None:
    call_with_parameters(a, 65_535)


@case("more than 65,535 generic parameters", "too many generic parameters")
def too_many_generic_parameters(a: Assembly) -> None:
    method = a.method("F", signature(w.VOID, start=b"\x10" + w.compressed(65_536)), RET)
    a.main(LDTOKEN + u32(method) + POP + SUCCEED)


@case("which has another signature")
def override_with_fewer_parameters(a: Assembly) -> None:
    base = a.type("Base")
    declaration = a.method("F", signature(w.VOID, INT32, start=b"\x20"), RET, flags=w.VIRTUAL)
    token = a.type("Derived", base)
    a.add(w.METHOD_IMPL, token, a.method("G", signature(w.VOID, start=b"\x20"), RET, flags=w.VIRTUAL), declaration)
    constructor = a.method(".ctor", signature(w.VOID, start=b"\x20"), RET, flags=0x1806)
    a.main(NEWOBJ + u32(constructor) + LDC_0 + CALLVIRT + u32(declaration) + SUCCEED)


@case("contradicts its flags")
def definition_with_explicit_this(a: Assembly) -> None:
    a.type("C")
    a.main(LDNULL + CALL + u32(a.method("F", signature(w.VOID, start=b"\x60"), RET, flags=6)) + SUCCEED)


# Method bodies

@case("more than 65,535 locals", "more than 65,535 locals")
def too_many_locals(a: Assembly) -> None:
    a.main(SUCCEED, [INT32] * 1_000_000)


@case()
def most_locals(a: Assembly) -> None:
    a.main(LDLOC + struct.pack("<H", 65_534) + POP + SUCCEED, [INT32] * 65_535)


@case("more than 16777215 bytes of code")
def too_much_code(a: Assembly) -> None:
    a.main(LDC_0 + SWITCH + u32(1 << 22) + bytes(4 << 22) + SUCCEED)


@case("a switch of 4294967295 targets", "a switch of 4294967295 targets")
def switch_longer_than_its_method(a: Assembly) -> None:
    a.main(LDC_0 + SWITCH + u32(-1) + SUCCEED)


def unknown_zero(a: Assembly) -> bytes:
    """Code that pushes a number which the compiler cannot know."""
    a.type("Statics")
    return b"\x7e" + u32(a.add(w.FIELD, 0x16, "zero", b"\x06" + INT32))


@case()
def huge_switch(a: Assembly) -> None:
    count = 50_000
    targets = b"".join(u32(3 * (index % 5000)) for index in range(count))
    a.main(unknown_zero(a) + SWITCH + u32(count) + targets + SUCCEED * 5000)


@case()
def deep_stack(a: Assembly) -> None:
    a.main(LDC_0 * 60_000 + (LDC_0 + STLOC_0) * 200_000 + POP * 60_000 + SUCCEED, [INT32])


@case("the method is too large")
def deep_stack_across_many_blocks(a: Assembly) -> None:
    a.main(LDC_0 * 60_000 + (BR + u32(0)) * 50_000 + POP * 60_000 + SUCCEED)


def statements(a: Assembly, count: int) -> None:
    statement = LEAVE + u32(1) + ENDFINALLY
    a.main(statement * count + SUCCEED, clauses=((FINALLY, 6 * i, 5, 6 * i + 5, 1, 0) for i in range(count)))


@case("more than 10000 exception clauses")
def too_many_clauses(a: Assembly) -> None:
    statements(a, 50_000)


@case()
def most_clauses(a: Assembly) -> None:
    statements(a, 10_000)


def nested_try_blocks(a: Assembly, depth: int) -> None:
    a.main(LEAVE + u32(depth) + ENDFINALLY * depth + SUCCEED,
           clauses=((FINALLY, 0, 5 + i, 5 + i, 1, 0) for i in range(depth)))


@case("nest more than 1000 deep")
def too_deep_clauses(a: Assembly) -> None:
    nested_try_blocks(a, 10_000)


@case()
def deepest_clauses(a: Assembly) -> None:
    nested_try_blocks(a, 1000)


@case("the method is too large")
def finally_blocks_in_finally_blocks(a: Assembly) -> None:
    depth = 40
    clauses: list[Clause] = [(FINALLY, 5 * i, 5, 5 * i + 5, 6 * (depth - i) - 5, 0) for i in reversed(range(depth))]
    a.main(b"".join(LEAVE + u32(6 * (depth - i) - 5) for i in range(depth)) + ENDFINALLY * depth + SUCCEED,
           clauses=clauses)


# Tables

@case("more than 96 PE sections", "more than 96 PE sections")
def too_many_sections(a: Assembly) -> None:
    a.section_count = 65_535
    a.main(SUCCEED)


@case("more than 65,535 virtual methods")
def too_many_virtual_methods(a: Assembly) -> None:
    token = a.type("C")
    for _ in range(65_536):
        a.add(w.METHOD, 0, 0, w.VIRTUAL, "F", signature(w.VOID, start=b"\x20"), w.PARAM << 24 | 1)
    use_type(a, token)


@case()
def many_rows(a: Assembly) -> None:
    """Types that share a name, each with a property, and in no helpful order."""
    tokens = [a.type("Same") for _ in range(70_000)]
    for token in reversed(tokens):
        a.add(w.PROPERTY_MAP, token, a.add(w.PROPERTY, 0, "P", signature(INT32, start=b"\x08")))
        a.add(w.CLASS_LAYOUT, 0, 0, tokens[0])
    use_type(a, a.add(w.TYPE_REF, w.MODULE << 24 | 1, "Same", ""))
