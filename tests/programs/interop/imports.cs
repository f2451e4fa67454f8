// DllImport against libc: scalars, strings, arrays, byrefs, structs, errno and the failures of binding.
// system: linux: it calls POSIX functions
using System.Runtime.InteropServices;
using System.Text;

struct Quotient { public int Quot, Rem; }
struct LongQuotient { public long Quot, Rem; }
struct Complex { public double Real, Imaginary; }
struct ComplexF { public float Real, Imaginary; }
enum Letter { A = 'a' }

[StructLayout(LayoutKind.Sequential)]
class Calendar
{
    public int Second, Minute, Hour, Day, Month, Year, Weekday, YearDay, IsDst;
    public long Offset;
    public IntPtr Zone;
}

[StructLayout(LayoutKind.Sequential, CharSet = CharSet.Ansi)]
struct SystemName
{
    [MarshalAs(UnmanagedType.ByValTStr, SizeConst = 65)] public string System;
    [MarshalAs(UnmanagedType.ByValArray, SizeConst = 65 * 5)] public byte[] Rest;
}

static unsafe class Program
{
    [DllImport("libc")] static extern Letter toupper(Letter letter);
    [DllImport("libc")] static extern bool isdigit(int character);
    [DllImport("libc", EntryPoint = "abs")] static extern int FromBool(bool flag);
    [DllImport("libc", EntryPoint = "abs")] [return: MarshalAs(UnmanagedType.U1)] static extern bool LowByte(int value);
    [DllImport("libc", EntryPoint = "toupper")] static extern char UpperChar(char letter);
    [DllImport("libc", EntryPoint = "abs", CharSet = CharSet.Unicode)] static extern char WideChar(char letter);
    [DllImport("libc")] static extern nint strlen(string text);
    [DllImport("libc")] static extern string strdup(string text);
    [DllImport("libc", EntryPoint = "labs")] static extern long Address(string? text);
    [DllImport("libc", EntryPoint = "labs")] static extern long Address(int[]? items);
    [DllImport("libc")] static extern IntPtr strcat(StringBuilder buffer, string text);
    [DllImport("libc", CharSet = CharSet.Unicode)] static extern IntPtr memcpy(StringBuilder to, string from, nint size);
    [DllImport("libc")] static extern IntPtr memcpy(byte[] to, [MarshalAs(UnmanagedType.LPWStr)] string from, nint size);
    [DllImport("libc")] static extern IntPtr memcpy([Out] bool[] to, int[] from, nint size);
    [DllImport("libc")] static extern IntPtr memcpy([Out] char[] to, string from, nint size);
    [DllImport("libc")] static extern IntPtr memcpy(out Guid to, [MarshalAs(UnmanagedType.LPStruct)] Guid from, nint size);
    [DllImport("libc")] static extern IntPtr memset(bool[] notCopiedBack, int value, nint size);
    [DllImport("libc")] static extern IntPtr memset(ref bool flag, int value, nint size);
    [DllImport("libc")] static extern int argz_create(string?[] words, out IntPtr joined, out nint size);
    [DllImport("libc")] static extern int argz_add(ref string? joined, ref nint size, string word);
    [DllImport("libc")] static extern Quotient div(int a, int b);
    [DllImport("libc")] static extern LongQuotient ldiv(long a, long b);
    [DllImport("libm.so.6")] static extern Complex conj(Complex z);
    [DllImport("libm.so.6")] static extern float cabsf(ComplexF z);
    [DllImport("libm.so.6")] static extern double frexp(double x, out int exponent);
    [DllImport("libc")] static extern IntPtr gmtime_r(in long time, Calendar result);
    [DllImport("libc")] static extern int uname(out SystemName name);
    [DllImport("libc", SetLastError = true)] static extern int close(int descriptor);
    [DllImport("libc", SetLastError = true)] static extern int getpid();
    [DllImport("libc", EntryPoint = "atoi", PreserveSig = false)] static extern void FailWith(string code);
    [DllImport("libc"), SuppressGCTransition] static extern long labs(long value);
    [DllImport("no-such-library")] static extern void Missing();
    [DllImport("libc")] static extern void no_such_function();
    [DllImport("libc", EntryPoint = "abs")] static extern int Unmarshallable(List<int> items);

