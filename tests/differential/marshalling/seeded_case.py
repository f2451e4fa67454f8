"""One case for each seed: a few types, and a call or a conversion that uses them, as C# and C."""

from dataclasses import dataclass, replace
from random import Random

import forms
from forms import LENGTH, Form
from layouts import Layouts
from native_values import Native, c_parts, c_type, ends_in_part_of_a_float, scalar

CALLS_TO_C = ["import"] * 6 + ["status", "delegate", "delegate", "pointer", "pointer"]
ROUTES = CALLS_TO_C + ["callback"] * 4 + ["unmanaged callers"] * 2 + ["structure"] * 5
COUNT = Form("int", str(LENGTH), scalar("INTEGER", 4), blittable=True)


@dataclass
class Parameter:
    form: Form
    passing: str = ""  # what comes before the type: `[In] ref`

    @property
    def modifier(self) -> str:
        return "out " if self.passing.endswith("out") else "ref " if self.passing.endswith("ref") else ""

    @property
    def is_in(self) -> bool:
        return self.passing != "out" and (self.passing != "[Out]" or not self.form.refill)

    @property
    def is_out(self) -> bool:
        if "[" in self.passing:
            return "Out" in self.passing and bool(self.modifier or self.form.refill)
        return bool(self.modifier) or self.form.type == "StringBuilder"

    @property
    def native(self) -> Native | None:
        return self.form.native and (self.form.native.pointer() if self.modifier else self.form.native)

    @property
    def is_pointer(self) -> bool:
        return self.native is not None and self.native.parts != () and self.native.parts[0].target is not None

    def declaration(self, name: str) -> str:
        return f"{self.form.attribute()}{self.passing} {self.form.type} {name}".strip()


