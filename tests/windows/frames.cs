using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

static unsafe class Frames
{
    [DllImport("host")] static extern int Walk();

    /// Makes `depth` frames, of three kinds in turn.
    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Descend(int depth) => depth == 0 ? Walk() : (depth % 2 == 0 ? Allocating(depth - 1) : Catching(depth - 1)) + 1;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Allocating(int depth)
    {
        byte* bytes = stackalloc byte[10_000 + depth];
        return Descend(depth) + bytes[depth];
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Catching(int depth)
    {
        try { return Descend(depth); }
        catch (InvalidOperationException) { return -1; }
    }

    /// Leaves something in every vector register that it can.
    static double Crowd(double x)
    {
        double a = x, b = x + 1, c = x + 2, d = x + 3, e = x + 4, f = x + 5, g = x + 6, h = x + 7, i = x + 8, j = x + 9;
        double k = x + 10, l = x + 11, m = x + 12, n = x + 13;
        for (int round = 0; round < x; round++)
        {
            a += b; b += c; c += d; d += e; e += f; f += g; g += h; h += i; i += j; j += k; k += l; l += m; m += n; n += a;
        }
        return a + b + c + d + e + f + g + h + i + j + k + l + m + n;
    }

    static int Recurse(int depth) => Recurse(depth + 1) + Recurse(depth + 2);

    static string Keep(int id)
    {
        string text = $"fiber {id}";
        Walk();
        GC.Collect();
        Walk();
        return text;
    }
}
