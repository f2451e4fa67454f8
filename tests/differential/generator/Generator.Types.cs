// The declarations of a program's types, and the code that fills and observes their values.
sealed partial class Generator
{
    static readonly string[] NodeClasses = ["Node", "Twig", "Leaf"];

    static bool IsUnion(Composite kind) => kind.Name.StartsWith("Union");

    Code Structure(Composite kind)
    {
        string Offset(Variable field)
        {
            int size = field.Kind is Number number ? number.Bits / 8 : 0;
            return IsUnion(kind) ? $"[FieldOffset({(OneIn(4) ? Between(0, 9) : size * Between(0, 8 / size))})] " : "";
        }
        string layout = IsUnion(kind) ? "[StructLayout(LayoutKind.Explicit)] " : "";
        if (!IsUnion(kind) && kind.Parts.All(part => part is Number) && OneIn(4))
            layout = "[StructLayout(LayoutKind.Sequential, Pack = 1)] ";
        Code fields = Code.Lines(kind.Fields.Select(field => Line($"{Offset(field)}public {field.Kind} {field};")));
        return Line($"{layout}struct {kind} : IStep {{\n{fields}\n{Step("", kind.Fields)}\n}}");
    }

    Code Classes()
    {
        Code fields = Code.Lines(node.Fields.Select(field => Line($"public {field.Kind} {field};")));
        Variable[] extended = [.. node.Fields, new("extra", Number.Int)];
        return Line($$"""
            class Node : IStep {
            {{fields}}
            {{Step("virtual ", node.Fields)}}
            }
            class Twig : Node {
            public int extra = 3;
            public int[] more = [4, 5];
            {{Step("override ", extended)}}
            }
            sealed class Leaf : Twig {
            {{Step("override ", extended)}}
            }
            static Node NewNode(int salt) =>
                Receiver(salt) switch { 0 => new Node(), 1 => new Twig(), _ => new Leaf() };
            static Node Fill(Node n, int salt) {
            {{Code.Lines(node.Fields.Select(field => Line($"n.{field} = {FieldInput(field)};")))}}
            return n;
            }
            """);

        Code FieldInput(Variable field) => field.Kind == node
            ? $"n"
            : Input(field.Kind, $"salt + {Between(1, 99)}", field.Kind.Reaches(node, 4) ? -1 : 0);
    }

    /// Values that the JIT may take for constants, once a class constructor with a visible effect has run.
    Code Settled()
    {
        Variable[] fields = [.. Enumerable.Range(0, 3).Select(_ => new Variable(Fresh("c"), AnyStorable()))];
        constants.AddRange(fields.Select(field => field with { Name = $"Settled.{field}" }));
        // .NET lets earlier reads slip past the class constructor that a field starts, but not past a call.
        Code Field(Variable field) => Line($$"""
            static readonly {{field.Kind}} {{field}}_ = {{Input(field.Kind, $"{Salt()}", 1)}};
            public static {{field.Kind}} {{field}} => {{field}}_;
            """);
        return Line($"static class Settled {{\n{Code.Lines(fields.Select(Field))}\nstatic Settled() {{ See(5); " +
            $"{statics[0]}++; }}\n}}");
    }

    Code Step(string modifier, IEnumerable<Variable> fields) => Within(
        new() { Variables = [.. fields, new("x", Number.Int)] },
        () => $"{Attribute()}public {modifier}int Step(int x) {{\n{Line(Assignment())}\n" +
            $"return {Expression(Number.Int, 2)};\n}}");

    /// A value that the JIT cannot foresee. Below depth 0, nodes are left empty, which ends the recursion.
    Code Input(Kind kind, string salt, int depth)
    {
        string Next() => $"{salt} + {Between(1, 99)}";
        return kind switch
        {
            Number number => $"({kind}){(number.IsReal ? "Real" : "Integer")}({salt})",
            Simd simd =>
                $"{simd.Class}.Create({Input(simd.Lane, salt, 0)}).WithElement(1, {Input(simd.Lane, Next(), 0)})",
            Composite { IsClass: true } when depth < 0 => $"NewNode({salt})",
            Composite { IsClass: true } => $"Fill(NewNode({salt}), {salt})",
            Composite structure => Initializer(structure.Name, structure, part => Input(part, Next(), depth)),
            Sequence { Shape: Shape.Inline } when depth < 0 => $"default({kind})",
            Sequence sequence when depth < 0 && kind.Reaches(node, 4) => $"new {sequence.Element}[9]",
            Sequence => $"Make{kinds.IndexOf(kind)}({salt})",
            _ => $"(Rarely({salt}) ? null : (object){Input(AnyNumber(), salt, 0)})",
        };
    }

    static Code Initializer(string name, Composite kind, Func<Kind, Code> value) =>
        $"new {name} {{ {Code.Join("", kind.Fields.Select(field => Line($"{field} = {value(field.Kind)}, ")))}}}";

    Code Maker(Sequence kind)
    {
        Code element = Input(kind.Element, "salt + i", -1);
        if (kind.Element == node) element = $"Fill({element}, salt + i)";
        var (made, count, index) = kind.Shape switch
        {
            Shape.Grid => ($"new {kind.Element}[8, 9]", "72", "i / 9, i % 9"),
            Shape.Inline => ("default", "20", "i"),
            _ => ($"new {kind.Element}[{(kind.Element == node ? "8" : "Length(salt)")}]", "a.Length", "i"),
        };
        return Line($$"""
            [MethodImpl(Apart)] static {{kind}} Make{{kinds.IndexOf(kind)}}(int salt) {
            {{kind}} a = {{made}};
            for (int i = 0; i < {{count}}; i++) a[{{index}}] = {{element}};
            return Rarely(salt + 1) && Round > 7 ? default : a;
            }
            """);
    }

    Code Observe(Variable variable) => Observe(variable.Kind, $"{variable}");

    Code Observe(Kind kind, Code value) => kind switch
    {
        Number { IsReal: true } => $"SeeReal({value});",
        Number => $"See((long){value});",
        Closure => $"See({value}(1));",
        _ => $"See{kinds.IndexOf(kind)}({value});",
    };

    /// Does not follow a reference to a node from inside another value's field, as that may be a cycle.
    Code Observer(Kind kind)
    {
        Code Field(Variable field) =>
            Line(field.Kind == node ? $"Seen(x.{field} is Twig);" : Observe(field.Kind, $"x.{field}"));
        Code body = kind switch
        {
            Simd simd => $"for (int i = 0; i < {simd.Count}; i++) {Observe(simd.Lane, $"x[i]")}",
            Composite composite => Code.Lines(composite.Fields.Select(Field)),
            Sequence sequence => $"foreach (var e in x) {Observe(sequence.Element, $"e")}",
            _ => Code.Lines(kinds.OfType<Number>().Select(number =>
                Line($"if (x is {number}) {Observe(number, $"({number})x")}"))),
        };
        bool isNullable = kind == node || kind is Sequence { Shape: Shape.Array or Shape.Grid };
        return Line($"{Attribute()}static void See{kinds.IndexOf(kind)}({kind} x) {{\n" +
            $"{(isNullable ? "if (x == null) return;\n" : "")}{body}\n}}");
    }
}
