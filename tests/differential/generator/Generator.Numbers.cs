// Arithmetic and conditions. Nothing here can see the sign or payload of a NaN, which .NET leaves open.
sealed partial class Generator
{
    static readonly string[] Comparisons = ["<", "<=", ">", ">=", "==", "!="];

    string Literal(Number kind)
    {
        if (kind.IsReal)
        {
            if (OneIn(8)) return $"{kind}.{Any("NaN", "PositiveInfinity", "NegativeInfinity", "MaxValue", "Epsilon")}";
            return $"({Any("0.0", "-0.0", "1", "-1", "2", "0.5", "0.1", "-4", "2147483648", "1e19")}{kind.Name[0]})";
        }
        long power = 1L << random.Next(kind.Bits);
        long bits = Any(Between(0, 2), Between(-3, 12), Between(1, 40), power, power - 1, power + 1, -power,
                        (1L << kind.Bits - 1) - Between(0, 2), (1L << Any(8, 16, 32)) - 1,
                            random.NextInt64() >> random.Next(64));
        int unused = 64 - kind.Bits;
        string digits = kind.IsSigned ? $"{bits << unused >> unused}" : $"{(ulong)bits << unused >> unused}";
        return $"({digits}{(kind.Bits >= 32 && !kind.IsSigned ? "U" : "")}{(kind.Bits == 64 ? "L" : "")})";
    }

    string Divisor(Number kind)
    {
        string literal = Literal(kind);
        return literal.StartsWith("(0") && !kind.IsReal ? "7" : literal;
    }

    Code Arithmetic(Number kind, int depth, Func<Code> same)
    {
        Code Right() => OneIn(3) ? $"{Literal(kind)}" : same();
        Code Count() =>
            OneIn(3) ? Expression(Number.Int, depth) : $"{Any(1, 2, 3, 8, 16, 24, 31, 32, 63, Between(0, 65))}";
        Code Rotate()
        {
            string x = Place(kind, 0).ToString(), n =
                OneIn(2) ? $"{Between(0, kind.Bits)}" : Place(Number.Int, 0).ToString();
            // Without the call, .NET takes the ^ form for a rotate even unoptimised, which is wrong for a count of 0.
            return $"(Same({x}) << {n}) {Any("|", "|", "^", "+")} ({x} {Any(">>>", ">>>", ">>")} " +
                $"({Any(kind.Bits, kind.Bits, 32, 0)} - {n}))";
        }
        int integer = If(!kind.IsReal, 1), real = 1 - integer, rich = If(!scope.IsKernel, 1);
        Code value = Choose(
            (24, () => $"{same()} {Any("+", "+", "-", "*")} {Right()}"),
            (12 * integer, () => $"{same()} {Any("&", "|", "^")} {Right()}"),
            (8 * integer, () => $"{same()} {Any("<<", ">>", ">>>")} {Count()}"),
            (3, () => $"{(kind.IsReal || kind.IsSigned && OneIn(2) ? "-" : "~")}{same()}"),
            (10, () => Expression(AnyNumber(), depth)),
            (3 * rich, () => $"({Any(Number.All)}){Expression(AnyNumber(), depth)}"),
            (5 * rich + 4 * real, () => $"{same()} {Any("/", "/", "%")} {Divisor(kind)}"),
            (rich + 2 * real, () => $"{same()} {Any("/", "%")} {same()}"),
            (2 * rich * integer, () => $"{same()} {Any("/", "%")} ({same()} | 1)"),
            (rich * integer, () => $"checked({same()} {Any("+", "-", "*")} {Right()})"),
            (If(OneIn(2), rich), () => $"checked(({Any(Number.All)}){Expression(AnyNumber(), depth)})"),
            (3, () => $"Math.{Any("Min", "Max")}({same()}, {same()})"),
            (If(kind.IsSigned, 1), () => $"Math.Abs({same()})"),
            (2 * rich * integer, Rotate),
            (2 * rich * integer, () => $"{kind}.{Any("RotateLeft", "RotateRight")}({same()}, {Count()})"),
            (2 * rich * integer, () => $"{kind}.{Any("PopCount", "LeadingZeroCount", "TrailingZeroCount")}({same()})"),
            (rich * integer, () => $"System.Buffers.Binary.BinaryPrimitives.ReverseEndianness({same()})"),
            (4 * real, () => $"{kind}.{Any("Sqrt", "Floor", "Ceiling", "Round", "Truncate")}({same()})"),
            (real, () => $"{kind}.FusedMultiplyAdd({same()}, {same()}, {same()})"),
            (2 * rich, () => $"{Condition(depth)} ? Int(1) : 0"),
            (2 * rich, () => $"{Target(kind, 0)}{Any("++", "--")}"),
            (6 * rich, () => Dispatch(depth)),
            (3 * rich, () => Downcast(kind, depth)),
            (If(Rows.Any(), 2 * rich), () => $"{Leaf(AnyOf(Rows), 0)}.Length"),
            (If(kind.Bits >= 32, rich * integer), () => $"Math.BigMul({same()}, {same()}) >> {Any(0, 32, 33, 63, 64)}"),
            (rich * integer, () => $"Interlocked.Exchange(ref {statics.First(g => g.Kind == kind)}, {same()})"),
            (rich, () => $"Volatile.Read(ref {Place(kind, 0)})"),
            (If(kinds.OfType<Simd>().Any(), 8 * rich), () => FromVector(kinds.OfType<Simd>().First(), depth)));
        return $"(({kind})({value}))";
    }

