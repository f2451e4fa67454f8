// not under tsan: it starts a thread straight from the C library, which the sanitizer then does not know.
// Native code that calls C#: UnmanagedCallersOnly, and delegates to and from function pointers.
// system: linux: it uses pthreads and errno
using System.Runtime.InteropServices;

struct Mixed { public byte Tag; public double Value; }
struct Large { public long A, B, C; }
struct Named { public bool Flag; public string Name; public float Weight; }

static unsafe class Program
{
    delegate int Comparer(in int a, in int b);
    delegate IntPtr ThreadStart(IntPtr argument);
    delegate string Describe(string text, bool flag, Named named, ref Named changed, out string extra);
    delegate void Scale([In, Out, MarshalAs(UnmanagedType.LPArray, SizeParamIndex = 1)] double[] items, int count);
    delegate int Apply(Unary function, int argument);
    delegate int Unary(int argument);
    [UnmanagedFunctionPointer(CallingConvention.Cdecl, CharSet = CharSet.Unicode)] delegate int Wide(string text);
    [UnmanagedFunctionPointer(CallingConvention.Cdecl, SetLastError = true)] delegate int Close(int descriptor);

    [DllImport("libc")] static extern void qsort(int[] items, nint count, nint size, Comparer compare);
    [DllImport("libc")] static extern void qsort(int* items, nint count, nint size, delegate* unmanaged<int*, int*, int> compare);
    [DllImport("libc")] static extern int pthread_create(out nint thread, IntPtr attributes, ThreadStart start, IntPtr argument);
    [DllImport("libc")] static extern int pthread_join(nint thread, out IntPtr result);

    [UnmanagedCallersOnly] static int Descending(int* a, int* b) => *b - *a;
    [UnmanagedCallersOnly] static int FirstUnit(char* text) => text[0];
    [UnmanagedCallersOnly] static int Twice(delegate* unmanaged<int, int> function, int argument) => function(function(argument));

    [UnmanagedCallersOnly]
    static Large Combine(sbyte a, float b, Mixed c, Large d, ushort e, long f, long g, long h, long i, double j) =>
        new() { A = a + e, B = (long)(b + c.Value + j) + c.Tag, C = d.C + f + g + h + i };

    [UnmanagedCallersOnly]
    static int Guarded(int value)
    {
        try { throw new InvalidOperationException(value.ToString()); }
        catch (InvalidOperationException e) { return e.Message.Length; }
    }

    static T Through<T>(IntPtr function) where T : Delegate => Marshal.GetDelegateForFunctionPointer<T>(function);

    static void Sorting()
    {
        int[] items = [5, -3, 9, 0, 7];
        int calls = 0;
        qsort(items, items.Length, sizeof(int), (in int a, in int b) => { if (calls++ % 4 == 0) GC.Collect(); return a - b; });
        Console.WriteLine(string.Join(" ", items));
        fixed (int* first = items) qsort(first, items.Length, sizeof(int), &Descending);
        Console.WriteLine(string.Join(" ", items));
    }

    static void FunctionPointers()
    {
        delegate* unmanaged<sbyte, float, Mixed, Large, ushort, long, long, long, long, double, Large> combine = &Combine;
        Large sum = combine(-5, 0.5f, new Mixed { Tag = 200, Value = 10.25 }, new Large { C = 1000 }, 60000, 1, 2, 3, 4, 0.25);
        Console.WriteLine($"{sum.A} {sum.B} {sum.C} {((delegate* unmanaged<int, int>)&Guarded)(12345)}");

        Describe describe = (string text, bool flag, Named named, ref Named changed, out string extra) =>
        {
            changed = new Named { Flag = !changed.Flag, Name = changed.Name + "!", Weight = named.Weight };
            extra = named.Name;
            return $"{text.Length} {flag} {named.Flag}";
        };
        IntPtr pointer = Marshal.GetFunctionPointerForDelegate(describe);
        Console.WriteLine($"{pointer == Marshal.GetFunctionPointerForDelegate(describe)} {ReferenceEquals(Through<Describe>(pointer), describe)}");
        var raw = (delegate* unmanaged<byte*, int, Large, Large*, IntPtr*, IntPtr>)pointer;
        var changed = new Large { A = 1, B = Marshal.StringToCoTaskMemUTF8("old") };
        IntPtr extra, result;
        fixed (byte* text = "h\u00e9\0"u8, name = "name\0"u8)
            result = raw(text, 7, new Large { A = 256, B = (long)name, C = BitConverter.SingleToInt32Bits(2.5f) }, &changed, &extra);
        Console.WriteLine($"{Marshal.PtrToStringUTF8(result)} {Marshal.PtrToStringUTF8(extra)} {(int)changed.A} " +
                          $"{Marshal.PtrToStringUTF8((IntPtr)changed.B)} {BitConverter.Int32BitsToSingle((int)changed.C)}");

        Scale scale = (items, count) => { for (int i = 0; i < items.Length; i++) items[i] *= count; };
        double* values = stackalloc[] { 1.0, 2, 3 };
        ((delegate* unmanaged<double*, int, void>)Marshal.GetFunctionPointerForDelegate(scale))(values, 2);
        Console.WriteLine($"{values[0]} {values[1]} {values[2]}");
        GC.KeepAlive(describe);
        GC.KeepAlive(scale);
    }

    static void Delegates()
    {
        var twice = (IntPtr)(delegate* unmanaged<delegate* unmanaged<int, int>, int, int>)&Twice;
        Apply apply = Through<Apply>(twice);
        Console.WriteLine($"{apply(x => x * 3, 5)} {Marshal.GetFunctionPointerForDelegate(apply) == twice} {apply == Through<Apply>(twice)} {apply.Method.Name}");
        Console.WriteLine(Through<Wide>((IntPtr)(delegate* unmanaged<char*, int>)&FirstUnit)("\u20ac"));
        var close = Through<Close>(NativeLibrary.GetExport(NativeLibrary.Load("libc.so.6"), "close"));
        Console.WriteLine($"{(close + close)(-1)} {Marshal.GetLastPInvokeError()}");

        long total = 0;
        for (int i = 0; i < 3000; i++)
        {
            int addend = i;
            total += apply(x => x + addend, 0);
            if (i % 1000 == 0) GC.Collect();
        }
        Console.WriteLine(total);
    }

    static void ForeignThread()
    {
        int main = Environment.CurrentManagedThreadId;
        ThreadStart start = argument => { GC.Collect(); return Environment.CurrentManagedThreadId == main ? 0 : argument + 1; };
        pthread_create(out nint thread, 0, start, 41);
        pthread_join(thread, out IntPtr result);
        GC.KeepAlive(start);
        Console.WriteLine(result);
    }

    static void Main()
    {
        Sorting();
        FunctionPointers();
        Delegates();
        ForeignThread();
    }
}
