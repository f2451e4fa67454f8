/// Writes the members of one program's class. Each program uses few kinds, so that its values meet and alias.
/// It ends because methods call only earlier ones or count their nesting, and only a loop writes its counter.
sealed partial class Generator(int seed)
{
    const int CostLimit = 3000;

    readonly Random random = new(seed);
    readonly List<Kind> kinds = [];
    readonly List<Variable> statics = [];
    readonly List<Method> methods = [];
    readonly Composite node = new("Node", isClass: true);
    readonly List<Variable> constants = [];
    int names;
    Scope scope = new();

    /// What the code being written may use and do.
    sealed record Scope
    {
        public Variable[] Variables { get; init; } = [];
        public string[] Counters { get; init; } = [];
        public Kind? Result { get; init; }  // null where `return` is not allowed
        public bool MayBreak { get; init; }
        public bool MayCall { get; init; }
        public bool MayCatch { get; init; }
        public bool IsKernel { get; init; }  // straight-line arithmetic on elements, as the vectoriser wants
        public int Repeats { get; init; } = 1;
    }

    int cost;

    public Code Program()
    {
        ChooseKinds();
        statics.AddRange(kinds.Where(IsStorable).Select(kind => new Variable(Fresh("g"), kind)));
        List<Code> members = [.. statics.Select(variable => Line($"static {variable.Kind} {variable};"))];
        members.AddRange(kinds.OfType<Composite>().Select(kind => kind.IsClass ? Classes() : Structure(kind)));
        members.AddRange(kinds.Where(kind => kind is not (Number or Closure)).Select(Observer));
        members.AddRange(kinds.OfType<Sequence>().Where(IsStorable).Select(Maker));
        if (OneIn(3)) members.Add(Settled());
        for (int count = Between(3, 6); count > 0; count--) members.Add(Function());
        members.Add(Driver());
        return Code.Lines(members);
    }

    // Chance.

    int Between(int low, int high) => random.Next(low, high + 1);
    bool OneIn(int n) => random.Next(n) == 0;
    T Any<T>(params T[] choices) => choices[random.Next(choices.Length)];
    T AnyOf<T>(IEnumerable<T> choices) => Any(choices.ToArray());
    string Fresh(string prefix) => prefix + names++;
    int Salt() => random.Next(1 << 20);
    static int If(bool possible, int weight) => possible ? weight : 0;

    Code Choose(params (int Weight, Func<Code> Write)[] choices)
    {
        int pick = random.Next(choices.Sum(choice => choice.Weight));
        return choices.First(choice => (pick -= choice.Weight) < 0).Write();
    }

    static Code Line(Code line) => line.Optional();

    Code Within(Scope inner, Func<Code> write)
    {
        Scope outer = scope;
        scope = inner;
        Code code = write();
        scope = outer;
        return code;
    }

    // Kinds.

    Number AnyNumber() => AnyOf(kinds.OfType<Number>());
    Number AnyInteger() => AnyOf(kinds.OfType<Number>().Where(kind => !kind.IsReal));
    Kind AnyKind() => OneIn(2) ? AnyNumber() : AnyOf(kinds);
    Kind AnyStorable() => OneIn(2) ? AnyNumber() : AnyOf(kinds.Where(IsStorable));
    static bool IsStorable(Kind kind) => kind is not (Closure or Sequence { Shape: Shape.Span });
    IEnumerable<Sequence> Rows => kinds.OfType<Sequence>().Where(kind => kind.IsRow);
    IEnumerable<Sequence> NumberRows => Rows.Where(kind => kind.Element is Number);
    Sequence? SequenceOf(Kind element, Shape shape) =>
        kinds.OfType<Sequence>().FirstOrDefault(kind => kind.Element == element && kind.Shape == shape);

    void ChooseKinds()
    {
        kinds.AddRange(Enumerable.Range(0, Between(1, 4)).Select(_ => Any(Number.All)).Prepend(Number.Int).Distinct());
        if (OneIn(4)) kinds.Add(new Simd(AnyNumber(), Any(128, 256)));
        for (int count = Between(0, 3); count > 0; count--) AddSequences(AnyNumber());
        if (OneIn(2)) kinds.Add(node);
        if (OneIn(8)) kinds.Add(new Sequence(AnyNumber(), Shape.Inline));
        for (int count = Between(0, 2); count > 0; count--)
        {
            Composite structure = new(Fresh(OneIn(4) ? "Union" : "Struct"), isClass: false);
            for (int fields = Any(1, 2, 2, 3, 4, 7); fields > 0; fields--)
                structure.Fields.Add(new(Fresh("f"), IsUnion(structure) ? AnyInteger() : AnyStorable()));
            kinds.Add(structure);
            if (OneIn(3)) AddSequences(structure);
        }
        for (int fields = Between(2, 4); fields > 0; fields--) node.Fields.Add(new(Fresh("f"), AnyStorable()));
        if (kinds.Contains(node) && OneIn(2)) kinds.Add(new Sequence(node, Shape.Array));
        if (OneIn(8)) kinds.Add(new Sequence(AnyNumber(), Shape.Grid));
        if (OneIn(4)) kinds.Add(new Box());
        if (OneIn(4)) kinds.Add(new Closure());
    }

