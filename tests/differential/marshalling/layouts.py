"""Random structs and classes, with the native layout that they should have."""

from dataclasses import dataclass, field, replace
from itertools import takewhile
from random import Random

import forms
from forms import Form
from native_values import Native, Part, align_up


@dataclass
class Layout:
    """A generated type. The `form` is that of a field, so a class is in place there."""
    form: Form
    offsets: dict[str, int] = field(default_factory=dict)
    is_empty: bool = False
    is_blittable: bool = False
    has_explicit_part: bool = False
    char_set: str = ""
    # For a blittable class with explicit offsets, dotnet drops Size and the padding, and counts a base class twice.
    is_comparable: bool = True


class Layouts:
    """Makes the types of one case. `raw` is for an assembly with `DisableRuntimeMarshalling`."""

    def __init__(self, random: Random, raw: bool, blittable: bool, may_be_refused: bool) -> None:
        self.random = random
        self.raw = raw
        self.blittable = blittable
        self.may_be_refused = may_be_refused
        self.handles = False
        self.declarations: list[str] = []

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def number(self) -> Form:
        return self.random.choice(forms.FLOATS if self.chance(0.45) else forms.INTEGERS)

    def simple(self, wide: bool) -> Form:
        if self.chance(0.06):
            return self.random.choice(forms.LIBRARY_STRUCTS)
        if self.raw and self.chance(0.25):
            return self.random.choice(forms.unconverted_values())
        if self.raw or self.blittable or self.chance(0.5):
            return self.number()
        if self.handles and self.chance(0.15):
            return self.random.choice(forms.HANDLES)
        return self.random.choice(self.random.choice(forms.converted_values(wide)))

    def doubtful(self, wide: bool) -> Form:
        """A form that dotnet is likely to refuse."""
        if self.raw:
            return self.random.choice([*forms.UNMARSHALLABLE, forms.TEXT, forms.DATE, forms.DELEGATE]).refused()
        if self.chance(0.4):
            return self.random.choice(forms.UNMARSHALLABLE)
        form = self.simple(wide)
        names = [name for name in forms.ANY_NAME if name not in ("Struct", "LPStruct") or not form.blittable]
        return forms.misdeclared(form, self.random.choice(names), wide)

    def element(self, wide: bool, depth: int) -> Form:
        form = self.struct(depth + 1).form if depth < 2 and self.chance(0.35) else self.simple(wide)
        if form.marshal_as == "BStr":
            return self.number()  # dotnet loses these strings, and makes an array of the wrong type for them
        if form.marshal_as in ("LPUTF8Str", "TBStr", "AnsiBStr", "Currency") or form.type in (
                "Unary", "Safe", "Critical"):
            return form.refused() if self.may_be_refused else self.number()
        return form

    def inline_array(self, wide: bool, depth: int) -> Form:
        element = self.element(wide, depth)
        # dotnet overruns the field with a character of several bytes.
        element = replace(element, make=element.make.replace("Character", "Letter"))
        length = self.random.randint(1, 4)
        return forms.array_of(element, f"ByValArray, SizeConst = {length}",
                              element.native and element.native.repeated(length), f"About({length})")

    def field(self, wide: bool, depth: int) -> Form:
        if self.may_be_refused and self.chance(0.08):
            return self.doubtful(wide)
        if self.chance(0.02):
            return self.random.choice(forms.WIDE_VALUES)
        if depth < 2 and self.chance(0.2):
            return self.struct(depth + 1).form
        if not self.raw and not self.blittable and self.chance(0.2):
            if depth < 2 and self.chance(0.2):
                return self.hierarchy(depth + 1)[-1].form
            if self.chance(0.4):
                return forms.inline_text(self.random.randint(1, 9), wide)
            return self.inline_array(wide, depth)
        return self.simple(wide)

    def struct(self, depth: int = 0) -> Layout:
        return self.repetition(depth) if self.chance(0.12) else self.declare(False, None, depth)

    def hierarchy(self, depth: int = 0) -> list[Layout]:
        """Classes, each derived from the one before."""
        classes = [self.declare(True, None, depth)]
        while len(classes) < 3 and self.chance(0.45):
            classes.append(self.declare(True, classes[-1], depth))
        return list(takewhile(lambda layout: layout.is_comparable, classes)) or self.hierarchy(depth)

    def new_name(self) -> str:
        return f"T{len(self.declarations)}"

    def repetition(self, depth: int) -> Layout:
        """An inline array, or a struct of one fixed buffer."""
        length = self.random.randint(1, 5)
        is_fixed = self.chance(0.4)
        element = self.random.choice(forms.FLOATS + forms.INTEGERS[:8]) if is_fixed else self.field(False, depth + 1)
        name = self.new_name()
        start = f"unsafe struct {name} {{ public fixed {element.type} f[{length}];" if is_fixed else (
            f"[InlineArray({length})] struct {name} {{ {element.attribute()}public {element.type} f;")
        item = "f[i]" if is_fixed else "this[i]"
        self.declarations.append(f"""{start}
    public static {name} Make() {{ {name} x = default; x.Fill(); return x; }}
    void Fill() {{ for (int i = 0; i < {length}; i++) {item} = {element.make}; }}
    public override string ToString() {{
        var s = ""; for (int i = 0; i < {length}; i++) s += Show({item}) + ";"; return s; }} }}""")
        return Layout(self.containing(name, [element], element.native and element.native.repeated(length),
                                      element.room * length), {"f": 0})

    @staticmethod
    def containing(name: str, members: list[Form], native: Native | None, room: int) -> Form:
        return Form(name, f"{name}.Make()", native, blittable=all(form.blittable for form in members),
                    has_references=any(form.has_references for form in members),
                    has_handle=any(form.has_handle for form in members), room=room)

    def explicit_offsets(self, members: list[Form]) -> list[int]:
        """Only numbers and their like overlap, and a reference is aligned."""
        offsets: list[int] = []
        end = shared = 0  # from `shared` to `end` there is nothing that a field must keep clear of
        for form in members:
            native = form.native or Native(8, 8, ())
            may_overlap = not native.is_aggregate and native.parts[0].kind in ("INTEGER", "FLOATING")
            step = 8 if form.has_references else 1 if self.chance(0.1) else native.alignment
            start = self.random.randint(shared, end) if may_overlap and self.chance(0.4) else end
            offset = align_up(start + self.random.choice([0, 0, 0, 0, 1, 4, 8]), step)
            is_exact = form.blittable or not (native.is_aggregate or form.has_references)
            end = max(end, offset + max(native.size, 2 if form.type == "char" else 1 if is_exact else form.room))
            shared = shared if may_overlap else end
            offsets.append(offset)
        return offsets

    def declare(self, is_class: bool, base: Layout | None, depth: int) -> Layout:
        # dotnet places inherited fields by their own class's CharSet, but converts them by the derived one's.
        char_set = base.char_set if base else self.random.choice(["", "", "Ansi", "Unicode", "Unicode", "Auto"])
        members = [self.field(char_set == "Unicode", depth)
                   for _ in range(self.random.choice([0, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 4, 4, 6]))]
        # After a base class of unknown managed size, a reference at an explicit offset may be misaligned.
        may_be_explicit = bool(members) and not (base and any(form.has_references for form in members))
        is_explicit = may_be_explicit and self.chance(0.25)
        pack = self.random.choice([1, 2, 4, 8, 16]) if self.chance(0.2) else 0
        size = self.random.choice([1, 4, 6, 8, 12, 16, 16, 16, 20, 32]) if self.chance(0.2) else 0
        explicit = self.explicit_offsets(members) if is_explicit else None
        name = self.new_name()
        names = [f"{name.lower()}f{n}" for n in range(len(members))]
        layout = self.place(name, dict(zip(names, members)), explicit, pack, size, base)
        layout.is_blittable = layout.form.blittable
        layout.has_explicit_part = is_explicit or bool(base and base.has_explicit_part)
        layout.char_set = char_set
        if layout.has_explicit_part and layout.is_blittable and (native := layout.form.native):
            last = max(native.parts, key=lambda part: part.offset + part.size)
            layout.is_comparable = not base and last.offset + last.size == native.size
        if is_class:
            layout.form = replace(layout.form, has_references=True, blittable=False, refill="{0}?.Fill();",
                                  make=f"Sometimes({layout.form.make})")

        options = [f"LayoutKind.{'Explicit' if is_explicit else 'Sequential'}",
                   *([f"CharSet = CharSet.{char_set}"] if char_set else []),
                   *([f"Pack = {pack}"] if pack else []), *([f"Size = {size}"] if size else [])]
        fields = "".join(f"    {f'[FieldOffset({explicit[n]})] ' if explicit else ''}{form.attribute()}"
                         f"public {form.type} {names[n]};\n" for n, form in enumerate(members))
        fill = " ".join(["base.Fill();" if base else "", *(f"{n} = {form.make};" for n, form in zip(names, members))])
        self.declarations.append(f"""[StructLayout({", ".join(options)})]
{"class" if is_class else "struct"} {name}{f" : {base.form.type}" if base else ""} {{
{fields}    public static {name} Make() {{ {name} x = new(); x.Fill(); return x; }}
    public {"override " if base else "virtual " if is_class else ""}void Fill() {{ {fill} }}
    public override string ToString() => Fields([{", ".join(names)}]{", base.ToString()" if base else ""}); }}""")
        return layout

    def place(self, name: str, members: dict[str, Form], explicit: list[int] | None, pack: int, size: int,
              base: Layout | None) -> Layout:
        everything = [*members.values(), *([replace(base.form, blittable=base.is_blittable)] if base else [])]
        room = align_up(max(explicit or [0]) + size, 8) + sum(align_up(form.room, 8) + 8 for form in everything) + 8
        natives = [form.native for form in everything if form.native]
        if len(natives) < len(everything):
            return Layout(self.containing(name, everything, None, room))
        inherited = natives[-1] if base else Native(0, 1, ())
        start = end = 0 if base and base.is_empty else inherited.size
        parts: list[Part] = list(inherited.parts)
        offsets = dict(base.offsets) if base else {}
        for n, (member, native) in enumerate(zip(members, natives)):
            offset = start + explicit[n] if explicit else align_up(end, min(native.alignment, pack or 64))
            offsets[member] = offset
            parts += native.at(offset)
            end = max(end, offset + native.size)
        alignment = min(max((native.alignment for native in natives), default=1), pack or 64)
        total = max(end, start + size) if size else align_up(end, alignment)
        whole = Native(max(total, 1), alignment, tuple(parts or [Part("EMPTY", 0, 0)]))
        return Layout(self.containing(name, everything, whole, room), offsets, total == 0)
