// A sequence has at most 72 elements, which bounds the loops over it.
sealed partial class Generator
{
    Variable[] LocalSequences() => [.. scope.Variables.Where(v => v.Kind is Sequence { IsRow: true })];

    Code Limit()
    {
        return Choose(
            (If(LocalSequences().Length != 0, 12), () =>
                $"{Any(LocalSequences())}.Length{Any("", "", " - 1", " - 3", " - 8", " / 2")}"),
            (If(Rows.Any(), 4), () => $"{Leaf(AnyOf(Rows), 0)}.Length{Any("", " - 1", " - 3")}"),
            (If(scope.Counters.Length != 0, 2), () => $"({Any(scope.Counters)} & 63)"),
            (3, () => $"({Leaf(Number.Int, 0)} {Any("& 7", "& 7", "% 9", "& 63")})"),
            (scope.IsKernel ? 1 : 4, () => $"{Between(0, 8)}"));
    }

    Code Loop(int depth) => Iterate(scope with { MayBreak = true }, () => Statements(Between(1, 3), depth));

    Code ForEach(Sequence kind)
    {
        Variable item = new(Fresh("r"), kind.Element, IsRef: true);
        Scope inner =
            scope with { Variables = [.. scope.Variables.Where(v => !v.IsRef), item], Repeats = scope.Repeats * 24 };
        return $"foreach (ref var {item} in (Span<{kind.Element}>){Leaf(kind, 0)}) {{\n" +
            $"{Within(inner, () => Statements(2, 0))}\n}}";
    }

    Code Kernel()
    {
        Sequence kind = AnyOf(NumberRows);
        Number lane = (Number)kind.Element, total = OneIn(2) ? lane : AnyInteger();
        Variable[] rows = [new(Fresh("a"), kind), new(Fresh("a"), kind), new(Fresh("a"), AnyOf(Rows))];
        Variable sum = new(Fresh("s"), total), factor = new(Fresh("k"), lane);
        Code Start(Variable v) =>
            $"{v.Kind} {v} = {Expression(v.Kind, v.Kind is Sequence { Shape: Shape.Span } ? 1 : 0)};";
        Code Work() => Line(OneIn(3)
            ? $"{sum} {(total.IsReal ? "+" : Any("+", "+", "-", "^", "|", "&"))}= " +
                $"({total}){Expression(lane, Between(0, 2))};"
            : (Code)$"{Any(rows[..2])}[{Index(0)}] {Any("=", "=", "+=")} {Expression(lane, Between(1, 3))};");
        Variable[] variables = [.. rows, factor, sum];
        Code starts = Code.Lines(variables.Select(Start));
        Scope inner = scope with { Variables = OneIn(6) ? variables : variables[..^1], IsKernel = true, Counters = [] };
        Code loop = Within(inner, () =>
            Iterate(inner, () => Code.Lines(Enumerable.Range(0, Between(1, 3)).Select(_ => Work()))));
        return $"{{\n{starts}\n{loop}\n{Observe(sum)}\n{Line(Observe(rows[0]))}\n}}";
    }

    /// Wraps a body in some form of loop, whose counter runs over small non-negative numbers, or nearly so.
    Code Iterate(Scope inner, Func<Code> statements)
    {
        string i = Fresh("i"), j = Fresh("j");
        Code Body(int repeats = 24) =>
            Within(inner with { Counters = [.. inner.Counters, i], Repeats = inner.Repeats * repeats }, statements);
        string Start() => Any("0", "0", "0", "0", "1", "1", "2", "Round & 3", "(Round >> 3) * -1");
        string Stride() => Any("1", "1", "1", "1", "2", "3");
        string edge = $"Int(int.MaxValue - {Between(0, 9)})", wide = Any("long", "uint", "nint", "byte", "short");
        return Choose(
            (scope.IsKernel ? 60 : 16, () => $"for (int {i} = {Start()}; {i} < {Limit()}; {i}++) {{\n{Body()}\n}}"),
            (4, () => $"for (int {i} = {Start()}; {i} {Any("<", "<=", "+ 1 <", "+ 2 <=")} {Limit()}; " +
                $"{i} += {Stride()}) {{\n{Body()}\n}}"),
            (4, () => $"for (int {i} = {Limit()} - 1; {i} {Any(">= 0", "> 0", "> -1", ">= 2")}; " +
                $"{i} -= {Stride()}) {{\n{Body()}\n}}"),
            (1, () => $"for (int {i} = {Limit()}; {i}-- > 0;) {{\n{Body()}\n}}"),
            (1, () => $"for (int {i} = 0, {j} = ({Limit()}) & 63; {i} != {j}; {i}++) {{\n{Body()}\n}}"),
            (1, () => $"for (int {i} = {Start()}; (uint){i} < (uint)(({Limit()}) & 127); {i}{Any("++", "--")}) {{\n" +
                $"{Body()}\n}}"),
            (2, () => $"for (int {i} = 0, {j} = {Limit()} - 1; {i} {Any("<", "<=")} {j}; {i}++, {j}--) {{\n" +
                $"{Within(inner with { Counters = [j] }, statements)}\n{Body()}\n}}"),
            (2, () => $"for ({wide} {j} = 0; {j} < {Limit()}; {j}++) {{\nint {i} = (int){j};\n{Body()}\n}}"),
            (1, () => $"for (int {i} = 1; {i} < {Limit()}; {i} {Any("*= 2", $"+= {i} / 2 + 1", "+= Round + 1")}) {{\n" +
                $"{Body(8)}\n}}"),
            (2, () => $"{{\nint {i} = {Start()};\ndo {{\n{Body()}\n}} while (++{i} < {Limit()});\nSee({i});\n}}"),
            // The counter wraps round, or stops just short of that.
            (2, () => $"for (int {j} = {edge} - 6, {i} = 0; {j} {Any("<", "<=")} {edge} && {i} < 12; " +
                $"{j} += {Stride()}, {i}++) {{\nSee({j});\n{Body(8)}\n}}"),
            (2, () => $"for (int {j} = {edge} - 6; {j} {Any("<", "<=")} int.MaxValue - Round / 2; {j} += {Stride()}) " +
                $"{{\nint {i} = {j} - ({edge} - 6);\nSee(\"0123456789abcdef\"[{i}]);\n{Body(8)}\n}}"),
            // Two ways in, so no block dominates the loop.
            (If(!scope.IsKernel, 1), () => Within(inner = inner with { MayBreak = false }, () =>
                $"{{\nint {i} = 0;\nif {Condition(0)} goto {j}b;\n{j}a: {{\n{Body(6)}\n}}\n{j}b: {{\n{Body(6)}\n}}\n" +
                    $"if (++{i} < 5) goto {j}a;\n}}")),
            // Long enough to be cut into strips between polls.
            (If(scope.Repeats == 1 && scope.IsKernel, 2), () => LongLoop(i)));
    }

    Code LongLoop(string counter)
    {
        cost += CostLimit;
        string sum = Fresh("s"), start = Any("0", "-9000", "int.MaxValue - 9100", "int.MinValue + 5");
        string end = $"{start} + 9000 + Round";
        string header = OneIn(2)
            ? $"{counter} = {start}; {counter} {Any("<", "<=")} {end}; {counter} += {Between(1, 3)}"
            : $"{counter} = {end}; {counter} {Any(">", ">=")} {start}; {counter} -= {Between(1, 3)}";
        return $"long {sum} = 0;\nfor (int {header}) {sum} = {sum} * 3 + {counter};\nSee({sum});";
    }
}
