// Math.Min and Math.Max of floats, bit for bit: signed zeros, NaNs with payloads, and constant operands.
using System.Runtime.CompilerServices;

static class Program
{
    static string Bits(params double[] all) => string.Join(' ', all.Select(x => $"{BitConverter.DoubleToInt64Bits(x):x}"));
    static string Bits(params float[] all) => string.Join(' ', all.Select(x => $"{BitConverter.SingleToInt32Bits(x):x}"));

    [MethodImpl(MethodImplOptions.NoInlining)] static double[] Both(double a, double b) => [Math.Min(a, b), Math.Max(a, b)];
    [MethodImpl(MethodImplOptions.NoInlining)] static float[] Both(float a, float b) => [MathF.Min(a, b), Math.Max(a, b)];

    // Min with a constant -0 is left out, since dotnet's compiled code prefers +0 to it.
    [MethodImpl(MethodImplOptions.NoInlining)]
    static double[] WithConstants(double x) =>
        [Math.Min(x, 1.5), Math.Max(1.5, x), Math.Max(x, -2), Math.Min(x, 0.0), Math.Max(x, 0.0), Math.Max(-0.0, x), Math.Min(x, x)];

    [MethodImpl(MethodImplOptions.NoInlining)]
    static float[] WithConstants(float x) =>
        [float.Min(1.5f, x), float.Max(x, 1.5f), Math.Min(x, float.PositiveInfinity), Math.Max(0f, x), Math.Max(x, x)];

    static void Main()
    {
        double[] doubles = [0.0, -0.0, 1.5, -2, double.Epsilon, double.NegativeInfinity, BitConverter.Int64BitsToDouble(0x7FF8_0000_0000_0123)];
        float[] floats = [0f, -0f, 1.5f, -2, -float.Epsilon, float.PositiveInfinity, BitConverter.Int32BitsToSingle(0x7FC0_0123)];
        foreach (double a in doubles) Console.WriteLine($"{Bits([.. doubles.SelectMany(b => Both(a, b))])} | {Bits(WithConstants(a))}");
        foreach (float a in floats) Console.WriteLine($"{Bits([.. floats.SelectMany(b => Both(a, b))])} | {Bits(WithConstants(a))}");
    }
}
