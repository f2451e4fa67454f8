/// A type of a generated program.
abstract class Kind(string name)
{
    public string Name => name;
    public override string ToString() => name;

    /// The kinds of the fields or elements.
    public virtual IEnumerable<Kind> Parts => [];

    public bool Reaches(Kind wanted, int depth) =>
        this == wanted || depth > 0 && Parts.Any(part => part.Reaches(wanted, depth - 1));
}

sealed class Number(string title, int bits, bool signed, bool real = false) : Kind(title.ToLowerInvariant())
{
    public static readonly Number Int = new("Int", 32, true), UInt = new("UInt", 32, false);
    public static readonly Number Long = new("Long", 64, true), ULong = new("ULong", 64, false);
    public static readonly Number[] All =
    [
        Int, UInt, Long, ULong, new("SByte", 8, true), new("Byte", 8, false), new("Short", 16, true),
        new("UShort", 16, false), new("Float", 32, true, real: true), new("Double", 64, true, real: true),
    ];

    /// The prelude's function that hides a constant of this kind.
    public string Title => title;
    public int Bits => bits;
    public bool IsSigned => signed;
    public bool IsReal => real;
}

sealed class Composite(string name, bool isClass) : Kind(name)
{
    public bool IsClass => isClass;
    public List<Variable> Fields { get; } = [];
    public override IEnumerable<Kind> Parts => Fields.Select(part => part.Kind);
}

enum Shape { Array, Span, Grid, Inline }

sealed class Sequence(Kind element, Shape shape)
    : Kind(shape switch
    {
        Shape.Array => $"{element}[]",
        Shape.Span => $"Span<{element}>",
        Shape.Grid => $"{element}[,]",
        _ => $"Twenty<{element}>",
    })
{
    public bool IsRow => shape is Shape.Array or Shape.Span;
    public Kind Element => element;
    public Shape Shape => shape;
    public override IEnumerable<Kind> Parts => [element];
}

sealed class Simd(Number lane, int bits) : Kind($"Vector{bits}<{lane}>")
{
    public Number Lane => lane;
    public int Count => bits / lane.Bits;
    public string Class => $"Vector{bits}";
}

sealed class Box() : Kind("object");

sealed class Closure() : Kind("Func<int, int>");

sealed record Variable(string Name, Kind Kind, bool IsRef = false)
{
    public bool IsStackOnly => IsRef || Kind is Sequence { Shape: Shape.Span };
    public string Declaration => $"{(IsStackOnly ? "scoped " : "")}{(IsRef ? "ref " : "")}{Kind} {Name}";
    public override string ToString() => Name;
}

/// The cost estimates how many statements one call runs.
sealed record Method(string Name, Kind Result, Variable[] Parameters, int Cost);