class Case:
    """`csharp` declares `Case{seed}.Program.Run`, and `c` the function `case{seed}`."""

    def __init__(self, seed: int) -> None:
        self.seed = seed
        self.raw = seed % 5 == 4
        self.random = Random(seed)
        self.route = self.random.choice([route for route in ROUTES if not self.raw or route != "structure"])
        if self.raw and self.route == "status" and self.chance(0.8):
            self.route = "import"  # the other is always refused
        self.from_c = self.route in ("callback", "unmanaged callers")
        self.has_attributes = self.route not in ("pointer", "unmanaged callers")
        # An exception in a callback ends the process, so a callback gets only what converts.
        self.may_be_refused = not self.from_c and self.random.random() < 0.15
        blittable = self.route == "unmanaged callers" or self.random.random() < 0.3
        self.layouts = Layouts(self.random, self.raw, blittable, self.may_be_refused)
        self.layouts.handles = not self.from_c
        self.char_set = self.random.choice(["Ansi", "Ansi", "Unicode", "Auto"]) if self.has_attributes else "Ansi"
        self.wide = self.char_set == "Unicode"
        self.has_instance = False
        self.c = ""
        members = self.structure() if self.route == "structure" else self.call()
        self.csharp = "\n".join([f"namespace Case{seed} {{ // {self.route}", *self.layouts.declarations,
                                 f"static unsafe class Program {{\n{members}\n}} }}\n"])

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def structure(self) -> str:
        layout = self.layouts.hierarchy()[-1] if self.chance(0.4) else self.layouts.struct()
        form = layout.form
        parts = c_parts(form.native or Native(0, 1, ()))
        self.c = f"void case{self.seed}(int step, void* memory) {{ structure_step(step, {parts}, memory); }}\n"
        offsets = ", ".join(f'("{name}", {offset})' for name, offset in layout.offsets.items())
        return (f'    public static void Run() => Structure({form.type}.Make, "case{self.seed}", '
                f"{form.native.size if form.native else -1}, [{offsets}]);")

    def array(self, has_count: bool) -> Form:
        element = self.layouts.element(self.wide, 0)
        if not self.has_attributes and element.marshal_as:
            element = self.layouts.number()
        sizes = [f"SizeConst = {LENGTH}", *(["SizeParamIndex = 0"] * 2 if has_count else [])]
        marshal_as = f"LPArray, {self.random.choice(sizes)}" if self.has_attributes else ""
        return forms.array_of(element, marshal_as, element.native and element.native.repeated(LENGTH).pointer(),
                              str(LENGTH))

    def instance(self, may_be_derived: bool) -> Form:
        classes = self.layouts.hierarchy()
        form = classes[-1].form
        # A blittable class is pinned, so C would see a derived class's fields unconverted.
        bases = [base.form for base in classes[:-1] if base.is_blittable == classes[-1].is_blittable]
        may_be_derived &= form.native is not None and not form.has_handle
        declared = self.random.choice([form, *bases]) if may_be_derived else form
        self.has_instance = True
        return replace(form, type=declared.type, native=form.native and form.native.pointer(),
                       marshal_as="LPStruct" if self.has_attributes and self.chance(0.1) else "")

    def value(self, goes_back: bool) -> Form:
        """A form for a parameter or a result."""
        if self.may_be_refused and self.chance(0.2):
            form = self.random.choice(forms.WIDE_VALUES) if self.chance(0.3) else self.layouts.doubtful(self.wide)
        elif self.chance(0.5):
            form = self.layouts.struct().form
        elif self.raw or self.layouts.blittable or self.chance(0.8):
            form = self.layouts.simple(self.wide)
        elif self.chance(0.7):
            form = self.instance(False)
        elif self.from_c and goes_back:
            form = self.layouts.number()  # dotnet would give C a pointer into its own frame
        else:
            form = self.random.choice([forms.GUID, forms.DECIMAL])
            form = replace(form, marshal_as="LPStruct", native=form.native and form.native.pointer("LENT"))
        if form.native and ends_in_part_of_a_float(form.native):
            return self.layouts.number()  # dotnet passes rubbish for it
        holds_int128 = form.native and any(part.kind == "INT128" for part in form.native.parts)
        if (form.marshal_as and not self.has_attributes) or (holds_int128 and self.from_c):
            return self.layouts.number()
        return form

    def parameter(self, has_count: bool) -> Parameter:
        by_value = ["", "", "[In]", "[Out]", "[In, Out]"] if self.has_attributes else [""]
        by_reference = ["ref", "ref", "out", "[In] ref", "[In, Out] ref"] if self.has_attributes else ["ref"]
        if self.route == "unmanaged callers" or (self.raw and not (self.may_be_refused and self.chance(0.1))):
            return Parameter(self.value(False))
        passing = self.random.choice(by_reference if self.chance(0.3) else by_value)
        is_by_value = passing in by_value
        if self.chance(0.15):
            return Parameter(self.array(has_count), passing if self.has_attributes else "")
        if self.chance(0.05):
            names = ["", "", "LPStr", "LPWStr", "LPTStr", "LPUTF8Str"] if self.has_attributes else [""]
            return Parameter(forms.builder(self.random.choice(names), self.wide), passing)
        if self.chance(0.1):
            return Parameter(self.instance(is_by_value and not self.from_c), passing)
        form = self.value(not is_by_value)
        return Parameter(form, passing if not is_by_value or form.refill or not self.from_c else "")

    def call(self) -> str:
        has_count = self.chance(0.3)
        parameters = [Parameter(COUNT)] if has_count else []
        # Enough numbers, at times, to use up the registers.
        parameters += [Parameter(self.layouts.number()) for _ in range(self.random.choice([0, 0, 0, 4, 9, 13]))]
        for _ in range(self.random.randint(1, 3)):
            parameters.insert(self.random.randint(has_count, len(parameters)), self.parameter(has_count))
        result = self.value(True) if self.chance(0.7) else None
        if self.from_c and result and result.marshal_as == "Currency":
            result = None  # it is refused
        self.c = self.c_caller(parameters, result) if self.from_c else self.c_callee(parameters, result)
        return self.callback(parameters, result) if self.from_c else self.caller(parameters, result)

    def signature(self, name: str, prefix: str, parameters: list[Parameter], result: Form | None) -> str:
        listed = ", ".join(parameter.declaration(f"p{n}") for n, parameter in enumerate(parameters))
        return f"{result.attribute('return: ') if result else ''}{prefix} {result.type if result else 'void'} " \
               f"{name}({listed})"

    def delegate_type(self, parameters: list[Parameter], result: Form | None) -> str:
        return f"    [UnmanagedFunctionPointer(CallingConvention.Cdecl, CharSet = CharSet.{self.char_set})]\n" \
               f"    {self.signature('Signature', 'delegate', parameters, result)};\n"

    @staticmethod
    def pointer_type(parameters: list[Parameter], result: Form | None) -> str:
        types = [*(p.modifier + p.form.type for p in parameters), result.type if result else "void"]
        return f"delegate* unmanaged<{', '.join(types)}>"

    def caller(self, parameters: list[Parameter], result: Form | None) -> str:
        symbol = f"case{self.seed}"
        declaration = after = ""
        if self.route == "delegate":
            declaration = self.delegate_type(parameters, result)
            function = f'Marshal.GetDelegateForFunctionPointer<Signature>(Export("{symbol}"))'
        elif self.route == "pointer":
            function = f'(({self.pointer_type(parameters, result)})Export("{symbol}"))'
        else:
            options = ", PreserveSig = false" if self.route == "status" else ""
            if self.chance(0.02 if self.raw else 0.15):
                options += ", SetLastError = true"
                after = " Note(Marshal.GetLastPInvokeError());"
            declaration = f'    [DllImport("cases", CharSet = CharSet.{self.char_set}{options})]\n' \
                          f"    {self.signature(symbol, 'static extern', parameters, result)};\n"
            function = symbol
        call = f"{function}({', '.join(f'{p.modifier}p{n}' for n, p in enumerate(parameters))})"
        variables = "".join(f"        {p.form.type} p{n} = {p.form.make};\n" for n, p in enumerate(parameters))
        shown = ", ".join(f"p{n}" for n, p in enumerate(parameters) if p.modifier or p.form.has_references)
        return f"""{declaration}    public static void Run() {{
{variables}        try {{ {"var result = " if result else ""}{call};{after}{" Note(result);" if result else ""} }}
        catch (Exception error) {{ Note(error); }}
        Say(Fields([{shown}]));
    }}"""

    def callback(self, parameters: list[Parameter], result: Form | None) -> str:
        body = f"        Say(Fields([{', '.join(f'p{n}' for n, p in enumerate(parameters) if p.is_in)}]));\n"
        for n, parameter in enumerate(parameters):
            if parameter.modifier:
                body += f"        p{n} = {parameter.form.make};\n"
            elif parameter.form.refill:
                body += f"        {parameter.form.refill.format(f'p{n}')}\n"
        body += f"        return {result.make};\n" if result else ""
        if self.route == "callback":
            declarations = self.delegate_type(parameters, result) + "    static Signature kept;\n"
            address = "Marshal.GetFunctionPointerForDelegate(kept = Callback)"
        else:
            declarations = "    [UnmanagedCallersOnly]\n"
            address = f"(nint)({self.pointer_type(parameters, result)})&Callback"
        return f"""{declarations}    {self.signature("Callback", "static", parameters, result)} {{
{body}    }}
    public static void Run() => CallBack("case{self.seed}", {address});"""

    def c_types(self, natives: list[Native]) -> tuple[str, list[str]]:
        names = [f"Case{self.seed}Type{n}" for n in range(len(natives))]
        return "".join(f"typedef {c_type(native)} {name};\n" for native, name in zip(natives, names)), names

    def c_callee(self, parameters: list[Parameter], result: Form | None) -> str:
        """Prints what it receives, and changes all that it can reach, whether or not C# is to see that."""
        values = [*parameters, *([Parameter(result)] if result else [])]
        natives = [value.native for value in values if value.native]
        if len(natives) < len(values):
            return f"void* case{self.seed}(void) {{ return unexpected_call(); }}\n"
        typedefs, types = self.c_types(natives)
        listed = [f"{types[n]} p{n}" for n in range(len(parameters))]
        body = ""
        for n, parameter in enumerate(parameters):
            action, more = ("change", f", {int(parameter.is_in)}") if parameter.is_out else (
                "scribble" if parameter.is_pointer else "show", "")
            body += f"    {action}({c_parts(natives[n])}, &p{n}{more});\n"
        returned = types[-1] if result else "void"
        if self.route == "status":
            listed += ["void* result"] if result else []
            body += f"    fill({c_parts(natives[-1])}, result);\n" if result else ""
            returned, ending = "int", "return status();"
        elif result:
            body += f"    {returned} result;\n    make({c_parts(natives[-1])}, &result, sizeof result);\n"
            ending = "return result;"
        else:
            ending = ""
        return f"{typedefs}{returned} case{self.seed}({', '.join(listed)}) {{\n{body}    errno = 7;\n    {ending}\n}}\n"

    def c_caller(self, parameters: list[Parameter], result: Form | None) -> str:
        natives = [native for native in [*(p.native for p in parameters), result and result.native] if native]
        typedefs, types = self.c_types(natives)
        before = after = ""
        for n, parameter in enumerate(parameters):
            parts = c_parts(natives[n])
            start = f"p{n} = {LENGTH}" if parameter.form is COUNT else (
                f"make_target({parts}, &p{n}, {int(parameter.is_in)})" if parameter.modifier or not parameter.is_in
                else f"make({parts}, &p{n}, sizeof p{n})")
            before += f"    {types[n]} p{n}; {start};\n"
            after += f"    show({parts}, &p{n});\n" if parameter.is_pointer else ""
            after += f"    release({parts}, &p{n});\n"
        call = f"function({', '.join(f'p{n}' for n in range(len(parameters)))})"
        if result:
            call = f"{types[-1]} result = {call}"
            after += f"    show({c_parts(natives[-1])}, &result);\n    release({c_parts(natives[-1])}, &result);\n"
        function = f"{types[-1] if result else 'void'} function({', '.join(types[:len(parameters)])})"
        return f"{typedefs}void case{self.seed}({function}) {{\n{before}    {call};\n{after}}}\n"
