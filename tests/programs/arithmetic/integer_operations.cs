// Every binary operator over every pair of edge values; one checksum a line.
using System.Runtime.CompilerServices;

static class Program
{
    static readonly long[] Edges = [0, 1, -1, 2, -2, 3, 7, 31, 32, 33, 63, 64, 127, -128, 255, 65535, int.MaxValue,
        int.MinValue, uint.MaxValue, 1L << 32, 3037000500, -3037000500, long.MaxValue, long.MinValue, 0x123456789ABCDEF];

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Check(string name, Func<long, long, long> operation)
    {
        ulong hash = 0;
        int overflows = 0, zeros = 0;
        foreach (long a in Edges)
            foreach (long b in Edges)
            {
                hash *= 1099511628211;
                try { hash += (ulong)operation(a, b); }
                catch (OverflowException) { overflows++; }
                catch (DivideByZeroException) { zeros++; }
            }
        Console.WriteLine(name + " " + hash + " " + overflows + " " + zeros);
    }

    static long Bits(bool a, bool b, bool c, bool d) => (a ? 1 : 0) | (b ? 2 : 0) | (c ? 4 : 0) | (d ? 8 : 0);

    static void Main()
    {
        Check("i32 +", (a, b) => (int)a + (int)b);
        Check("i32 -", (a, b) => (int)a - (int)b);
        Check("i32 *", (a, b) => (int)a * (int)b);
        Check("i32 /", (a, b) => (int)a / (int)b);
        Check("i32 %", (a, b) => (int)a % (int)b);
        Check("u32 *", (a, b) => (uint)a * (uint)b);
        Check("u32 /", (a, b) => (uint)a / (uint)b);
        Check("u32 %", (a, b) => (uint)a % (uint)b);
        Check("i64 *", (a, b) => a * b);
        Check("i64 /", (a, b) => a / b);
        Check("i64 %", (a, b) => a % b);
        Check("u64 /", (a, b) => (long)((ulong)a / (ulong)b));
        Check("u64 %", (a, b) => (long)((ulong)a % (ulong)b));
        Check("i32 <<", (a, b) => (int)a << (int)b);
        Check("i32 >>", (a, b) => (int)a >> (int)b);
        Check("i32 >>>", (a, b) => (int)a >>> (int)b);
        Check("i64 <<", (a, b) => a << (int)b);
        Check("i64 >>", (a, b) => a >> (int)b);
        Check("i64 >>>", (a, b) => a >>> (int)b);
        Check("i8 >>>", (a, b) => (sbyte)a >>> (int)b);
        Check("logic", (a, b) => (a & ~b) ^ ((uint)a | (uint)-(int)b));
        Check("native", (a, b) => (nint)a * (int)b + (nint)((nuint)a >> (int)b) - (nint)(uint)b);
        Check("i32 compare", (a, b) => Bits((int)a < (int)b, (int)a >= (int)b, (int)a == (int)b, (int)a > (int)b));
        Check("u32 compare", (a, b) => Bits((uint)a < (uint)b, (uint)a <= (uint)b, (uint)a != (uint)b, (uint)a > (uint)b));
        Check("i64 compare", (a, b) => Bits(a < b, a <= b, (ulong)a < (ulong)b, (ulong)a >= (ulong)b));
        Check("mixed compare", (a, b) => Bits((int)a < (uint)b, (byte)a > (sbyte)b, (short)a == (ushort)b, (char)a <= b));
        Check("checked i32 +", (a, b) => { int x = (int)a, y = (int)b; return checked(x + y); });
        Check("checked i32 -", (a, b) => { int x = (int)a, y = (int)b; return checked(x - y); });
        Check("checked i32 *", (a, b) => { int x = (int)a, y = (int)b; return checked(x * y); });
        Check("checked u32 +", (a, b) => { uint x = (uint)a, y = (uint)b; return checked(x + y); });
        Check("checked u32 -", (a, b) => { uint x = (uint)a, y = (uint)b; return checked(x - y); });
        Check("checked u32 *", (a, b) => { uint x = (uint)a, y = (uint)b; return checked(x * y); });
        Check("checked i64 +", (a, b) => checked(a + b));
        Check("checked i64 -", (a, b) => checked(a - b));
        Check("checked i64 *", (a, b) => checked(a * b));
        Check("checked u64 +", (a, b) => { ulong x = (ulong)a, y = (ulong)b; return (long)checked(x + y); });
        Check("checked u64 -", (a, b) => { ulong x = (ulong)a, y = (ulong)b; return (long)checked(x - y); });
        Check("checked u64 *", (a, b) => { ulong x = (ulong)a, y = (ulong)b; return (long)checked(x * y); });
        Check("checked negate", (a, b) => checked(-a));
        Check("checked unused", (a, b) => { long unused = checked(a * b); unused = a / b; return 1; });
    }
}
