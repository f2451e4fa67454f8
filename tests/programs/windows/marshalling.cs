// What P/Invoke does differently on Windows: names, ANSI and automatic text, the system's allocators, and Win64 structs.
// system: windows
using System.Runtime.InteropServices;
using System.Text;

static unsafe class Program
{
    struct Pair { public int Quotient, Remainder; }
    struct WidePair { public long Quotient, Remainder; }
    struct Point { public int X, Y; }
    struct Rectangle { public int Left, Top, Right, Bottom; }
    struct Three { public byte A, B, C; }
    struct Single { public float Value; }
    [StructLayout(LayoutKind.Sequential, CharSet = CharSet.Auto)]
    struct Automatic { public char Letter; [MarshalAs(UnmanagedType.ByValTStr, SizeConst = 4)] public string Text; }

    [DllImport("kernel32", CharSet = CharSet.Unicode, EntryPoint = "lstrlen")] static extern int WideLength(string text);
    [DllImport("kernel32", CharSet = CharSet.Auto, EntryPoint = "lstrlen")] static extern int AutomaticLength(string text);
    [DllImport("KERNEL32.DLL")] static extern int GetEnvironmentVariable(string name, StringBuilder value, int room);
    [DllImport("kernel32", ExactSpelling = true, EntryPoint = "GetEnvironmentVariable")] static extern int Exactly();
    [DllImport("kernel32.dll", SetLastError = true)] static extern bool CloseHandle(nint handle);
    [DllImport("kernel32.dll", CharSet = CharSet.Unicode)] static extern int GetEnvironmentVariableW(string name, [Out] char[] value, int room);
    [DllImport("ws2_32", EntryPoint = "#9")] static extern ushort SwapBytes(ushort value);
    [DllImport("ucrtbase")] static extern void strcpy(byte[] to, string text);
    [DllImport("ucrtbase", EntryPoint = "strcpy")] static extern void CopyUtf8(byte[] to, [MarshalAs(UnmanagedType.LPUTF8Str)] string text);
    [DllImport("ucrtbase", EntryPoint = "strcpy")] static extern void Read(StringBuilder to, byte[] text);
    [DllImport("ucrtbase", EntryPoint = "abs")] static extern char Narrow(char letter);
    [DllImport("ucrtbase")] static extern Pair div(int dividend, int divisor);
    [DllImport("ucrtbase")] static extern WidePair lldiv(long dividend, long divisor);
    [DllImport("ucrtbase", EntryPoint = "abs")] static extern int Bits(Single value);
    [DllImport("ucrtbase", EntryPoint = "strnlen")] static extern int ThroughCopy(Three value, nint most);
    [DllImport("ucrtbase")] static extern double ldexp(double value, int exponent);
    [DllImport("user32")] static extern bool PtInRect(in Rectangle rectangle, Point point);
    [DllImport("oleaut32")] static extern int SysStringLen([MarshalAs(UnmanagedType.BStr)] string text);
    [DllImport("oleaut32", CharSet = CharSet.Unicode)] [return: MarshalAs(UnmanagedType.BStr)] static extern string SysAllocString(string text);
    [DllImport("ole32", CharSet = CharSet.Unicode, PreserveSig = false)] static extern string StringFromCLSID(in Guid id);
    [DllImport("ole32", CharSet = CharSet.Unicode, PreserveSig = false)] static extern void IIDFromString(string text, out Guid id);
    [DllImport("kernel32", EntryPoint = "GetACP"), DefaultDllImportSearchPaths(DllImportSearchPath.System32)] static extern int CodePage();
    [DllImport("version", EntryPoint = "VerQueryValueW"), DefaultDllImportSearchPaths(DllImportSearchPath.AssemblyDirectory)] static extern void NotBeside();
    [DllImport("absent")] static extern void Absent();

    delegate WidePair Mixer(Three three, double real, Single single, WidePair pair, float fifth, Pair sixth);

    static void Try(Action action)
    {
        try { action(); }
        catch (Exception error) { Console.WriteLine(error.GetType().Name); }
    }

    static void Main()
    {
        Console.WriteLine($"{WideLength("four")} {AutomaticLength("seven!!")} {SwapBytes(0x1234):x} {Marshal.SizeOf<Automatic>()}");
        Environment.SetEnvironmentVariable("Kiln_Probe", "value");
        var builder = new StringBuilder(20);
        Console.WriteLine($"{GetEnvironmentVariable("KILN_PROBE", builder, 20)} {builder} {GetEnvironmentVariableW("KILN_PROBE", new char[9], 9)}");
        Console.WriteLine($"{CloseHandle(0x7FFF0)} {Marshal.GetLastPInvokeError()}");

        byte[] bytes = new byte[9];
        strcpy(bytes, "é€");
        nint expected = Marshal.StringToHGlobalAnsi("é€");
        Read(builder, bytes);
        Console.WriteLine($"{bytes.AsSpan().StartsWith(MemoryMarshal.CreateReadOnlySpanFromNullTerminated((byte*)expected))} {builder.ToString() == Marshal.PtrToStringAnsi(expected)}");
        Console.WriteLine($"{CodePage() > 0} {Narrow('a')} {(int)Narrow('€'):x}");
        CopyUtf8(bytes, "é€");
        Console.WriteLine(Convert.ToHexString(bytes, 0, 5));

        Console.WriteLine($"{div(17, 5).Remainder} {lldiv(1L << 40, 7).Quotient} {Bits(new Single { Value = 1 }):x} {ThroughCopy(new Three { A = 1, B = 1 }, 3)} {ldexp(1.5, 3)}");
        Console.WriteLine($"{PtInRect(new Rectangle { Right = 5, Bottom = 5 }, new Point { X = 1, Y = 4 })} {PtInRect(new Rectangle { Right = 5, Bottom = 5 }, new Point { X = 1, Y = 6 })}");
        Mixer mixer = (three, real, single, pair, fifth, sixth) => new() { Quotient = three.C + pair.Remainder + sixth.Remainder, Remainder = (long)(real + single.Value + fifth) };
        var mix = (delegate* unmanaged<Three, double, Single, WidePair, float, Pair, WidePair>)Marshal.GetFunctionPointerForDelegate(mixer);
        WidePair mixed = mix(new Three { C = 1 }, 10, new Single { Value = 200 }, new WidePair { Remainder = 20 }, 3000, new Pair { Remainder = 300 });
        GC.KeepAlive(mixer);
        Console.WriteLine($"{mixed.Quotient} {mixed.Remainder}");

        Console.WriteLine($"{SysStringLen("a\0b")} {SysAllocString("counted")} {StringFromCLSID(new Guid(1, 2, 3, new byte[8]))}");
        Try(() => IIDFromString("nonsense", out _));
        Try(() => Exactly());
        Try(NotBeside);
        Try(Absent);
        Console.WriteLine(Marshal.GetHRForException(new FormatException()).ToString("x"));
        Console.WriteLine($"{NativeLibrary.TryLoad("version", typeof(Program).Assembly, DllImportSearchPath.System32, out _)} {NativeLibrary.TryLoad("winmm", typeof(Program).Assembly, DllImportSearchPath.AssemblyDirectory, out _)}");
    }
}