    static void Fails(Action action)
    {
        try { action(); Console.WriteLine("no failure"); }
        catch (Exception e) { Console.WriteLine(e.GetType().Name); }
    }

    static void Main()
    {
        Console.WriteLine($"{(char)toupper(Letter.A)} {isdigit('7')} {isdigit('x')} {FromBool(true)} {LowByte(256)} {LowByte(2) == true}");
        Console.WriteLine($"{UpperChar('q')} {(int)WideChar('\u20ac')} {labs(-1L << 40)}");
        Console.WriteLine($"{strlen("")} {strlen("d\u00e9j\u00e0 \U0001F600")} {strlen(new string('\u20ac', 5000))} {strlen("\ud800")}");
        Console.WriteLine($"{strdup("caf\u00e9") == "caf\u00e9"} {Address((string?)null)} {Address((int[]?)null)} {Address(new int[0]) != 0}");

        var builder = new StringBuilder("na\u00efve", 32);
        strcat(builder, " text");
        Console.WriteLine($"{builder.Length} {builder.ToString() == "na\u00efve text"}");
        memcpy(builder, "wide\0", 10);
        var bytes = new byte[6];
        memcpy(bytes, "hi", 6);
        Console.WriteLine($"{builder} {Convert.ToHexString(bytes)}");

        var flags = new bool[3];
        memcpy(flags, [256, 0, -1], 12);
        memset(flags, 0, 12);
        var letters = new char[3];
        memcpy(letters, "xyz", 3);
        bool flag = false;
        memset(ref flag, 2, 4);
        memcpy(out Guid copy, new Guid("01234567-89ab-cdef-0123-456789abcdef"), 16);
        Console.WriteLine($"{string.Join(",", flags)} {new string(letters)} {flag == true} {copy}");

        argz_create(["one", "two", null], out IntPtr joined, out nint size);
        Console.WriteLine($"{size} {Marshal.PtrToStringUTF8(joined + 4)}");
        Marshal.FreeHGlobal(joined);
        string? grown = null;
        size = 0;
        argz_add(ref grown, ref size, "grown");
        Console.WriteLine(grown);

        var (small, large, z) = (div(-17, 5), ldiv(1L << 40, 7), conj(new Complex { Real = 1.5, Imaginary = 2 }));
        Console.WriteLine($"{small.Quot} {small.Rem} {large.Quot} {large.Rem} {z.Real} {z.Imaginary}");
        Console.WriteLine($"{cabsf(new ComplexF { Real = 3, Imaginary = 4 })} {frexp(48, out int exponent)} {exponent}");
        var calendar = new Calendar();
        gmtime_r(1_000_000_000, calendar);
        uname(out SystemName name);
        Console.WriteLine($"{calendar.Year} {calendar.YearDay} {calendar.Second} {name.System} {name.Rest.Length}");

        Console.WriteLine($"{close(-1)} {Marshal.GetLastPInvokeError()} {getpid() > 0} {Marshal.GetLastWin32Error()}");
        IntPtr libc = NativeLibrary.Load("libc.so.6"), abs = NativeLibrary.GetExport(libc, "abs");
        Console.WriteLine($"{((delegate* unmanaged<int, bool>)abs)(256)} {((delegate* unmanaged<char, int>)abs)('a')} " +
                          $"{((delegate* unmanaged<string, nint>)NativeLibrary.GetExport(libc, "strlen"))("caf\u00e9")}");
        Fails(() => FailWith("0"));
        Fails(() => FailWith("-2147024809"));
        Fails(Missing);
        Fails(no_such_function);
        Fails(() => Unmarshallable([]));
    }
}
