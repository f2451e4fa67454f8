// Declarations that the generator in tests/differential/marshalling does not write.
// not under asan: kiln frees what libc's own allocator gave, which is not the sanitizer's
// system: linux: it depends on glibc's allocator
#pragma warning disable 618, 649
using System.Runtime.InteropServices;

struct Grid { [MarshalAs(UnmanagedType.ByValArray, SizeConst = 4)] public short[,] Cells; }
struct Price { [MarshalAs(UnmanagedType.Currency)] public decimal Value; }
struct Padded { [MarshalAs(UnmanagedType.U1)] public bool Flag; public int Number; }
unsafe struct Flags { public fixed bool Items[8]; public fixed char Letters[4]; }
unsafe struct Pointers { public int* Data; public delegate* unmanaged<void> Function; public bool Flag; }
struct Generic<T> { public T Value; }
struct HoldsGeneric { public Generic<bool> Flag; public int? Number; }

sealed class Unconstructible(int unused) : SafeHandle(unused, false)
{
    public override bool IsInvalid => true;
    protected override bool ReleaseHandle() => true;
}

static unsafe class Program
{
    delegate void Handler();
    delegate void Impossible(List<int> items);

    [DllImport("libc", EntryPoint = "memcpy")]
    static extern nint Peek(out nint copy, [MarshalAs(UnmanagedType.LPStruct)] ref Guid source, nint size);
    [DllImport("libc", EntryPoint = "memset")] [return: MarshalAs(UnmanagedType.LPStruct)]
    static extern Guid GuidAt(byte* bytes, int value, nint size);
    [DllImport("libc")] static extern long labs([MarshalAs(UnmanagedType.Currency)] decimal value);
    [DllImport("libc", EntryPoint = "labs")] static extern long Handle(HandleRef value);
    [DllImport("libc", EntryPoint = "labs")] static extern long HandleByReference(ref HandleRef value);
    [DllImport("libc", EntryPoint = "labs")] static extern HandleRef HandleResult(long value);
    [DllImport("libc", EntryPoint = "labs")] static extern SafeHandle AbstractResult(long value);
    [DllImport("libc", EntryPoint = "labs")] static extern Unconstructible UnconstructibleResult(long value);
    [DllImport("libc", EntryPoint = "abs")] static extern int Blittable(Generic<int> value);
    [DllImport("libc", EntryPoint = "abs")] static extern int NotBlittable(Generic<bool> value);
    [DllImport("libc", EntryPoint = "abs")] static extern int Nullable(int? value);
    [DllImport("libc", EntryPoint = "strlen")] static extern nint Span(Span<byte> value);
    [DllImport("libc")] static extern nint memset([In, Out] ArrayWithOffset bytes, int value, nint count);
    [DllImport("libc", EntryPoint = "memset")] static extern nint InOnly(ArrayWithOffset bytes, int value, nint count);
    [DllImport("libc", EntryPoint = "memset")] static extern nint Square([In, Out] bool[,] cells, int value, nint count);
    [DllImport("libc", EntryPoint = "memset")] static extern nint Addresses(int*[] items, int value, nint count);
    [DllImport("libc")] static extern nint strlen(char[] text);
    [DllImport("libc", EntryPoint = "posix_memalign")]
    static extern int Allocate([MarshalAs(UnmanagedType.LPArray, SizeParamIndex = 1, SizeConst = 1)] out byte[] bytes, nint alignment, nint size);
    [DllImport("libc", EntryPoint = "posix_memalign")]
    static extern int Unsized(out byte[] bytes, nint alignment, nint size);
    [DllImport("libc", EntryPoint = "abs")]
    static extern int Counted(int value, [MarshalAs(UnmanagedType.LPArray, SizeParamIndex = 0)] ref byte[] bytes);
    [DllImport("libc", EntryPoint = "abs")]
    static extern int CountedByNothing(int value, [MarshalAs(UnmanagedType.LPArray, SizeParamIndex = 2)] byte[] bytes);