    Code Condition(int depth)
    {
        Number kind = AnyNumber();
        Code Nested() => Condition(depth - 1);
        Code Range()
        {
            string x = scope.Counters.Length != 0 && OneIn(2) ? Any(scope.Counters) : Place(Number.Int, 0).ToString();
            if (OneIn(2)) return $"(uint)({x} - {Between(0, 4)}) < {Between(0, 9)}";
            return $"{x} {Any(Comparisons)} {Between(-1, 9)} && {x} {Any(Comparisons)} {Leaf(Number.Int, 0)}";
        }
        int rich = If(!scope.IsKernel, 1), compound = If(depth > 0, rich);
        Code test = Choose(
            (8, () => $"{Expression(kind, depth)} {Any(Comparisons)} {Expression(kind, depth)}"),
            (6, () => $"{Expression(kind, depth)} {Any(Comparisons)} {Literal(kind)}"),
            (3 * rich, () => $"({Expression(AnyInteger(), depth)} & {Any(1, 2, 3, 64)}) {Any("==", "!=")} 0"),
            (3 * rich, Range),
            (rich, () => $"Round {Any("<", ">")} {Between(3, 8)}"),
            (4 * compound, () => $"{Nested()} {Any("&&", "||", "&", "|", "^", "==")} {Nested()}"),
            (2 * compound, () => $"{Any("!", "!", "Same", "Seen")}{Nested()}"),
            (If(kinds.Contains(node), 3 * rich), () =>
                $"{Place(node, 0)} {Any("is Twig", "is Leaf", "!= null", "is not Twig")}"),
            (If(kinds.Contains(node), rich), () => $"{Place(node, 0)} == {Place(node, 0)}"));
        return ((Code)$"({test})").Or($"(Round >= 0)", $"(Round < 0)");
    }

    Code VectorOperation(Simd kind, int depth, Func<Code> same)
    {
        string of = kind.Class;
        int integer = If(!kind.Lane.IsReal, 1);
        Sequence? array = SequenceOf(kind.Lane, Shape.Array);
        Number other = Any(Number.All.Where(lane => !lane.IsReal).ToArray());
        Code Mask() =>
            $"{of}.{Any("Equals", "LessThan", "GreaterThan", "LessThanOrEqual", "GreaterThanOrEqual")}({same()}, " +
            $"{same()})";
        return Choose(
            (8, () => $"({same()} {Any("+", "-", "*")} {same()})"),
            (4 * integer, () => $"({same()} {Any("&", "|", "^", "& ~")} {same()})"),
            (4 * integer, () =>
                $"({same()} {Any("<<", ">>", ">>>")} {(OneIn(2) ? $"{Between(0, 65)}" : Expression(Number.Int, 0))})"),
            (2, () => $"{Any("", of + ".Abs")}(-{same()})"),
            // Without the calls, .NET overlooks a NaN or a zero that is in only some lanes of a constant.
            (3 * (1 - integer), () => $"{of}.{Any("Min", "Max")}(Same({same()}), Same({same()}))"),
            (3 * integer, () => $"{of}.{Any("Min", "Max")}({same()}, {same()})"),
            (3, () => $"{of}.ConditionalSelect({Mask()}, {same()}, {same()})"),
            (integer, Mask),
            (4, () => $"{of}.{Any("Create", "Create", "CreateScalar")}(({kind.Lane}){Expression(kind.Lane, depth)})"),
            (1, () => $"{kind}.{Any("Zero", "One", "Indices")}"),
            (2, () => $"{same()}.WithElement({Lane(kind)}, {Expression(kind.Lane, depth)})"),
            (2 * integer, () => $"({same()}.As<{kind.Lane}, {other}>() {Any("+", "*")} " +
                $"{of}<{other}>.Indices).As<{other}, {kind.Lane}>()"),
            (2 * integer, () => $"{of}.Shuffle({same()}, {same()} & {of}.Create(({kind.Lane}){2 * kind.Count - 1}))"),
            (If(array != null, 3), () => $"{of}.Create({Place(array!, 0)}, {Index(0)})"));
    }

    Code Lane(Simd kind) => OneIn(3) ? $"{Leaf(Number.Int, 0)} & {kind.Count - 1}" : (Code)$"{random.Next(kind.Count)}";

    Code FromVector(Simd kind, int depth) => Choose(
        (3, () => $"{Expression(kind, depth + 1)}[{Lane(kind)}]"),
        (1, () => $"{Expression(kind, depth)} {Any("==", "!=")} {Expression(kind, depth)} ? Int(1) : 2"),
        (If(!kind.Lane.IsReal, 3), () =>
            $"{kind.Class}.{Any("Sum", "ExtractMostSignificantBits")}({Expression(kind, depth + 1)})"));
}
