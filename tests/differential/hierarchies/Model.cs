using System.Reflection;

/// A type as a signature names it. The constants are the generic arguments; `T` is the one parameter of a definition.
sealed record TypeName(Definition? Definition, TypeName? Argument = null, string Keyword = "")
{
    public static readonly TypeName T = new(null, Keyword: "T"), Int = new(null, Keyword: "int");

    public TypeName With(TypeName? argument) =>
        this == T ? argument ?? T : this with { Argument = Argument?.With(argument) };

    public TypeName? Parent => Definition!.Parent?.With(Argument);
    public IEnumerable<TypeName> Ancestors => Parent == null ? [] : [Parent, .. Parent.Ancestors];
    public IEnumerable<Member> Members => Definition!.Methods.Select(method => new Member(this, method));

    /// Inherited ones too.
    public IEnumerable<TypeName> Interfaces =>
        (Parent?.Interfaces ?? []).Union(Definition!.Listed.Select(listed => listed.With(Argument))
            .SelectMany(each => each.Interfaces.Prepend(each)));

    public override string ToString() => (Definition?.Name ?? Keyword) + (Argument == null ? "" : $"<{Argument}>");
}

enum Kind { Interface, Class, AbstractClass, SealedClass, Struct }

sealed class Definition(string name, Kind kind, GenericParameterAttributes? variance = null)
{
    public string Name => name;
    public Kind Kind => kind;
    /// Null unless it is generic.
    public GenericParameterAttributes? Variance => variance;
    public TypeName Open => new(this, variance == null ? null : TypeName.T);
    public TypeName? Parent;
    public readonly List<TypeName> Listed = [];
    public readonly List<Method> Methods = [];

    public override string ToString() =>
        $"{kind} {Open} {variance} : {string.Join(", ", Listed.Prepend(Parent).OfType<TypeName>())}" +
        string.Concat(Methods.Select(method => $"\n    {method}"));
}

/// Every method returns a string that names it.
sealed record Signature(string Name, TypeName? Parameter, bool IsGeneric)
{
    public override string ToString() => $"{Name}{(IsGeneric ? "<U>" : "")}({Parameter})";
}

sealed class Method(Signature signature, MethodAttributes flags, Member? overrides = null)
{
    public Signature Signature => signature;
    public MethodAttributes Flags => flags;
    /// The declaration of its MethodImpl.
    public Member? Overrides => overrides;
    public bool Is(MethodAttributes flag) => flags.HasFlag(flag);

    public override string ToString() => $"{signature} [{flags}]{(overrides == null ? "" : $" overrides {overrides}")}";
}

/// A method of one instantiation.
sealed record Member(TypeName Owner, Method Method)
{
    public Signature Signature =>
        Method.Signature with { Parameter = Method.Signature.Parameter?.With(Owner.Argument) };

    public override string ToString() => $"{Owner}.{Method.Signature}";
}
