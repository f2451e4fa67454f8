// More live values than registers, across calls, fixed-register instructions and loops that permute them.
using System.Runtime.CompilerServices;

static class Program
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    static double Many(int a, double b, long c, float d, byte e, double f, short g, double h, int i, double j, long k, float l,
        int m, double n, sbyte o, double p, long q, float r, string s, double t) =>
        a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h + 9 * i + 10 * j + 11 * k + 12 * l + 13 * m + 14 * n + 15 * o + 16 * p + 17 * q + 18 * r + s.Length + 20 * t;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Shuffle(long a, long b, long c, long d, long e, long f, long g, long h, int depth) =>
        depth == 0 ? a + 2 * b + 3 * c + 5 * d + 7 * e + 11 * f + 13 * g + 17 * h : Shuffle(b, a, h, c, d, g, e, f + 1, depth - 1);

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Integers(long a, int rounds)
    {
        long b = a * 3, c = a ^ 5, d = a + 7, e = -a, f = a << 4, g = 6, h = 7, i = 8, j = 9, k = 10, l = 11, m = 12, n = 13, o = 14, p = 15, q = 16, r = 17;
        for (int round = 0; round < rounds; round++)
        {
            (a, b, c, d, e) = (b, c, d, e, a);
            (f, g) = (g, f);
            h += a / (b | 1) + c % (d | 1);
            i ^= e << (int)f;
            j -= (long)((ulong)g >> (int)h);
            if ((round & 3) == 0) (k, l, m) = (m, k, Shuffle(k, l, m, n, o, p, q, r, 2));
            else if (round % 7 == 1) continue;
            else (n, o) = (o + i, n - j);
            p += q * r; q ^= h; r += a; a += round;
        }
        return a + b * 2 + c * 3 + d * 4 + e * 5 + f * 6 + g * 7 + h + i + j + k + l * 3 + m * 5 + n + o * 7 + p + q + r;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static double Floats(double a, int rounds)
    {
        double b = a + 1, c = a + 2, d = a + 3, e = a + 4, f = a + 5, g = a + 6, h = a + 7, i = a + 8, j = a + 9, k = a * 2, l = a * 3;
        float m = (float)a, n = m + 1, o = m + 2, p = m + 3, q = m + 4, r = m + 5;
        for (int round = 0; round < rounds; round++)
        {
            (a, b, c) = (c, a, b);
            (m, n) = (n, m);
            d = e - d; e = 1 / (1 + f * f); g += h * 0.5; i = j - i * 0.25; o = p / (1 + o * o); q -= r;
            if (round % 5 == 0) k = Many(round, a, round, m, 200, d, -3, g, 1, i, 2, o, 3, k * 1e-3, -4, l, 5, q, "ab", j) % 1000;
        }
        return a + 2 * b + 3 * c + d + e + f + g + h + i + j + k + l + m + 2 * n + o + p + q + r;
    }

    static int LostCopy(int n) { int x = 1, previous; do { previous = x; x += 3; } while (x < n); return previous * 1000 + x; }

    static void Main()
    {
        foreach (int rounds in (int[])[0, 1, 9, 5000])
            Console.WriteLine($"{Integers(12345, rounds)} {Floats(0.75, rounds)} {Shuffle(1, 2, 3, 4, 5, 6, 7, 8, rounds % 100)} {LostCopy(rounds)}");
    }
}