    static void Show(string label, Func<object> action)
    {
        try { Console.WriteLine($"{label}: {action()}"); }
        catch (Exception e) { Console.WriteLine($"{label}: {e.GetType().Name}"); }
    }

    static string Bytes<T>(T value) where T : notnull
    {
        byte[] bytes = new byte[Marshal.SizeOf<T>()];
        Array.Fill(bytes, (byte)0xEE);
        fixed (byte* start = bytes) Marshal.StructureToPtr(value, (nint)start, false);
        return Convert.ToHexString(bytes);
    }

    static void Main()
    {
        Show("ref LPStruct is a Guid**", () => { Guid guid = new(7, 0, 0, new byte[8]); Peek(out nint first, ref guid, 8); return first != 7; });
        Show("an LPStruct result is a Guid*", () => { byte* bytes = stackalloc byte[16]; return GuidAt(bytes, 1, 16); });
        Show("Currency", () => (labs(1.5m), Bytes(new Price { Value = -1 })));
        Show("padding", () => Bytes(new Padded { Flag = true, Number = 2 }));
        Show("two dimensions in place", () => Bytes(new Grid { Cells = new short[,] { { 1, 2 }, { 3, 4 } } }));
        Show("fixed buffers that are not blittable", () => { Flags flags = new(); flags.Items[0] = flags.Items[5] = true; flags.Letters[0] = flags.Letters[1] = 'a'; return Bytes(flags); });
        Show("pointers", () => Bytes(new Pointers { Data = (int*)1, Function = (delegate* unmanaged<void>)2, Flag = true }));
        Show("generic fields", () => Bytes(new HoldsGeneric { Flag = new() { Value = true }, Number = 3 }));
        Show("generic parameter", () => Blittable(new() { Value = -4 }));
        Show("generic parameter that is not blittable", () => NotBlittable(default));
        Show("Nullable", () => Nullable(1));
        Show("Span", () => Span([0]));

        Show("HandleRef", () => Handle(new HandleRef("owner", -5)));
        Show("ref HandleRef", () => { HandleRef handle = default; return HandleByReference(ref handle); });
        Show("HandleRef result", () => HandleResult(1));
        Show("abstract handle", () => AbstractResult(1));
        Show("handle without a constructor", () => UnconstructibleResult(1));

        Show("ArrayWithOffset", () => { byte[] bytes = new byte[4]; memset(new(bytes, 2), 7, 2); return Convert.ToHexString(bytes); });
        Show("ArrayWithOffset without [In, Out]", () => InOnly(new(new byte[1], 0), 0, 0));
        Show("two dimensions", () => { bool[,] cells = new bool[2, 2]; Square(cells, 1, 12); return (cells[1, 0], cells[1, 1]); });
        Show("array of pointers", () => { int*[] items = new int*[2]; Addresses(items, 1, 9); return (nint)items[1]; });
        Show("characters are UTF-8", () => strlen(['é', '€', 'c', '\0']));
        Show("SizeConst adds to the parameter", () => { Allocate(out byte[] bytes, 16, 40); return bytes.Length; });
        Show("no size", () => { Unsized(out byte[] bytes, 16, 40); return bytes.Length; });
        Show("negative size", () => { byte[] bytes = [1]; return Counted(-1, ref bytes); });
        Show("size from no parameter", () => CountedByNothing(1, []));

        // A delegate type has a plan for calls, and never a layout.
        Marshal.GetFunctionPointerForDelegate(new Handler(() => { }));
        Show("size of a delegate", () => Marshal.SizeOf(typeof(Handler)));
        Show("a callback that is never called", () => Marshal.GetFunctionPointerForDelegate(new Impossible(_ => { })) != 0);
        Show("a function that cannot be called", () => Marshal.GetDelegateForFunctionPointer<Impossible>(1));
    }
}
