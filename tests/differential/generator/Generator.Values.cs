// Places, calls, and expressions of any kind.
sealed partial class Generator
{
    const int LongestPath = 3;

    IEnumerable<Variable> Roots(Kind kind) => scope.Variables.Where(v => v.Kind.Reaches(kind, LongestPath));
    bool HasPlace(Kind kind) => IsStorable(kind) || Roots(kind).Any();

    /// Something that can be assigned to, or referred to.
    Code Place(Kind kind, int depth)
    {
        bool isLocal = Roots(kind).Any() && (!IsStorable(kind) || scope.IsKernel || !OneIn(6));
        Variable root = AnyOf(isLocal ? Roots(kind) : statics.Where(v => v.Kind.Reaches(kind, LongestPath)));
        Code path = $"{root}";
        Kind at = root.Kind;
        for (int left = LongestPath - 1; at != kind || left >= 0 && at.Parts.Contains(kind) && OneIn(3); left--)
        {
            if (at is Sequence sequence)
            {
                (path, at) = (Element(path, sequence, depth), sequence.Element);
                continue;
            }
            Variable field = AnyOf(((Composite)at).Fields.Where(field => field.Kind.Reaches(kind, left)));
            (path, at) = ($"{path}.{field}", field.Kind);
        }
        return path;
    }

    /// A place, or a less direct way to one.
    Code Target(Kind kind, int depth)
    {
        Number other = AnyInteger();
        bool mayPun = kind is Number { IsReal: false } number && number.Bits <= other.Bits;
        int Lanes() => other.Bits / ((Number)kind).Bits;
        return Choose(
            (40, () => Place(kind, depth)),
            (If(IsStorable(kind) && depth > 0, 1), () =>
                $"Either({Condition(depth - 1)}, ref {Place(kind, 0)}, ref {Place(kind, 0)})"),
            (If(mayPun, 1), () =>
                // Without the call, .NET does not extend a small local's sign again after a store to part of it.
                $"Unsafe.Add(ref Unsafe.As<{other}, {kind}>(ref SamePlace(ref {Place(other, 0)})), " +
                $"{random.Next(Lanes())})"));
    }

    Code Element(Code of, Sequence kind, int depth)
    {
        if (kind.Shape == Shape.Grid) return $"{of}[{Index(depth)} & 7, {Index(depth)} & {Any(7, 7, 7, 15)}]";
        if (depth <= 0 || !kind.IsRow || !OneIn(6)) return $"{of}[{Index(depth)}]";
        return $"{of}[(int)((uint){Expression(Number.Int, depth - 1)} % (uint){of.ToString()}.Length)]";
    }

    /// Usually in range, and often only just.
    Code Index(int depth)
    {
        bool inLoop = scope.Counters.Length != 0;
        string i = !inLoop ? "" : OneIn(5) ? Any(scope.Counters) : scope.Counters[^1];
        int irregular = scope.IsKernel ? 0 : 1;
        return Choose(
            (If(inLoop, 30), () => $"{i}"),
            (If(inLoop, 6), () => $"({i} {Any("+ 1", "+ 1", "+ 2", "- 1", "+ 3", "+ 8")})"),
            (If(inLoop, 4 * irregular), () =>
                $"({i} {Any("/ 2", ">> 1", "& 7", "% 5", "* 2", "^ 1", "* 3 % 8", ">>> 2")})"),
            (If(inLoop, 1), () => $"({i} + ({Leaf(Number.Int, 0)} & 3))"),
            (If(inLoop, irregular), () => $"({Between(6, 9)} - {i})"),
            (inLoop ? 1 + 2 * irregular : 16, () => $"{Between(0, 7)}"),
            (If(depth > 0, 6 * irregular), () => $"({Expression(Number.Int, depth - 1)} " +
                $"{(OneIn(6) ? Any("% 8", "& 15") : Any("& 7", "& 3", ">>> 29"))})"));
    }

    /// Never a constant to the C# compiler, and safe to use as an operand.
    Code Expression(Kind kind, int depth)
    {
        if (depth <= 0 || OneIn(7)) return Leaf(kind, depth);
        List<Code> operands = [];
        Code Same()
        {
            operands.Add(Expression(kind, depth - 1));
            return operands[^1];
        }
        Method[] callable = [.. Affordable().Where(method => method.Result == kind)];
        int rich = If(!scope.IsKernel && IsStorable(kind), 1);
        Code code = Choose(
            (kind is Number or Simd ? 40 : 8, () => kind switch
            {
                Number number => Arithmetic(number, depth - 1, Same),
                Simd simd => VectorOperation(simd, depth - 1, Same),
                _ => Construct(kind, depth - 1),
            }),
            (If(kind is not Closure, 3), () => $"({Condition(depth - 1)} ? {Same()} : {Same()})"),
            (If(callable.Length != 0, 6 * rich), () => Call(Any(callable), depth - 1)),
            (2 * rich, () => $"{Any("Same", "Hidden")}<{kind}>({Same()})"),
            (rich, () => $"(({kind})(object){Same()})"),
            (rich, () => $"({Target(kind, 0)} = {Same()})"));
        if (kind is Number plain) operands.Insert(0, $"{plain.Title}(1)");
        return ((Code)$"{code}").Or([.. operands]);
    }

