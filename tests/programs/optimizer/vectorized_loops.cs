// Loops that the JIT vectorises, at every length round a vector's and with every overlap of their operands.
using System;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

static class Program
{
    const MethodImplOptions Hot = MethodImplOptions.NoInlining | MethodImplOptions.AggressiveOptimization;

    delegate long Kernel<TTo, TFrom>(Span<TTo> to, Span<TFrom> from, int n);

    [MethodImpl(Hot)] static long Scale(Span<double> to, Span<double> from, int n) { for (int i = 0; i < n; i++) to[i] += 1.5 * from[i]; return 0; }
    [MethodImpl(Hot)] static long Roots(Span<float> to, Span<float> from, int n) { for (int i = 0; i < n; i++) to[i] = -MathF.Sqrt(MathF.Abs(from[i])) / 3; return 0; }
    [MethodImpl(Hot)] static long Stencil(Span<float> to, Span<float> from, int n) { for (int i = 1; i < n - 1; i++) to[i] = from[i - 1] - from[i + 1]; return 0; }
    [MethodImpl(Hot)] static long Mix(Span<int> to, Span<int> from, int n) { for (int i = 0; i < n; i++) to[i] = (from[i] >> 3) * 7 ^ ~(int)((uint)to[i] >> n) + i; return 0; }
    [MethodImpl(Hot)] static long Clamp(Span<int> to, Span<int> from, int n) { for (int i = 0; i < n; i++) { int x = from[i]; to[i] = x < 0 ? n : x; } return 0; }
    [MethodImpl(Hot)] static long Least(Span<uint> to, Span<uint> from, int n) { for (int i = 0; i < n; i++) { uint a = to[i], b = from[i]; to[i] = a <= b ? a : b; } return 0; }
    [MethodImpl(Hot)] static long WriteThenRead(Span<int> to, Span<int> from, int n) { int sum = 5; for (int i = 0; i < n; i++) { to[i] = 3 * i; sum += from[i]; } return sum; }
    [MethodImpl(Hot)] static long Running(Span<int> to, Span<int> from, int n) { int sum = 0; for (int i = 0; i < n; i++) to[i] = sum += from[i]; return sum; }
    [MethodImpl(Hot)] static long Sums(Span<int> to, Span<uint> from, int n) { long sum = 1; for (int i = 0; i < n; i++) sum = sum + to[i] + from[i]; return sum; }
    [MethodImpl(Hot)] static long Masks(Span<long> to, Span<long> from, int n) { long all = -2, odd = 9; for (int i = 0; i < n; i++) { all &= to[i] | 255; odd ^= from[i] >> 5; } return all + odd; }
    [MethodImpl(Hot)] static long Bytes(Span<byte> to, Span<byte> from, int n) { for (int i = 0; i < n; i++) to[i] = (byte)(from[i] * 3 + i ^ n); return 0; }
    [MethodImpl(Hot)] static long Halves(Span<byte> to, Span<byte> from, int n) { for (int i = 0; i < n; i++) to[i] = (byte)((to[i] + from[i]) >> 1); return 0; }
    [MethodImpl(Hot)] static long Shorts(Span<short> to, Span<ushort> from, int n) { for (int i = 0; i < n; i++) to[i] -= (short)from[i]; return 0; }
    [MethodImpl(Hot)] static long ByteSum(Span<sbyte> to, Span<byte> from, int n) { int sum = 0; for (int i = 0; i < n; i++) sum += to[i] * from[i]; return sum; }
    [MethodImpl(Hot)] static long ShortSum(Span<short> to, Span<byte> from, int n) { long sum = 0; for (int i = 0; i < n; i++) sum += to[i] - from[i]; return sum; }
    [MethodImpl(Hot)] static long Widen(Span<double> to, Span<int> from, int n) { for (int i = 0; i < n; i++) to[i] = from[i]; return 0; }
    [MethodImpl(Hot)] static long Narrow(Span<float> to, Span<double> from, int n) { for (int i = 0; i < n; i++) to[i] = (float)from[i]; return 0; }
    [MethodImpl(Hot)] static long Count(Span<long> to, Span<long> from, int n) { long x = -n; for (int i = 0; i < n; i++, x += 5) to[i] = x; return x; }

    static void Check<TTo, TFrom>(string name, Kernel<TTo, TFrom> kernel) where TTo : struct where TFrom : struct
    {
        var pattern = new byte[1600];
        // Bit 6 is clear in each byte that can lead a float, so that none is a NaN.
        for (int i = 0; i < pattern.Length; i++) pattern[i] = (byte)((i * i * 7 + i / 3) & (i % 4 == 3 ? 0xBF : 0xFF));
        long digest = 0;
        foreach (int n in new[] { 0, 1, 8, 9, 10, 16, 17, 33, 34, 65, 70, 71 })
            foreach (int shift in new[] { -40, -32, -24, -8, 0, 8, 24, 32, 800 })
            {
                var memory = (byte[])pattern.Clone();
                var to = MemoryMarshal.Cast<byte, TTo>(memory.AsSpan(64))[..70];
                var from = MemoryMarshal.Cast<byte, TFrom>(memory.AsSpan(64 + shift))[..70];
                try { digest = digest * 31 + kernel(to, from, n); }
                catch (IndexOutOfRangeException) { digest++; }
                foreach (long word in MemoryMarshal.Cast<byte, long>(memory.AsSpan(0, 640))) digest = digest * 31 + word;
            }
        Console.WriteLine($"{name} {digest:x16}");
    }

    static void Main()
    {
        Check<double, double>("scale", Scale);
        Check<float, float>("roots", Roots);
        Check<float, float>("stencil", Stencil);
        Check<int, int>("mix", Mix);
        Check<int, int>("clamp", Clamp);
        Check<uint, uint>("least", Least);
        Check<int, int>("write then read", WriteThenRead);
        Check<int, int>("running", Running);
        Check<int, uint>("sums", Sums);
        Check<long, long>("masks", Masks);
        Check<byte, byte>("bytes", Bytes);
        Check<byte, byte>("halves", Halves);
        Check<short, ushort>("shorts", Shorts);
        Check<sbyte, byte>("byte sum", ByteSum);
        Check<short, byte>("short sum", ShortSum);
        Check<double, int>("widen", Widen);
        Check<float, double>("narrow", Narrow);
        Check<long, long>("count", Count);
    }
}
