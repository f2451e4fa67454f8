// True rotates in every spelling, and look-alikes that must keep their own meaning.
// not on dotnet: .NET 10.0.12 takes Xored for a rotate, which is wrong when the count is 0 or 32
using System.Runtime.CompilerServices;

static class Rotates
{
    const MethodImplOptions Apart = MethodImplOptions.NoInlining;
    static int calls;
    static volatile uint shared = 0x80000001;

    static uint Next() => 0x12345678u * (uint)++calls;

    [MethodImpl(Apart)] static uint Left32(uint x, int n) => (x << n) | (x >> (32 - n));
    [MethodImpl(Apart)] static uint Swapped32(uint x, int n) => (x >> (32 - n)) | (x << n);
    [MethodImpl(Apart)] static uint Right32(uint x, int n) => (x >> n) | (x << (32 - n));
    [MethodImpl(Apart)] static uint Negated32(uint x, int n) => (x << n) | (x >> -n);
    [MethodImpl(Apart)] static uint Masked32(uint x, int n) => (x << (n & 31)) | (x >> ((32 - n) & 31));
    [MethodImpl(Apart)] static uint Constant32(uint x, int n) => (x << 5) | (x >> 27);
    [MethodImpl(Apart)] static uint XorConstant32(uint x, int n) => (x << 5) ^ (x >> 27);
    [MethodImpl(Apart)] static ulong Left64(ulong x, int n) => (x << n) | (x >> (64 - n));
    [MethodImpl(Apart)] static ulong Right64(ulong x, int n) => (x << (64 - n)) | (x >> n);
    [MethodImpl(Apart)] static ulong Constant64(ulong x, int n) => (x >> 31) | (x << 33);

    [MethodImpl(Apart)] static uint Signed(uint x, int n) => (uint)(((int)x << n) | ((int)x >> (32 - n)));
    [MethodImpl(Apart)] static uint Added(uint x, int n) => (x << n) + (x >> (32 - n));
    [MethodImpl(Apart)] static uint Xored(uint x, int n) => (x << n) ^ (x >> (32 - n));
    [MethodImpl(Apart)] static uint ShortSum(uint x, int n) => (x << 5) | (x >> 26);
    [MethodImpl(Apart)] static uint SmallMask(uint x, int n) => (x << (n & 15)) | (x >> ((32 - n) & 15));
    [MethodImpl(Apart)] static uint TwoValues(uint x, int n) => (x << n) | (++x >> (32 - n));
    [MethodImpl(Apart)] static uint TwoCounts(uint x, int n) => (x << n++) | (x >> (32 - n));
    [MethodImpl(Apart)] static uint TwoCalls(uint x, int n) => (Next() << n) | (Next() >> (32 - n));
    [MethodImpl(Apart)] static uint Volatile(uint x, int n) => (shared << n) | (shared >> (32 - n));
    [MethodImpl(Apart)] static uint Byte(uint x, int n) => (byte)(((byte)x << n) | ((byte)x >> (8 - n)));
    [MethodImpl(Apart)] static ulong HalfWidth(ulong x, int n) => (x << n) | (x >> (32 - n));
    [MethodImpl(Apart)] static ulong HalfMask(ulong x, int n) => (x << (n & 31)) | (x >> ((64 - n) & 31));
    [MethodImpl(Apart)] static ulong Widened(ulong x, int n) => ((ulong)(uint)x << 8) | ((uint)x >> 24);

    static void Show<T>(T value, params Func<T, int, T>[] functions) where T : IFormattable
    {
        foreach (Func<T, int, T> function in functions)
        {
            foreach (int count in (int[])[0, 1, 13, 31, 32, 33, 64, -1]) Console.Write(function(value, count).ToString("x", null) + ",");
            Console.WriteLine();
        }
    }

    static void Main()
    {
        Show(0xC0FFEE81u, Left32, Swapped32, Right32, Negated32, Masked32, Constant32, XorConstant32);
        Show(0xC0FFEE81u, Signed, Added, Xored, ShortSum, SmallMask, TwoValues, TwoCounts, TwoCalls, Volatile, Byte);
        Show(0xFEDCBA9887654321ul, Left64, Right64, Constant64, HalfWidth, HalfMask, Widened);
    }
}
