using System.Runtime.CompilerServices;
using System.Text;

/// Source text as a tree, written as an interpolated string. A piece knows what simpler pieces could stand in for it.
[InterpolatedStringHandler]
sealed class Code(int literalLength, int formattedCount)
{
    public static readonly Code Nothing = $"";

    readonly List<object> parts = new(2 * formattedCount + Math.Sign(literalLength));

    public List<Code> Simpler { get; } = [];
    public Code? Replacement { get; set; }

    public void AppendLiteral(string text) => parts.Add(text);
    public void AppendFormatted(object part) => parts.Add(part);

    public static Code Join(string separator, IEnumerable<Code> pieces)
    {
        Code joined = new(0, 0);
        foreach (Code piece in pieces)
        {
            if (joined.parts.Count != 0) joined.parts.Add(separator);
            joined.parts.Add(piece);
        }
        return joined;
    }

    public static Code Lines(IEnumerable<Code> lines) => Join("\n", lines);

    public Code Or(params Code[] simpler)
    {
        Simpler.AddRange(simpler);
        return this;
    }

    public Code Optional()
    {
        Simpler.Insert(0, Nothing);
        return this;
    }

    /// This piece and those in it, as far as they have not been replaced.
    public IEnumerable<Code> Pieces() =>
        Replacement?.Pieces() ?? parts.OfType<Code>().SelectMany(part => part.Pieces()).Prepend(this);

    public override string ToString() => Write(new StringBuilder()).ToString();

    StringBuilder Write(StringBuilder text)
    {
        if (Replacement != null) return Replacement.Write(text);
        foreach (object part in parts) _ = part is Code code ? code.Write(text) : text.Append(part);
        return text;
    }
}
