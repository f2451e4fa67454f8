// Calls at the edges of the fast paths: strings that just fit the stack's buffer, and callbacks that just fit the registers.
// system: linux: the ANSI code page is not UTF-8 elsewhere
using System.Runtime.InteropServices;

static unsafe class Program
{
    [DllImport("libc")] static extern nint strlen(string text);
    [DllImport("libc")] static extern int strcmp(string a, [MarshalAs(UnmanagedType.LPUTF8Str)] string b);
    [DllImport("libc", EntryPoint = "labs")] static extern nint AddressOf(string? text);

    delegate float Mixed(sbyte a, float b, ushort c, double d, long e);

    [UnmanagedCallersOnly] static double Four(int a, double b, short c, float d, long e, double f, byte g, float h) => a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h;
    [UnmanagedCallersOnly] static long Five(int a, int b, int c, int d, int e) => a + 2 * b + 3 * c + 4 * d + 5L * e;
    [UnmanagedCallersOnly] static sbyte Narrow(sbyte a) => (sbyte)(a - 100);

    static void Main()
    {
        Console.WriteLine(string.Join(' ', new[] { 0, 1, 3, 4, 5, 254, 255, 256, 257 }.Select(length => strlen(new string('x', length)))));
        Console.WriteLine(string.Join(' ', Enumerable.Range(0, 9).Select(at => strlen("abcdefgh".Insert(at, at % 2 == 0 ? "\u0080" : "\u0141")))));
        Console.WriteLine($"{strcmp("0123456789", "0123456789")} {Math.Sign(strcmp("01234567", "01234568"))} {Math.Sign(strcmp("\u00e9", "e"))} {strlen("ab\0cd")} {AddressOf(null)}");

        float scale = 2;
        Mixed mixed = (a, b, c, d, e) => (float)(scale * (a + b + c + d + e));
        var throughDelegate = (delegate* unmanaged<sbyte, float, ushort, double, long, float>)Marshal.GetFunctionPointerForDelegate(mixed);
        delegate* unmanaged<int, double, short, float, long, double, byte, float, double> four = &Four;
        delegate* unmanaged<int, int, int, int, int, long> five = &Five;
        delegate* unmanaged<sbyte, sbyte> narrow = &Narrow;
        for (int i = 0; i < 4; i++)
            Console.WriteLine($"{four(i, 0.5, -3, 1.25f, 1L << 40, -2, 250, 8)} {five(1, 2, 3, 4, -i)} {narrow(-20)} {throughDelegate(-1, 0.5f, 65000, 0.25, i)}");
        GC.KeepAlive(mixed);
    }
}
