sealed partial class Generator
{
    Code Statements(int count, int depth) => Code.Lines(Enumerable.Range(0, count).Select(_ => Statement(depth)));

    Code Statement(int depth)
    {
        cost += scope.Repeats;
        List<Code> blocks = [];
        Code Block()
        {
            blocks.Add($"{{\n{Statements(Between(1, 3), depth - 1)}\n}}");
            return blocks[^1];
        }
        Variable[] references = [.. scope.Variables.Where(v => v.IsRef && v.Name[0] == 'v')];
        Code Rebind(Variable reference) => $"{reference} = ref {Place(reference.Kind, 1)};";
        Code Exchange(Kind kind) => $"Swap(ref {Place(kind, 1)}, ref {Place(kind, 1)});";
        Code Look(Kind kind) => Observe(kind, Expression(kind, 3));
        int nested = If(depth > 0, 1);
        Code code = Choose(
            (20, Assignment),
            (2, () => Look(AnyNumber())),
            (1, () => Exchange(AnyStorable())),
            (If(Rows.Any(), 2), () => BulkOperation(AnyOf(Rows))),
            (If(references.Length != 0, 2), () => Rebind(Any(references))),
            (If(Affordable().Any(), 3), () => $"{Call(AnyOf(Affordable()), 1)};"),
            (If(scope.MayBreak, 3), () => $"if {Condition(1)} {Any("break", "continue")};"),
            (If(scope.Result != null, 1), () => $"if {Condition(1)} return {Expression(scope.Result!, 1)};"),
            (If(scope.MayCatch, 2), () => $"if {Condition(1)} throw new Fault({Expression(Number.Int, 1)});"),
            (4 * nested, () => $"if {Condition(2)} {Block()}"),
            (4 * nested, () => $"if {Condition(2)} {Block()} else {Block()}"),
            (2 * nested, () => Switch(Block)),
            (If(scope.MayCatch, 12 * nested), () => Try(Block)),
            (If(scope.Repeats <= 50, 16 * nested), () => Loop(depth - 1)),
            (If(scope.Repeats <= 50 && NumberRows.Any(), 7), Kernel));
        return Line($"{code}").Or([.. blocks]);
    }

    Code Assignment()
    {
        Kind kind = scope.Variables.Length != 0 && OneIn(3) ? Any(scope.Variables).Kind : AnyStorable();
        if (kind is Closure && !scope.MayCall) kind = Number.Int;
        string operation = kind switch
        {
            Number { IsReal: false } => Any("=", "=", "+=", "+=", "-=", "^=", "|=", "*="),
            Number or Simd => Any("=", "+=", "-="),
            _ => "=",
        };
        return Store(kind, Target(kind, 1), operation,
            Expression(kind, kind is Number or Simd ? Between(1, 3) : Between(0, 2)));
    }

    /// Even unoptimised, .NET may find a null object too late for an update, and too early for storing a struct.
    Code Store(Kind kind, Code target, string operation, Code value)
    {
        bool isField = target.ToString().Contains('.');
        if (isField && operation != "=") return $"{target} {operation} Same<{kind}>({value});";
        if (isField && kind is not Number) return $"{{ {kind} stored = {value}; {target} = stored; }}";
        return $"{target} {operation} {value};";
    }

    Code BulkOperation(Sequence kind)
    {
        Code Part() => $"((Span<{kind.Element}>){Leaf(kind, 0)}).Slice({Between(0, 3)}, {Between(1, 5)})";
        return Choose(
            (1, () => $"{Part()}.{Any("Clear", "Reverse")}();"),
            (1, () => $"{Part()}.Fill({Expression(kind.Element, 1)});"),
            (1, () => $"{Part()}.TryCopyTo({Part()});"),
            (If(scope.Repeats <= 50, 3), () => ForEach(kind)));
    }

    Code Switch(Func<Code> block)
    {
        int first = Any(0, 0, 1, -2, 100), step = Any(1, 1, 1, 3);
        Code value = $"({Expression(Number.Int, 2)} {Any("& 3", "& 7", "% 5", ">> 29")}) + {first}";
        Code Case(int i) =>
            Line($"case {first + i * step}: {(OneIn(4) ? $"case {first + i * step + 20}: " : "")}{block()} break;");
        Code cases = Code.Lines(Enumerable.Range(0, Between(2, 4)).Select(Case));
        return $"switch ({value}) {{\n{cases}\n{Line($"default: {block()} break;")}\n}}";
    }

    Code Try(Func<Code> block)
    {
        Code Catch()
        {
            string type = Any("Exception", "Exception", "Fault", "SystemException", "ArithmeticException",
                "IndexOutOfRangeException");
            string name = Fresh("e");
            Code filter = OneIn(3) ? Line($"when (Seen{Condition(1)}) ") : Code.Nothing;
            Code rethrow = OneIn(6) ? Line($"if {Condition(0)} throw;") : Code.Nothing;
            return $"catch ({type} {name}) {filter}{{\n{Line($"SeeThrown({name});")}\n{block()}\n{rethrow}\n}}";
        }
        Code Finally() => Within(scope with { Result = null, MayBreak = false }, () => $"finally {block()}");
        return Choose(
            (4, () => $"try {block()} {Catch()}"),
            (2, () => $"try {block()} {Finally()}"),
            (1, () => $"try {block()} catch (Fault) {block()} catch (SystemException) {block()}"),
            (2, () => $"try {block()} {Catch()} {Finally()}"));
    }
}
