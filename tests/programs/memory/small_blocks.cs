// Blocks of a constant size, structs without fields, and structs of many small fields, which compiled code keeps in registers.
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Runtime.Intrinsics;

[StructLayout(LayoutKind.Sequential, Size = 48)] struct Block { }
record struct Small(byte A, sbyte B, short C, byte D, byte E, ushort F, bool G, sbyte H, int I, byte J);
struct Floats { public float X, Y, Z, W; }

interface ISize { static abstract uint Bytes { get; } }
struct One : ISize { public static uint Bytes => 1; }
struct Three : ISize { public static uint Bytes => 3; }
struct Four : ISize { public static uint Bytes => 4; }
struct Eleven : ISize { public static uint Bytes => 11; }
struct Sixteen : ISize { public static uint Bytes => 16; }
struct ThirtyFive : ISize { public static uint Bytes => 35; }
struct SixtyFour : ISize { public static uint Bytes => 64; }
struct SixtyFive : ISize { public static uint Bytes => 65; }

static unsafe class Program
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Fill<T>(byte* to, byte value) where T : ISize => Unsafe.InitBlockUnaligned(to, value, T.Bytes);
    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Mark<T>(byte* to) where T : ISize => Unsafe.InitBlockUnaligned(to, 0xA5, T.Bytes);
    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Copy<T>(byte* to, byte* from) where T : ISize => Unsafe.CopyBlockUnaligned(to, from, T.Bytes);
    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Move<T>(byte* to, byte* from) where T : ISize => new Span<byte>(from, (int)T.Bytes).CopyTo(new(to, (int)T.Bytes));
    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Clear<T>(byte* to) where T : ISize => new Span<byte>(to, (int)T.Bytes).Clear();

    static void CheckSpans<T>() where T : ISize
    {
        byte[] bytes = [.. Enumerable.Range(0, 300).Select(i => (byte)i)];
        fixed (byte* first = bytes)
        {
            Move<T>(first + 2, first + 1);
            Move<T>(first + 71, first + 74);
            Clear<T>(first + 141);
            Console.Write($"Spans of {T.Bytes}: {bytes.Aggregate(0L, (sum, next) => sum * 31 + next):x}");
            try { Move<T>(first, null); } catch (NullReferenceException) { Console.Write(", no source"); }
            try { Move<T>(null, first); } catch (NullReferenceException) { Console.Write(", no target"); }
            try { Clear<T>(null); } catch (NullReferenceException) { Console.WriteLine(", nothing to clear"); }
        }
    }

    static void Check<T>() where T : ISize
    {
        byte[] bytes = [.. Enumerable.Range(0, 300).Select(i => (byte)i)];
        fixed (byte* first = bytes)
        {
            Copy<T>(first + 1, first + 230);
            Fill<T>(first + 71, 0xF7);
            Mark<T>(first + 141);
        }
        Console.Write($"{T.Bytes}: {bytes.Aggregate(0L, (sum, next) => sum * 31 + next):x}");
        try { Mark<T>(null); } catch (NullReferenceException) { Console.WriteLine(", and null throws"); }
        CheckSpans<T>();
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long ThroughBlock(long[] words)
    {
        Block block = Unsafe.As<long, Block>(ref words[1]);
        Unsafe.Add(ref Unsafe.As<Block, long>(ref block), 3) += 1000;
        Unsafe.Add(ref Unsafe.As<Block, int>(ref block), 1) = -1;
        Unsafe.Add(ref Unsafe.As<Block, float>(ref block), 9) = 1.5f;
        Unsafe.Add(ref Unsafe.As<Block, byte>(ref block), 17) = 7;
        Unsafe.As<long, Block>(ref words[0]) = block;
        return Unsafe.Add(ref Unsafe.As<Block, int>(ref block), 6) + Unsafe.ReadUnaligned<long>(ref Unsafe.Add(ref Unsafe.As<Block, byte>(ref block), 12));
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static Small Changed(Small value, int by)
    {
        value.B -= (sbyte)by;
        value.C *= -3;
        value.G = !value.G;
        value.I += value.H;
        return value with { J = value.A, F = (ushort)value.C };
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static Vector128<float> Gather(float x, float w)
    {
        var all = new Floats { X = x, Y = x + w, Z = -0f, W = w };
        return Unsafe.As<Floats, Vector128<float>>(ref all);
    }

    [MethodImpl(MethodImplOptions.NoInlining)] static bool Same(Guid a, Guid b) => a == b;

    static void Main()
    {
        Check<One>(); Check<Three>(); Check<Four>(); Check<Eleven>(); Check<Sixteen>(); Check<ThirtyFive>(); Check<SixtyFour>(); Check<SixtyFive>();
        for (int round = 0; round < 4; round++)
        {
            long[] words = [1, 2, 3, 4, 5, 6, 7];
            Console.WriteLine($"{ThroughBlock(words)}: {string.Join(' ', words)}");
            Console.WriteLine(Changed(new Small(200, -100, -9000, 1, 2, 60000, false, -5, 1 << 30, 3), 40 + round));
            var id = new Guid("01234567-89ab-cdef-0123-456789abcdef");
            Console.WriteLine($"{Gather(1, round)} {Same(id, id)} {Same(id, new Guid("01234567-89ab-cdef-0123-456789abcdee"))} {id:N}");
        }
    }
}
