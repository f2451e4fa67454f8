"""The forms in which a value can be declared, apart from the generated structs and classes of layouts.py."""

from dataclasses import dataclass, replace

from native_values import Native, Part, block, scalar, wide_block

LENGTH = 3  # of every array that is a parameter


@dataclass(frozen=True)
class Form:
    type: str
    make: str  # a C# expression for a random value
    native: Native | None  # None where dotnet is expected to refuse the form
    marshal_as: str = ""
    blittable: bool = False
    has_references: bool = False
    has_handle: bool = False  # which a callback cannot take
    room: int = 8  # at least its managed size
    refill: str = ""  # a C# statement that changes the contents of the object `{0}`

    def attribute(self, target: str = "") -> str:
        return f"[{target}MarshalAs(UnmanagedType.{self.marshal_as})] " if self.marshal_as else ""

    def refused(self) -> "Form":
        return replace(self, native=None, blittable=False)


def number(name: str, size: int, kind: str = "INTEGER") -> Form:
    return Form(name, f"Bits<{name}>()", scalar(kind, size), blittable=True)


INTEGERS = [number(name, size) for name, size in [
    ("byte", 1), ("sbyte", 1), ("short", 2), ("ushort", 2), ("int", 4), ("uint", 4), ("long", 8), ("ulong", 8),
    ("nint", 8), ("Small", 1), ("Large", 8)]]
FLOATS = [number("float", 4, "FLOATING"), number("double", 8, "FLOATING")]
BOOL = Form("bool", "Truth()", scalar("BOOLEAN", 4))
TEXT = Form("string", "Text()", None, has_references=True)
DATE = Form("DateTime", "Date()", scalar("DATE"))
DECIMAL = Form("decimal", "Money()", block("DECIMAL", 16, 8), room=16)
GUID = Form("Guid", "Bits<Guid>()", block("BYTES", 16, 4), blittable=True, room=16)
DELEGATE = Form("Unary", "Function()", scalar("FUNCTION"), has_references=True)
HANDLES = [Form(name, f"{name}.Make()", scalar("HANDLE"), has_references=True, has_handle=True)
           for name in ["Safe", "Safe", "Critical"]]

# Types that no call takes as they are, though a struct may hold them.
WIDE_VALUES = [
    Form(name, f"Bits<{name}>()", wide_block(kind, size), blittable=True, room=2 * size)
    for name, kind, size in [("Int128", "INT128", 16), ("UInt128", "INT128", 16), ("Vector64<int>", "VECTOR", 8),
                             ("Vector128<float>", "VECTOR", 16), ("Vector256<long>", "VECTOR", 32)]]
LIBRARY_STRUCTS = [
    GUID, Form("Vector2", "Bits<Vector2>()", scalar("FLOATING", 4).repeated(2), blittable=True),
    Form("Vector3", "Bits<Vector3>()", scalar("FLOATING", 4).repeated(3), blittable=True, room=16),
    Form("Half", "Bits<Half>()", scalar("INTEGER", 2).repeated(1), blittable=True),
    Form("NFloat", "Bits<NFloat>()", scalar("FLOATING").repeated(1), blittable=True),
    Form("TimeSpan", "Bits<TimeSpan>()", scalar("INTEGER").repeated(1), blittable=True),
    Form("Pair<float>", "Bits<Pair<float>>()", scalar("FLOATING", 4).repeated(2), blittable=True)]
UNMARSHALLABLE = [
    Form(name, f"default({name})", None, has_references=has_references, room=16) for name, has_references in [
        ("object", True), ("IDisposable", True), ("Func<int>", True), ("Exception", True), ("int[][]", True),
        ("Unary[]", True), ("Safe[]", True), ("object[]", True), ("Automatic", False), ("DateTimeOffset", False),
        ("(int, int)", False)]]
ANY_NAME = ("Bool I1 U1 I2 U2 I4 U4 I8 U8 R4 R8 Currency BStr LPStr LPWStr LPTStr IUnknown Struct Interface SysInt "
            "SysUInt AnsiBStr TBStr VariantBool FunctionPtr LPArray LPStruct Error LPUTF8Str").split()