    void AddSequences(Kind element)
    {
        if (SequenceOf(element, Shape.Array) != null) return;
        kinds.Add(new Sequence(element, Shape.Array));
        if (OneIn(2)) kinds.Add(new Sequence(element, Shape.Span));
    }

    // Methods.

    Code Attribute() => $"{Any("", "", "[MethodImpl(Inline)] ", "[MethodImpl(Apart)] ")}";

    Code Function()
    {
        Variable[] parameters = [.. Enumerable.Range(0, Any(1, 2, 3, 4, 5, 9)).Select(_ => NewVariable("p"))];
        Kind result = AnyStorable();
        bool isSmall = OneIn(3);
        cost = 0;
        scope = new() { Variables = parameters, Result = result, MayCall = true, MayCatch = OneIn(3) };
        Variable[] locals =
            [.. Enumerable.Range(0, isSmall ? Between(0, 2) : Any(2, 3, 4, 6, 8, 18)).Select(_ => NewVariable("v"))];
        List<Code> body = [.. locals.Select(Declare)];
        string name = Fresh("M");
        bool recurses = OneIn(10);
        if (recurses) body.Add(Recursion(name, parameters, result));
        body.Add(Statements(isSmall ? 1 : Between(2, 5), isSmall ? Between(0, 1) : Between(1, 3)));
        body.AddRange(locals.Where(local => local.Kind is Number || OneIn(3)).Select(local => Line(Observe(local))));
        body.Add($"return {Expression(result, 2)};");
        Method method = new(name, result, parameters, (cost + 1) * (recurses ? 4 : 1));
        methods.Add(method);
        string list = string.Join(", ", parameters.Select(p => p.Declaration));
        return Line($"{Attribute()}static {result} {method.Name}({list}) {{\n{Code.Lines(body)}\n}}");
    }

    Code Recursion(string name, Variable[] parameters, Kind result)
    {
        Code call = Call(new(name, result, parameters, 0), 1);
        return Line($"if (Nesting < 3) {{\nNesting++;\n{Store(result, Place(result, 0), "=", call)}\nNesting--;\n}}");
    }

    Variable NewVariable(string prefix)
    {
        Kind kind = AnyKind();
        return new(Fresh(prefix), kind, IsStorable(kind) && OneIn(6));
    }

    Code Declare(Variable local)
    {
        Code value = local switch
        {
            { IsRef: true } => $"ref {Place(local.Kind, 1)}",
            { Kind: Sequence { Shape: Shape.Span, Element: Number lane } } when OneIn(4) => $"stackalloc {lane}[72]",
            { Kind: Composite or Box or Sequence { Shape: Shape.Array } } when OneIn(3) => Construct(local.Kind, 1),
            _ => Expression(local.Kind, 1),
        };
        scope = scope with { Variables = [.. scope.Variables, local] };
        return Line($"{local.Declaration} = {value};");
    }

    /// One round: fresh inputs, a call of each method, and a look at everything that it could have changed.
    Code Driver()
    {
        scope = new();
        Code Start(Variable variable) => Line($"{variable} = {Input(variable.Kind, $"{Salt()}", 2)};");
        Code Argument(Variable parameter) => parameter switch
        {
            { IsRef: true } => $"ref {Place(parameter.Kind, 0)}",
            { Kind: Number } => Input(parameter.Kind, $"{Salt()}", 0),
            _ => Expression(parameter.Kind, 0),
        };
        Code Try(Method method)
        {
            Code call = $"{method.Name}({Code.Join(", ", method.Parameters.Select(Argument))})";
            return Line($"try {{ Nesting = 0; {Observe(method.Result, call)} }} catch (Exception e) {{ SeeThrown(e); " +
                $"}}");
        }
        Code body =
            Code.Lines([.. statics.Select(Start), .. methods.Select(Try), .. statics.Select(g => Line(Observe(g)))]);
        return $"public static void Run() {{\n{body}\n}}";
    }
}
