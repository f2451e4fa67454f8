// A constant operand invites a rewrite. Each result is compared with the same operation on an opaque operand.
using System.Numerics;
using System.Runtime.CompilerServices;

interface IConstant { static abstract long Value { get; } }
struct One : IConstant { public static long Value => 1; }
struct Two : IConstant { public static long Value => 2; }
struct Three : IConstant { public static long Value => 3; }
struct Seven : IConstant { public static long Value => 7; }
struct Ten : IConstant { public static long Value => 10; }
struct Shifted<C, N> : IConstant where C : IConstant where N : IConstant { public static long Value => C.Value << (int)N.Value; }
struct Times<A, B> : IConstant where A : IConstant where B : IConstant { public static long Value => A.Value * B.Value; }
struct Minus<A, B> : IConstant where A : IConstant where B : IConstant { public static long Value => A.Value - B.Value; }
struct Negative<C> : IConstant where C : IConstant { public static long Value => -C.Value; }
struct Prime : IConstant { public static long Value => 1_000_000_007; }
struct Bit31 : IConstant { public static long Value => 1L << 31; }
struct Bit63 : IConstant { public static long Value => long.MinValue; }

static class Program
{
    static int compared, wrong;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Opaque(long value) => value;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Same(string name, long x, long c, long folded, long opaque)
    {
        compared++;
        if (folded != opaque && wrong++ < 10) Console.WriteLine($"{x} {name} {c}: {folded}, not {opaque}");
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void One<C>(long x) where C : IConstant
    {
        long c = Opaque(C.Value);
        Same("i64 *", x, c, x * C.Value, x * c);
        Same("i32 *", x, c, (int)x * (int)C.Value, (int)x * (int)c);
        Same("i64 -", x, c, (x - C.Value) ^ (C.Value - x) << 1, (x - c) ^ (c - x) << 1);
        Same("i64 &|", x, c, (x & C.Value) + (x | C.Value) * 3, (x & c) + (x | c) * 3);
        Same("shifts", x, c, (x << (int)C.Value >> (int)C.Value) + ((int)x >>> (int)C.Value), (x << (int)c >> (int)c) + ((int)x >>> (int)c));
        Same("<", x, c, (x < C.Value ? 1 : 0) + ((uint)x <= (uint)C.Value ? 2 : 0) + ((int)x + 1 > (int)C.Value ? 4 : 0),
            (x < c ? 1 : 0) + ((uint)x <= (uint)c ? 2 : 0) + ((int)x + 1 > (int)c ? 4 : 0));
        Same("u64 /", x, c, (long)((ulong)x / (ulong)C.Value), (long)((ulong)x / (ulong)c));
        Same("u64 %", x, c, (long)((ulong)x % (ulong)C.Value), (long)((ulong)x % (ulong)c));
        if (x != long.MinValue || c != -1)
        {
            Same("i64 /", x, c, x / C.Value, x / c);
            Same("i64 %", x, c, x % C.Value, x % c);
        }
        if ((int)c == 0) return;
        Same("u32 /", x, c, (uint)x / (uint)C.Value, (uint)x / (uint)c);
        Same("u32 %", x, c, (uint)x % (uint)C.Value, (uint)x % (uint)c);
        if ((int)x == int.MinValue && (int)c == -1) return;
        Same("i32 /", x, c, (int)x / (int)C.Value, (int)x / (int)c);
        Same("i32 %", x, c, (int)x % (int)C.Value, (int)x % (int)c);
        Same("i32 % == 0", x, c, (int)x % (int)C.Value == 0 ? 1 : 0, (int)x % (int)c == 0 ? 1 : 0);
    }

    static void Both<C>() where C : IConstant
    {
        for (int bit = 0; bit < 64; bit += bit < 3 || bit is >= 30 and < 33 || bit >= 61 ? 1 : 9)
            foreach (long x in (long[])[1L << bit, (1L << bit) - 1, -(1L << bit), C.Value * bit, C.Value * bit - 1, long.MinValue + bit])
            {
                One<C>(x);
                One<Negative<C>>(x);
            }
    }

    static void Main()
    {
        Both<One>(); Both<Two>(); Both<Three>(); Both<Seven>(); Both<Ten>(); Both<Prime>(); Both<Bit31>(); Both<Bit63>();
        Both<Times<Three, Three>>(); Both<Times<Two, Seven>>(); Both<Shifted<One, Ten>>(); Both<Shifted<Bit31, One>>();
        Both<Minus<Bit31, One>>(); Both<Minus<Bit63, One>>(); Both<Minus<Bit63, Prime>>(); Both<Times<Prime, Prime>>();
        Console.WriteLine($"{compared} compared, {wrong} wrong");
        try { Console.WriteLine((int)Opaque(int.MinValue) / -1); } catch (OverflowException) { Console.WriteLine("MIN / -1"); }
        try { Console.WriteLine(Opaque(long.MinValue) % -1); } catch (OverflowException) { Console.WriteLine("MIN % -1"); }
        try { Console.WriteLine(0 / Opaque(0)); } catch (DivideByZeroException) { Console.WriteLine("0 / 0"); }
        try { long zero = Opaque(0); Console.WriteLine(zero / zero); } catch (DivideByZeroException) { Console.WriteLine("x / x"); }
    }
}
