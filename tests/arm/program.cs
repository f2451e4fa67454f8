// Runs on AArch64, where there is no console: the exit status is 100, or the number of the first check that fails.
using System.Numerics;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

record struct Quad(double A, double B, double C, double D);
record struct Wide(long A, long B, long C);

class Rotations(ulong wide, ushort narrow)
{
    volatile uint shared = 0x12345678;

    [MethodImpl(MethodImplOptions.NoInlining)] public static uint Left(uint x, int n) => x << n | x >> 32 - n;
    [MethodImpl(MethodImplOptions.NoInlining)] public static uint Right(uint x, int n) => x >> n | x << 32 - n;
    [MethodImpl(MethodImplOptions.NoInlining)] public static uint LeftByXor(uint x, int n) => x << n ^ x >> 32 - n;
    [MethodImpl(MethodImplOptions.NoInlining)] public static ulong Left(ulong x, int n) => x << n | x >> 64 - n;
    [MethodImpl(MethodImplOptions.NoInlining)] public static uint NoRotation(uint x) => x >> 10 | x << 5;
    public ulong WideField(int n) => wide >> n | wide << 64 - n;
    public uint NarrowField(int n) => (uint)narrow << n | (uint)narrow >> 32 - n;
    public uint VolatileField(int n) => shared >> n | shared << 32 - n;
}

static unsafe class Program
{
    delegate int Comparer(in int a, in int b);
    delegate Quad Blend(sbyte tag, Quad first, Quad second, Wide wide, string text);

    [DllImport("callee")] static extern long sum_of(delegate* unmanaged<int, int> function, int count);
    [DllImport("callee")] static extern Wide blend_twice(Blend blend, Quad start, string text);
    [DllImport("libc")] static extern void qsort(int[] items, nint count, nint size, Comparer compare);

    [UnmanagedCallersOnly] static int Square(int n) => n * n;

    static bool Sorts()
    {
        int[] items = [5, -3, 9, 0];
        qsort(items, items.Length, sizeof(int), (in int a, in int b) => { GC.Collect(); return a - b; });
        return items is [-3, 0, 5, 9];
    }

    static bool Catches(int[] items)
    {
        try { return items[items.Length] == 0; }
        catch (IndexOutOfRangeException) when (items.Length == 2) { return true; }
    }

    static Quad Add(sbyte tag, Quad x, Quad y, Wide wide, string text) => new(x.A + tag, x.B + y.B, x.C + wide.C, y.D + text.Length);

    static int Main()
    {
        var fields = new Rotations(0x0123456789ABCDEF, 0x1234);
        bool[] checks =
        [
            Rotations.Left(0x12345678u, 4) == 0x23456781,
            Rotations.Left(0x12345678u, 0) == 0x12345678,
            Rotations.Right(0x12345678u, 12) == 0x67812345,
            Rotations.LeftByXor(0x12345678u, 32) == 0,
            Rotations.Left(0x0123456789ABCDEFul, 36) == 0x9ABCDEF012345678,
            Rotations.NoRotation(0x87654321) == 0xECA9FD70,
            fields.WideField(8) == 0xEF0123456789ABCD,
            fields.NarrowField(25) == 0x68000024,
            fields.VolatileField(3) == 0x02468ACF,
            Enumerable.Range(0, 70).All(n => Rotations.Left(0xC0FFEE01u, n) == BitOperations.RotateLeft(0xC0FFEE01u, n)),
            sum_of(&Square, 100) == 328350,
            blend_twice(Add, new Quad(1, 2, 3, 4), "d\u00e9j\u00e0") == new Wide(-3, 6, 2011),
            Sorts(),
            Catches([1, 2]),
            $"{Math.Sqrt(2):F3} {new Dictionary<string, int> { ["key"] = 7 }["key"]}" == "1.414 7",
        ];
        int failed = Array.IndexOf(checks, false);
        return failed < 0 ? 100 : failed + 1;
    }
}
