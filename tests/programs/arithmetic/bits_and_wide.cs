// Bit intrinsics at zero and at the top bit; 128-bit, decimal and half-precision arithmetic.
using System.Buffers.Binary;
using System.Numerics;

foreach (ulong x in (ulong[])[0, 1, 0x80000000, 0x100000000, 1UL << 63, ulong.MaxValue, 0x0123456789ABCDE0])
{
    uint y = (uint)x;
    Console.WriteLine($"{BitOperations.LeadingZeroCount(x)} {BitOperations.LeadingZeroCount(y)} {BitOperations.TrailingZeroCount(x)} " +
        $"{BitOperations.TrailingZeroCount(y)} {BitOperations.PopCount(x)} {BitOperations.PopCount(y)} {BitOperations.Log2(x)} {BitOperations.Log2(y)} " +
        $"{BitOperations.RoundUpToPowerOf2(y)} {x & (x - 1):x} {y & (0 - y):x} {x ^ (x - 1):x} {y & ((1u << (int)(x >> 59)) - 1):x} " +
        $"{BinaryPrimitives.ReverseEndianness(x):x} {BinaryPrimitives.ReverseEndianness(y):x} {BinaryPrimitives.ReverseEndianness((short)(x >> 16))}");
    Console.WriteLine($"  {Math.BigMul(x, x + 3, out ulong low):x} {low:x} {Math.BigMul((long)x, -3, out long signedLow)} {signedLow} " +
        $"{Math.BigMul((int)y, (int)y)} {Math.DivRem((long)x, 1000)} {(UInt128)x * x / 7} {(Int128)(long)x << 40 >> 3} {Math.Sign((long)x)}");
}
Console.WriteLine($"{1m / 3} {decimal.MaxValue / 7} {0.1m + 0.20m} {Math.Round(2.345m, 2)} {(long)-7.9m} {(decimal)1.5e10} {(double)1.25m}");
try { decimal big = decimal.MaxValue; Console.WriteLine(big + 1); } catch (OverflowException) { Console.WriteLine("decimal overflow"); }
Console.WriteLine($"{(Half)0.1f} {(Half)65520f} {(float)(Half)1e-7} {(Half)3 / (Half)7} {BigInteger.Pow(7, 60) % BigInteger.Pow(10, 30)}");
