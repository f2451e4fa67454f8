// Loops whose bounds checks look removable or whose faults look hoistable. Work done before a fault must remain.
using System.Runtime.CompilerServices;

class Holder { public int[] Items = new int[40]; public int Scale = 3; }

static class Program
{
    static void Try(string name, Action<int[], int> loop)
    {
        Console.Write(name + ":");
        foreach (int n in (int[])[0, 1, 37, 40, 41, -1, int.MaxValue])
        {
            int[] items = new int[40];
            string end = "";
            try { loop(items, n); }
            catch (IndexOutOfRangeException) { end = "range"; }
            catch (NullReferenceException) { end = "null"; }
            catch (ArithmeticException) { end = "arithmetic"; }
            int hash = 0;
            foreach (int item in items) hash = hash * 3 + item;
            Console.Write($" {hash:x}{(end == "" ? "" : "/" + end)}");
        }
        Console.WriteLine();
    }

    [MethodImpl(MethodImplOptions.NoInlining)] static Holder? Missing() => null;

    static void Main()
    {
        Try("to n", (a, n) => { for (int i = 0; i < n; i++) a[i] = i + 1; });
        Try("through n", (a, n) => { for (int i = 0; i <= n; i++) a[i] += 2; });
        Try("through length", (a, n) => { for (int i = 0; i <= a.Length; i++) a[i] = n; });
        Try("from n", (a, n) => { for (int i = n; i < a.Length; i++) a[i] = 1; });
        Try("down", (a, n) => { for (int i = n; i >= 0; i--) a[i] = i; });
        Try("down past", (a, n) => { for (int i = a.Length - 1; i >= n; i--) a[i] = i; });
        Try("next", (a, n) => { for (int i = 0; i < a.Length; i++) a[i + 1] = a[i] + n; });
        Try("offset", (a, n) => { for (int i = 0; i < 3; i++) a[i + n] = 1; });
        Try("wrapping step", (a, n) => { for (int i = 1; i < a.Length; i += n | 1) a[i] = 1; });
        Try("unequal", (a, n) => { for (int i = 0; i != n; i += 2) a[i] = 1; });
        Try("bumped", (a, n) => { for (int i = 0; i < a.Length; i++) { if (i == 39) i += n; a[i] = 1; if (n < 0 && i == 38) break; } });
        Try("shrunk", (a, n) => { int[] b = a; for (int i = 0; i < b.Length; i++) { if (i == n) b = new int[1]; b[i] = 1; } });
        Try("remainder", (a, n) => { for (int i = 0; i < 3; i++) a[(n + i) % a.Length] = 1; });
        Try("mask", (a, n) => a[n & 63] = a[(uint)n >> 27] + 1);
        Try("unsigned", (a, n) => { if ((uint)n <= (uint)a.Length) a[n] = 1; });
        Try("long index", (a, n) => a[(long)n << 32 | 1] = 1);
        Try("span", (a, n) => { Span<int> s = a.AsSpan(3); for (int i = 0; i < n; i++) s[i] = a[i] + 1; });
        Try("invariant null", (a, n) => { Holder? h = Missing(); for (int i = 0; i < n; i++) { a[i] = 5; a[i] = h!.Scale; } });
        Try("guarded null", (a, n) => { Holder? h = Missing(); for (int i = 0; i < a.Length; i++) a[i] = i == n ? h!.Scale : 1; });
        Try("invariant divide", (a, n) => { for (int i = 0; i < n; i++) { a[i] = 9; a[i] += 100 / (n - 37); } });
        Try("checked sum", (a, n) => { for (int i = 0; i < a.Length; i++) a[i] = checked(n + i); });
        Try("to the top", (a, n) => { for (int i = int.MaxValue - 2; i > 0; i++) a[0] += i & n; });
    }
}
