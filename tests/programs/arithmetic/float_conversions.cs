// Floating point to integer saturates, and checked conversion throws just past each bound. Integers round to nearest even.
static class Program
{
    static readonly double[] Edges = [0, -0.0, 0.99, -0.99, -1, 2147483647.9, 2147483648, -2147483648.9, -2147483649,
        4294967295.9, 4294967296, 9223372036854774784, 9223372036854775808, -9223372036854775808, -9223372036854777856.0,
        18446744073709549568, 18446744073709551616.0, double.PositiveInfinity, double.NegativeInfinity, double.NaN];

    static void Row<T>(string name, double[] values, Func<double, T> convert)
    {
        Console.Write(name + ":");
        foreach (double value in values)
        {
            try { Console.Write(" " + convert(value)); }
            catch (OverflowException) { Console.Write(" !"); }
        }
        Console.WriteLine();
    }

    static void Main()
    {
        Row("int", Edges, x => (int)x);
        Row("uint", Edges, x => (uint)x);
        Row("long", Edges, x => (long)x);
        Row("ulong", Edges, x => (ulong)x);
        Row("float int", Edges, x => (int)(float)x);
        Row("float uint", Edges, x => (uint)(float)x);
        Row("float long", Edges, x => (long)(float)x);
        Row("float ulong", Edges, x => (ulong)(float)x);
        Row("checked int", Edges, x => checked((int)x));
        Row("checked uint", Edges, x => checked((uint)x));
        Row("checked long", Edges, x => checked((long)x));
        Row("checked ulong", Edges, x => checked((ulong)x));
        Row("checked float int", Edges, x => checked((int)(float)x));
        Row("checked float nuint", Edges, x => checked((nuint)(float)x));
        double[] small = [-0.9, -1, 127.9, 128, -128.9, -129, 255.9, 256, 32767.9, 32768, 65535.9, 65536, double.NaN];
        Row("checked sbyte", small, x => checked((sbyte)x));
        Row("checked byte", small, x => checked((byte)x));
        Row("checked short", small, x => checked((short)x));
        Row("checked ushort", small, x => checked((ushort)x));

        foreach (ulong bits in (ulong[])[0, 16777217, 16777219, uint.MaxValue, (1UL << 53) + 1, (1UL << 53) + 3, long.MaxValue,
                     1UL << 63, (1UL << 63) + 1024, (1UL << 63) + 1025, ulong.MaxValue])
            Console.WriteLine($"{(double)bits} {(double)(long)bits} {(double)(uint)bits} {(double)(int)bits} {(float)(long)bits} {(float)(uint)bits} {(float)(int)bits}");
        Row("narrow", [1e39, 1e-46, 1e-45, 0.1, 3.4028235677973366e38, -0.0], x => (double)(float)x);
    }
}
