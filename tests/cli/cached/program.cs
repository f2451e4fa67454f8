// Hot methods whose code depends on a library's layout and on static readonly fields, which SCALE decides.
using System.Runtime.CompilerServices;

int sum = 0;
string facts = "";
for (int i = 0; i < 1000; i++)
{
    sum += Hot.Step();
    facts = Hot.Facts();
}
if (args is ["more"]) System.Text.Json.JsonSerializer.Serialize(new { Items = System.Xml.Linq.XElement.Parse("<a/>").Name.LocalName });
Console.WriteLine($"sum {sum} {facts}");
if (args is ["wait"]) Console.ReadLine();

static class Hot
{
    static readonly int Scale = int.Parse(Environment.GetEnvironmentVariable("SCALE")!);
    static readonly object First = new(), Second = Scale == 1 ? new() : First;
    static readonly int[] Items = new int[Scale];
    static readonly string Text = new('b', Scale);
    static readonly Sign Chosen = Scale == 1 ? new Sign() : new Minus();

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Step() => Shape.Sides() * Scale;

    public static string Facts() => $"size {Size()} scale {Scale} same {Same()} length {Length()} text {Letters()} sign {Value()}";

    [MethodImpl(MethodImplOptions.NoInlining)] static int Size() => Unsafe.SizeOf<Shape>();
    [MethodImpl(MethodImplOptions.NoInlining)] static bool Same() => First == Second;
    [MethodImpl(MethodImplOptions.NoInlining)] static int Length() => Items.Length;
    [MethodImpl(MethodImplOptions.NoInlining)] static string Letters() => Text == "b" ? "b" : Text;
    [MethodImpl(MethodImplOptions.NoInlining)] static int Value() => Chosen.Value;
}

class Sign
{
    public virtual int Value => 1;
}

class Minus : Sign
{
    public override int Value => -1;
}
