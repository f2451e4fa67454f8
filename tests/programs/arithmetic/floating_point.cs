// NaN, signed zeros and rounding: algebra that holds for integers must not be applied.
using System.Runtime.CompilerServices;

static class Program
{
    static readonly double[] Edges = [0, -0.0, 1, -2.5, 0.1, 5e-324, 1e308, double.PositiveInfinity, double.NegativeInfinity, double.NaN];

    static void Unary(string name, Func<double, double> operation)
    {
        Console.Write(name + ":");
        foreach (double x in Edges) Console.Write(" " + operation(x));
        Console.WriteLine();
    }

    static void Binary(string name, Func<double, double, double> operation)
    {
        long hash = 0;
        foreach (double x in Edges)
            foreach (double y in Edges)
                hash = hash * 1000003 + (operation(x, y) is var r && double.IsNaN(r) ? 77 : BitConverter.DoubleToInt64Bits(r) % 1000000007);
        Console.WriteLine(name + ": " + hash);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Branches(float x, float y)
    {
        int taken = 0;
        if (x < y) taken += 1;
        if (!(x >= y)) taken += 2;
        if (x <= y) taken += 4;
        if (!(x > y)) taken += 8;
        if (x == y) taken += 16;
        if (x != y) taken += 32;
        if (x < y || x >= y) taken += 64;
        return taken;
    }

    static void Main()
    {
        Unary("x + 0", x => x + 0.0);
        Unary("x - 0", x => x - 0.0);
        Unary("0 - x", x => 0.0 - x);
        Unary("-x", x => -x);
        Unary("x * 0", x => x * 0.0);
        Unary("x - x", x => x - x);
        Unary("x / x", x => x / x);
        Unary("x / 3", x => x / 3);
        Unary("x * 2 / 2", x => x * 2 / 2);
        Unary("reassociated", x => x + 1e16 - 1e16);
        Unary("not fused", x => x * 10 - 1);
        Unary("x == x", x => x == x ? 1 : 0);
        Unary("zero or x", x => x == 0 ? 0 : x);
        Unary("single", x => (float)x * 3f + 1e-8f);
        Unary("abs", Math.Abs);
        Unary("sqrt", x => Math.Sqrt(x));
        Unary("floor", x => Math.Floor(x));
        Unary("ceiling", x => Math.Ceiling(x / 4));
        Unary("round", x => Math.Round(x));
        Unary("truncate", x => MathF.Truncate((float)x / 4));
        Unary("fma", x => Math.FusedMultiplyAdd(x, 10, -1));
        Binary("%", (x, y) => x % y);
        Binary("single %", (x, y) => (float)x % (float)y);
        Binary("/", (x, y) => x / y);
        Binary("min", (x, y) => Math.Min(x, y));
        Binary("max", (x, y) => MathF.Max((float)x, (float)y));
        Binary("select less", (x, y) => x < y ? x : y);
        Binary("select not less", (x, y) => x >= y ? y : x);
        Binary("copy sign", (x, y) => double.IsNaN(y) ? 0 : Math.CopySign(x, y));
        Binary("pow", (x, y) => Math.Round(Math.Pow(x, y), 6));
        Binary("branches", (x, y) => Branches((float)x, (float)y));
        Binary("flags", (x, y) => Unsafe.BitCast<bool, byte>(x > y) + 2 * Unsafe.BitCast<bool, byte>(x != y) + 4 * Unsafe.BitCast<bool, byte>(!(x <= y)));
        Binary("compare", (x, y) => x.CompareTo(y) + (x.Equals(y) ? 4 : 0));
    }
}
