// Stack allocation, pinning, pointer arithmetic, block operations and function pointers.
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

struct Rgb { public byte R, G, B; }

static unsafe class Program
{
    [MethodImpl(MethodImplOptions.NoInlining)] static long Spilled(long a, long b, long c, long d, long e, long f, long g, long h) => a + b + c + d + e + f + g * 10 + h * 100;

    // Each round gets new, zeroed memory, which stays valid until the method returns.
    static long Repeated(int rounds)
    {
        int** blocks = stackalloc int*[rounds];
        long sum = 0;
        for (int i = 0; i < rounds; i++)
        {
            int* block = stackalloc int[i * 3 + 1];
            sum += block[i * 3] + Spilled(1, 1, 1, 1, 1, 1, i, i);
            block[0] = block[i * 3] = i + 1;
            blocks[i] = block;
        }
        for (int i = 0; i < rounds; i++) sum += blocks[i][0] * 1000;
        return sum;
    }

    static int Fixed() { Span<int> s = stackalloc int[4]; return ++s[2]; }
    static int Large(int size) { Span<byte> s = stackalloc byte[size]; s[0] = 1; s[^1] += 2; return s[0] + s[^1] + s[size / 2]; }
    static int Deep(int depth) { Span<int> s = stackalloc int[depth + 1]; s.Fill(depth); return depth == 0 ? 0 : Deep(depth - 1) + s[depth]; }
    static int Caught(int size) { Span<int> s = stackalloc int[size]; s[1] = 4; try { s[size] = 0; } catch (IndexOutOfRangeException) { s[1] += (int)Spilled(0, 0, 0, 0, 0, 0, 1, 1); } return s[1]; }
    static double Half(int x) => x / 2.0;

    static void Main()
    {
        int fresh = 0;
        for (int i = 0; i < 3; i++) fresh += Fixed();
        Console.WriteLine($"{Repeated(6)} {fresh} {Large(1)} {Large(200_000)} {Deep(40)} {Caught(3)} {(stackalloc short[] { 1, -2, 3 })[1]} {(stackalloc int[fresh - 3]).Length}");

        var pixels = new Rgb[5];
        fixed (Rgb* first = pixels, none = new Rgb[0])
        fixed (char* text = "hi")
        {
            Rgb* last = first + 4;
            last[-1].G = 9;
            (--last)->B = (byte)text[1];
            GC.Collect();
            Unsafe.InitBlock(first, 0xAB, 4);
            Unsafe.CopyBlock(first + 4, last, 3);
            Unsafe.WriteUnaligned((byte*)first + 5, 0x01020304);
            Console.WriteLine($"{last - first} {first - last} {last > first} {none == null} {(int)text[2]} {Convert.ToHexString(new ReadOnlySpan<byte>(first, 15))}");
        }

        long* native = (long*)NativeMemory.AllocZeroed(4, 8);
        uint back = uint.MaxValue;
        (native + 2)[(int)back] = 5;
        Console.WriteLine($"{native[1]} {(long)(native + back) - (long)native} {Interlocked.Add(ref native[1], 2)} {Interlocked.CompareExchange(ref native[1], 1, 7)} {Volatile.Read(ref native[1])}");
        NativeMemory.Free(native);

        delegate*<int, double>[] table = [&Half, null];
        Console.WriteLine($"{table[0](5)} {table[1] == null} {((delegate*<double, double>)&Math.Sqrt)(9)}");
    }
}
