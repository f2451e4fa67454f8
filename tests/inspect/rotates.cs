// Every method of Left and Right is one rotate. No method of LookAlike is.

using System.Numerics;
using System.Runtime.CompilerServices;

Console.WriteLine(Left.Masked32(0x80000001, 4));

static class Left
{
    public static uint Constant32(uint x) => (x << 5) | (x >> 27);
    public static uint Constant32Swapped(uint x) => (x >> 27) | (x << 5);
    public static uint Constant32Xor(uint x) => (x << 5) ^ (x >> 27);
    public static uint Constant32Add(uint x) => (x << 5) + (x >> 27);
    public static ulong Constant64(ulong x) => (x << 13) | (x >> 51);
    public static ulong Constant64Swapped(ulong x) => (x >> 51) | (x << 13);
    public static uint Variable32(uint x, int n) => (x << n) | (x >> (32 - n));
    public static uint Variable32Swapped(uint x, int n) => (x >> (32 - n)) | (x << n);
    public static uint Negated32(uint x, int n) => (x << n) | (x >> -n);
    public static uint Masked32(uint x, int n) => (x << (n & 31)) | (x >> ((32 - n) & 31));
    public static ulong Variable64(ulong x, int n) => (x << n) | (x >> (64 - n));
    public static ulong Variable64Swapped(ulong x, int n) => (x >> (64 - n)) | (x << n);
    public static ulong Masked64(ulong x, int n) => (x << (n & 63)) | (x >> (-n & 63));
    public static int Signed32(int x, int n) => (x << n) | (x >>> (32 - n));
    public static uint Field(Holder h, int n) => (h.Plain << n) | (h.Plain >> (32 - n));
    public static uint Element(uint[] a, int n) => (a[3] << n) | (a[3] >> (32 - n));
    public static uint Library(uint x, int n) => BitOperations.RotateLeft(x, n);
}

static class Right
{
    public static uint Variable32(uint x, int n) => (x >> n) | (x << (32 - n));
    public static uint Variable32Swapped(uint x, int n) => (x << (32 - n)) | (x >> n);
    public static uint Negated32(uint x, int n) => (x >> n) | (x << -n);
    public static ulong Variable64(ulong x, int n) => (x >> n) | (x << (64 - n));
    public static ulong Variable64Swapped(ulong x, int n) => (x << (64 - n)) | (x >> n);
    public static ulong Library(ulong x, int n) => BitOperations.RotateRight(x, n);
}

static class LookAlike
{
    public static uint TwoCalls(int n) => (Holder.Next() << n) | (Holder.Next() >> (32 - n));
    public static uint VolatileReads(Holder h, int n) => (h.Shared << n) | (h.Shared >> (32 - n));
    public static uint XorThatMayCancel(uint x, int n) => (x << n) ^ (x >> (32 - n));
    public static uint AddThatMayDouble(uint x, int n) => (x << n) + (x >> (32 - n));
    public static uint TwoValues(uint x, uint y) => (x << 5) | (y >> 27);
    public static uint TwoCounts(uint x, int n, int m) => (x << n) | (x >> (32 - m));
    public static uint WrongSum(uint x) => (x << 5) | (x >> 26);
    public static ulong WrongWidth(ulong x, int n) => (x << n) | (x >> (32 - n));
    public static ulong NarrowMask(ulong x, int n) => (x << (n & 31)) | (x >> (-n & 31));
    public static int ArithmeticShift(int x, int n) => (x << n) | (x >> (32 - n));
}

class Holder
{
    public uint Plain = 1;
    public volatile uint Shared = 2;
    static uint counter;

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static uint Next() => ++counter;
}
