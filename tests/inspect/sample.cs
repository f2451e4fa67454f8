// The assembly that the inspection tests read. They expect these line numbers.
using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;

namespace Café;

public class Box<T> : IDisposable where T : class, IComparable<T>
{
    public const string Motto = "a\n\"é\"\u001b";
    public const double Ratio = double.NaN;
    public T? Value;
    public event Action? Changed;

    public List<U> Map<U>(Func<T, U> map) => new List<U> { map(Value!) };
    void IDisposable.Dispose() => Changed?.Invoke();

    public struct Inner
    {
        public static int Twice(int x) => 2 * x;
    }
}

[StructLayout(LayoutKind.Explicit, Size = 16)]
public struct Overlay
{
    [FieldOffset(4)] public volatile int Bits;
}

public static unsafe class Program
{
    static ReadOnlySpan<byte> Table => [2, 3, 5, 7, 11];

    public static int Main() => Guarded(Pick(1)) + Sum(new int[2, 2]) + Table[0];

    public static int Pick(int n)
    {
        switch (n) { case 0: return -5; case 1: return 1000; case 2: return 7; }
        return 0;
    }

    public static int Guarded(int n)
    {
        try { n = 10 / n; }
        catch (ArithmeticException) when (n == 0) { n = 1; }
        catch (Exception) { n = 2; }
        finally { GC.Collect(); }
        return n;
    }

    public static int Sum(int[,] grid)
    {
        int total = 0;
        for (int i = 0; i < 2; i++) total += grid[i, 0];
#line 900 "generated.cs"
        for (int i = 0; i < 2; i++) total += grid[i, 1];
#line default
        return total;
    }

    public static int Apply(delegate* unmanaged[Cdecl]<int, int> f) => f(1);
    public static int Count(int first, __arglist) => Count(1, __arglist(2.0, "x"));

    [DllImport("libc", EntryPoint = "puts", SetLastError = true)]
    public static extern int Print([MarshalAs(UnmanagedType.LPStr)] string text);
}