    Code Leaf(Kind kind, int depth)
    {
        Variable? constant = constants.Find(candidate => candidate.Kind == kind);
        if (constant != null && scope.MayCall && OneIn(12)) return $"{constant}";
        if (kind is not Number number) return HasPlace(kind) ? Place(kind, depth) : Construct(kind, 0);
        Code place = Choose(
            (If(scope.Counters.Length != 0, 2), () => $"(({kind}){Any(scope.Counters)})"),
            (12, () => scope.IsKernel ? Place(kind, 0) : Target(kind, depth)),
            (1, () => $"{number.Title}({Literal(number)})"));
        return ((Code)$"{place}").Or($"{number.Title}(1)");
    }

    IEnumerable<Method> Affordable() =>
        methods.Where(method => scope.MayCall && method.Cost * scope.Repeats < CostLimit);

    Code Call(Method method, int depth)
    {
        cost += method.Cost * scope.Repeats;
        Code Argument(Variable p) => p.IsRef ? $"ref {Place(p.Kind, 0)}" : Expression(p.Kind, Math.Min(depth, 1));
        return $"{method.Name}({Code.Join(", ", method.Parameters.Select(Argument))})";
    }

    /// A new value of a kind that is not a number.
    Code Construct(Kind kind, int depth) => kind switch
    {
        Composite { IsClass: true } when OneIn(12) => $"((Node)({Place(kind, 0)} as {Any(NodeClasses)}))",
        Composite { IsClass: true } =>
            $"((Node){Initializer(Any(NodeClasses), node, part => Expression(part, depth))})",
        Composite when OneIn(6) => $"default({kind})",
        Composite structure => $"({Initializer(structure.Name, structure, part => Expression(part, depth))})",
        Sequence { Shape: Shape.Span } span => Slice(span, depth),
        Sequence { Shape: Shape.Grid } grid => $"(new {grid.Element}[8, {Between(8, 9)}])",
        Sequence { Shape: Shape.Inline } => $"default({kind})",
        Sequence array when array.Element == node => $"((Node[])new {Any("Node", "Node", "Twig")}[8])",
        Sequence array when OneIn(2) => $"(new {array.Element}[{Any("8", "8", "9", "16", "40", "Length(0)")}])",
        Sequence array => $"(new {array.Element}[] {{ " +
            $"{Code.Join(", ", Enumerable.Range(0, 8).Select(_ => Leaf(array.Element, 0)))} }})",
        Box => $"((object){Expression(AnyOf(kinds.Where(boxed => boxed is Number or Composite)), depth)})",
        _ => Lambda(),
    };

    Code Slice(Sequence kind, int depth)
    {
        Code whole = depth > 0 && HasPlace(kind)
            ? Place(kind, 0) : $"new {kind}({Place(SequenceOf(kind.Element, Shape.Array)!, 0)})";
        return OneIn(2) ? whole : $"{whole}.Slice({Any("1", "1", "2", "3", "0, 8", "7")})";
    }

    Code Lambda()
    {
        Variable parameter = new(Fresh("x"), Number.Int);
        Variable[] captured =
            [.. scope.Variables.Where(v => !v.IsStackOnly && v.Kind is not Closure && OneIn(3)), parameter];
        return Within(new() { Variables = captured },
                      () => $"((Func<int, int>)({parameter} => {{ {Line(Assignment())} return " +
                          $"{Expression(Number.Int, 2)}; }}))");
    }

    /// An int from a virtual, interface, constrained or delegate call.
    Code Dispatch(int depth)
    {
        Composite[] receivers = [.. kinds.OfType<Composite>()];
        Closure? closure = kinds.OfType<Closure>().FirstOrDefault();
        Box? box = kinds.OfType<Box>().FirstOrDefault();
        Composite? kind = receivers.Length == 0 ? null : Any(receivers);
        Code Argument() => Expression(Number.Int, depth);
        int objects = If(kind != null && scope.MayCall, 1);
        return Choose(
            (1, Argument),
            (If(closure != null && scope.MayCall, 8), () => $"{Leaf(closure!, 0)}({Argument()})"),
            (6 * objects, () => $"{Place(kind!, depth)}.Step({Argument()})"),
            (3 * objects, () => $"((IStep){Expression(kind!, depth)}).Step({Argument()})"),
            (objects, () => $"new Func<int, int>({Place(kind!, 0)}.Step)({Argument()})"),
            (objects, () => $"StepBoxed({Expression(kind!, depth)}, {Argument()})"),
            (If(box != null, 4 * objects), () => $"StepBoxed({Expression(box!, depth)} as IStep, {Argument()})"),
            (objects, () => $"StepCopy({Expression(kind!, depth)}, {Argument()})"),
            (objects, () => $"StepInPlace(ref {Place(kind!, 0)}, {Argument()})"));
    }

    /// A read that is valid only after a test of an object's class.
    Code Downcast(Number kind, int depth)
    {
        Box? box = kinds.OfType<Box>().FirstOrDefault();
        Code Guarded(Kind of, string type, string member)
        {
            string place = Place(of, 0).ToString();
            Code read = $"({kind})(({type}){place}){member}";
            return OneIn(8) ? $"({read})" : (Code)$"({place} is {type} ? {read} : {Expression(kind, depth)})";
        }
        return Choose(
            (1, () => Expression(kind, depth)),
            (If(kinds.Contains(node), 4), () =>
                Guarded(node, Any("Twig", "Leaf"), Any(".extra", ".more[1]", ".more.Length"))),
            (If(box != null, 4), () => Guarded(box!, AnyNumber().Name, "")),
            (If(box != null, 2), () => $"({Place(box!, 0)} as {kind}? ?? {Expression(kind, depth)})"));
    }
}
