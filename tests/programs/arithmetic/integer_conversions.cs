// Conversions between all integer types, plain and checked; `!` is an overflow.
static class Program
{
    static readonly long[] Edges = [0, -1, 127, 128, -129, 256, 32768, -32769, 65536, int.MaxValue, int.MinValue,
        1L << 31, uint.MaxValue, 1L << 32, long.MaxValue, long.MinValue];

    static void Row<T>(Func<long, T> source, params Func<T, long>[] conversions)
    {
        Console.Write(typeof(T).Name + ":");
        foreach (Func<T, long> convert in conversions)
        {
            uint hash = 0, overflows = 0;
            foreach (long edge in Edges)
            {
                try { long value = convert(source(edge)); hash = hash * 31 + (uint)value + (uint)(value >> 32) * 7; }
                catch (OverflowException) { overflows++; }
            }
            Console.Write(" " + hash.ToString("x") + (overflows > 0 ? "!" + overflows : ""));
        }
        Console.WriteLine();
    }

    static void Main()
    {
        Row(x => (sbyte)x, x => (long)(byte)x, x => (long)(short)x, x => (long)(ushort)x, x => (long)(int)x,
            x => (long)(uint)x, x => (long)x, x => (long)(ulong)x, x => (long)(nint)x, x => (long)(nuint)x,
            x => (long)checked((byte)x), x => (long)checked((short)x), x => (long)checked((ushort)x),
            x => (long)checked((int)x), x => (long)checked((uint)x), x => checked((long)x),
            x => (long)checked((ulong)x), x => (long)checked((nint)x), x => (long)checked((nuint)x));
        Row(x => (ushort)x, x => (long)(sbyte)x, x => (long)(byte)x, x => (long)(short)x, x => (long)(int)x,
            x => (long)(uint)x, x => (long)x, x => (long)(ulong)x, x => (long)(nint)x, x => (long)(nuint)x,
            x => (long)checked((sbyte)x), x => (long)checked((byte)x), x => (long)checked((short)x),
            x => (long)checked((int)x), x => (long)checked((uint)x), x => checked((long)x),
            x => (long)checked((ulong)x), x => (long)checked((nint)x), x => (long)checked((nuint)x));
        Row(x => (int)x, x => (long)(sbyte)x, x => (long)(byte)x, x => (long)(short)x, x => (long)(ushort)x,
            x => (long)(uint)x, x => (long)x, x => (long)(ulong)x, x => (long)(nint)x, x => (long)(nuint)x,
            x => (long)checked((sbyte)x), x => (long)checked((byte)x), x => (long)checked((short)x),
            x => (long)checked((ushort)x), x => (long)checked((uint)x), x => checked((long)x),
            x => (long)checked((ulong)x), x => (long)checked((nint)x), x => (long)checked((nuint)x));
        Row(x => (uint)x, x => (long)(sbyte)x, x => (long)(byte)x, x => (long)(short)x, x => (long)(ushort)x,
            x => (long)(int)x, x => (long)x, x => (long)(ulong)x, x => (long)(nint)x, x => (long)(nuint)x,
            x => (long)checked((sbyte)x), x => (long)checked((byte)x), x => (long)checked((short)x),
            x => (long)checked((ushort)x), x => (long)checked((int)x), x => checked((long)x),
            x => (long)checked((ulong)x), x => (long)checked((nint)x), x => (long)checked((nuint)x));
        Row(x => (long)x, x => (long)(sbyte)x, x => (long)(byte)x, x => (long)(short)x, x => (long)(ushort)x,
            x => (long)(int)x, x => (long)(uint)x, x => (long)(ulong)x, x => (long)(nint)x, x => (long)(nuint)x,
            x => (long)checked((sbyte)x), x => (long)checked((byte)x), x => (long)checked((short)x),
            x => (long)checked((ushort)x), x => (long)checked((int)x), x => (long)checked((uint)x),
            x => (long)checked((ulong)x), x => (long)checked((nint)x), x => (long)checked((nuint)x));
        Row(x => (ulong)x, x => (long)(sbyte)x, x => (long)(byte)x, x => (long)(short)x, x => (long)(ushort)x,
            x => (long)(int)x, x => (long)(uint)x, x => (long)x, x => (long)(nint)x, x => (long)(nuint)x,
            x => (long)checked((sbyte)x), x => (long)checked((byte)x), x => (long)checked((short)x),
            x => (long)checked((ushort)x), x => (long)checked((int)x), x => (long)checked((uint)x),
            x => checked((long)x), x => (long)checked((nint)x), x => (long)checked((nuint)x));
        Row(x => (nint)x, x => (long)(sbyte)x, x => (long)(byte)x, x => (long)(short)x, x => (long)(ushort)x,
            x => (long)(int)x, x => (long)(uint)x, x => (long)x, x => (long)(ulong)x, x => (long)(nuint)x,
            x => (long)checked((sbyte)x), x => (long)checked((byte)x), x => (long)checked((short)x),
            x => (long)checked((ushort)x), x => (long)checked((int)x), x => (long)checked((uint)x),
            x => checked((long)x), x => (long)checked((ulong)x), x => (long)checked((nuint)x));
        Row(x => (nuint)x, x => (long)(sbyte)x, x => (long)(byte)x, x => (long)(short)x, x => (long)(ushort)x,
            x => (long)(int)x, x => (long)(uint)x, x => (long)x, x => (long)(ulong)x, x => (long)(nint)x,
            x => (long)checked((sbyte)x), x => (long)checked((byte)x), x => (long)checked((short)x),
            x => (long)checked((ushort)x), x => (long)checked((int)x), x => (long)checked((uint)x),
            x => checked((long)x), x => (long)checked((ulong)x), x => (long)checked((nint)x));
    }
}
