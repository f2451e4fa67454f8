// Loops that invite unrolling and vectorising, at every length around the vector widths.
using System.Runtime.CompilerServices;

static class Program
{
    static void Check(string name, Func<int[], float[], byte[], double> kernel)
    {
        long hash = 0;
        for (int length = 0; length < 70; length++)
        {
            var (ints, floats, bytes) = (new int[length], new float[length], new byte[length]);
            for (int i = 0; i < length; i++) (ints[i], floats[i], bytes[i]) = (i * 0x3779B1F5, i % 3 == 0 ? 1e7f / (i + 1) : 0.1f * i, (byte)(i * 37));
            hash = hash * 31 + BitConverter.DoubleToInt64Bits(kernel(ints, floats, bytes)) % 1000003;
            for (int i = 0; i < length; i++) hash = hash * 31 + ints[i] + BitConverter.SingleToInt32Bits(floats[i]) + bytes[i];
        }
        Console.WriteLine(name + " " + hash);
    }

    static void Main()
    {
        Check("int sum", (a, f, b) => { int s = 0; foreach (int x in a) s += x; return s; });
        Check("long sum", (a, f, b) => { long s = 0; foreach (int x in a) s += x; return s; });
        Check("float sum", (a, f, b) => { float s = 0; foreach (float x in f) s += x; return s; });
        Check("byte sum", (a, f, b) => { int s = 0; foreach (byte x in b) s += (sbyte)x; return s; });
        Check("maximum", (a, f, b) => { int m = -5; for (int i = 0; i < a.Length; i++) if (a[i] > m) m = a[i]; return m; });
        Check("scale", (a, f, b) => { for (int i = 0; i < f.Length; i++) f[i] = f[i] * 1.1f + 0.3f; return 0; });
        Check("shift", (a, f, b) => { for (int i = 0; i < a.Length; i++) a[i] = (a[i] >> a.Length) ^ (a[i] >>> 3) * 5; return 0; });
        Check("average", (a, f, b) => { for (int i = 0; i < b.Length; i++) b[i] = (byte)((b[i] + 200) >> 1); return 0; });
        Check("prefix", (a, f, b) => { for (int i = 1; i < a.Length; i++) a[i] += a[i - 1]; return 0; });
        Check("distance 5", (a, f, b) => { for (int i = 5; i < a.Length; i++) a[i] = a[i - 5] + 1; return 0; });
        Check("ahead", (a, f, b) => { for (int i = 0; i < a.Length - 1; i++) a[i] = a[i + 1] - a[i]; return 0; });
        Check("first", (a, f, b) => { for (int i = 0; i < a.Length; i++) a[i] += a[0] + 1; return 0; });
        Check("index", (a, f, b) => { int i = 0; for (; i < a.Length; i++) a[i] = i * i; return i; });
        Check("last", (a, f, b) => { int last = -1; for (int i = 0; i < a.Length; i++) a[i] = last = a[i] | 1; return last; });
        Check("convert", (a, f, b) => { for (int i = 0; i < a.Length; i++) a[i] = (int)(f[i] * 1000); return 0; });
        Check("search", (a, f, b) => { for (int i = 0; i < b.Length; i++) { if (b[i] == 200) return i; a[i] = 0; } return -1; });
    }
}