NUMBER_NAMES = {"byte": "I1 U1", "sbyte": "I1 U1", "Small": "I1 U1", "short": "I2 U2", "ushort": "I2 U2",
                "int": "I4 U4 Error", "uint": "I4 U4 Error", "long": "I8 U8", "ulong": "I8 U8", "Large": "I8 U8",
                "nint": "SysInt SysUInt", "float": "R4", "double": "R8"}


def booleans() -> list[Form]:
    return [BOOL, BOOL, replace(BOOL, marshal_as="Bool"),
            *(replace(BOOL, marshal_as=name, native=scalar("BOOLEAN", 1)) for name in ["I1", "U1"])]


def characters(wide: bool) -> list[Form]:
    return [Form("char", "Character()", scalar("INTEGER", 2) if is_wide else scalar("CHARACTER", 1), name, is_wide)
            for name, is_wide in [("", wide), ("", wide), ("I1", False), ("U1", False), ("I2", True), ("U2", True)]]


def strings(wide: bool) -> list[Form]:
    default = "UTF16" if wide else "UTF8"
    return [replace(TEXT, marshal_as=name, native=scalar(kind)) for name, kind in [
        ("", default), ("", default), ("", default), ("LPStr", "UTF8"), ("LPWStr", "UTF16"), ("LPTStr", "UTF16"),
        ("LPUTF8Str", "UTF8"), ("BStr", "BSTR"), ("TBStr", "BSTR"), ("AnsiBStr", "ANSI_BSTR")]]


def converted_values(wide: bool) -> list[list[Form]]:
    """Families of forms that a field and a parameter can both have."""
    currency = replace(DECIMAL, marshal_as="Currency", native=scalar("INTEGER").repeated(1))
    return [booleans(), booleans(), characters(wide), strings(wide), strings(wide),
            [DATE, replace(DATE, marshal_as="Struct"), DECIMAL, DECIMAL, currency, DELEGATE,
             replace(DELEGATE, marshal_as="FunctionPtr")]]


def unconverted_values() -> list[Form]:
    """With marshalling off, `MarshalAs` means nothing."""
    return [Form("bool", "Truth()", scalar("TRUTH", 1), name, True) for name in ["", "Bool"]] + [
        Form("char", "Character()", scalar("INTEGER", 2), name, True) for name in ["", "U1"]] + [
        replace(DECIMAL, blittable=True)]


def misdeclared(form: Form, name: str, wide: bool) -> Form:
    """The form with any `UnmanagedType`, which most types refuse."""
    if name in NUMBER_NAMES.get(form.type, "").split():
        return replace(form, marshal_as=name)
    for family in converted_values(wide):
        for known in family:
            if (known.type, known.marshal_as) == (form.type, name):
                return known
    return replace(form.refused(), marshal_as=name)


def inline_text(length: int, wide: bool) -> Form:
    native = block("INLINE_UTF16", 2 * length, 2) if wide else block("INLINE_UTF8", length, 1)
    return replace(TEXT, make=f"TextOfSize({length})", native=native, marshal_as=f"ByValTStr, SizeConst = {length}")


def builder(name: str, wide: bool) -> Form:
    """C writes less than the buffer holds, and allocates enough for any text that C# writes."""
    is_wide = name in ("LPWStr", "LPTStr") or (wide and not name)
    contents = Native(128, 2, (Part("INLINE_UTF16" if is_wide else "INLINE_UTF8", 0, 14),))
    return Form("StringBuilder", "Builder()", contents.pointer(), name, has_references=True,
                refill="{0}?.Clear().Append(TextOfSize(14));")


def array_of(element: Form, marshal_as: str, native: Native | None, length: str) -> Form:
    subtype = f", ArraySubType = UnmanagedType.{element.marshal_as}" if element.marshal_as else ""
    return Form(f"{element.type}[]", f"Items({length}, () => {element.make})", native,
                marshal_as + subtype if marshal_as else "", has_references=True, has_handle=element.has_handle,
                refill=f"Refill({{0}}, () => {element.make});")
