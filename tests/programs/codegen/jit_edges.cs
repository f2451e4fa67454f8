// Arithmetic that optimisers get wrong. Each line must match jit_edges.expected in every tier.
// not on dotnet: .NET 10.0.12 miscompiles the xor and the zero flag
using System;
using System.Numerics;
using System.Runtime.CompilerServices;

static class JitEdges
{
    const MethodImplOptions Hot = MethodImplOptions.NoInlining | MethodImplOptions.AggressiveOptimization;

    // With a count of 0 or 32 both halves are the whole value, so they cancel: not a rotate.
    [MethodImpl(Hot)]
    static uint XorHalves(uint bits, int count) => (bits << count) ^ (bits >> (32 - count));

    // Turning this into a rotate must keep the overflow check on the count.
    [MethodImpl(Hot)]
    static uint CheckedCount(uint bits, int count) => (bits << count) | (bits >> checked(-count + 32));

    // A rotate leaves the zero flag as the earlier comparison set it.
    [MethodImpl(Hot)]
    static int ZeroAfterRotate(uint bits, int left, int right)
    {
        int score = left == right ? 10 : 20;
        return BitOperations.RotateRight(bits, 1) == 0 ? score + 1 : score;
    }

    static void Main()
    {
        foreach (int count in new[] { 0, 8, 32 })
            Console.WriteLine($"xor {count}: {XorHalves(0xCAFE0123, count):x8}");
        try { Console.WriteLine($"checked: {CheckedCount(7, int.MinValue + 1)}"); }
        catch (OverflowException) { Console.WriteLine("checked: overflow"); }
        Console.WriteLine($"zero flag: {ZeroAfterRotate(6, 3, 3)} {ZeroAfterRotate(0, 3, 4)}");
    }
}
