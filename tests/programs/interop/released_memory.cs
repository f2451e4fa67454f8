// Conversions free what they allocate, and let go of handles, whether or not one of them throws.
// not on dotnet: it corrupts its heap on the third case
// system: linux: it measures glibc's allocator
#pragma warning disable 618, 649
using System.Runtime.InteropServices;
using System.Text;

struct Message
{
    public string Text;
    [MarshalAs(UnmanagedType.BStr)] public string Counted;
    [MarshalAs(UnmanagedType.ByValArray, SizeConst = 2)] public string[] Lines;
}

struct Dated { public string Before; public DateTime When; public string After; }
[StructLayout(LayoutKind.Explicit)] struct Union { [FieldOffset(0)] public string First; [FieldOffset(0)] public string Same; }
[StructLayout(LayoutKind.Sequential)] class Base { public bool Flag; }
[StructLayout(LayoutKind.Sequential)] class Derived : Base { public string Text = Program.Large; }
struct MallocCounts { public nuint Arena, FreeChunks, SmallChunks, Mappings, MappedBytes, Unused, SmallBytes, UsedBytes, FreeBytes, Top; }

sealed class Handle() : SafeHandle(0, true)
{
    public static int Released;
    public static Handle Of(nint value) => new() { handle = value };
    public override bool IsInvalid => handle == 0;
    protected override bool ReleaseHandle() => ++Released != 0;
}

static unsafe class Program
{
    public static readonly string Large = new('x', 1 << 17);

    // Each of these ignores its arguments.
    [DllImport("libc", EntryPoint = "getpid")] static extern int Take(string text, Message message, StringBuilder builder);
    [DllImport("libc", EntryPoint = "getpid")] static extern int Take(ref string text, ref Message message, [In, Out] Message[] messages);
    [DllImport("libc", EntryPoint = "getpid")] static extern int Take(Base instance, [In] ref Base variable, Union union);
    [DllImport("libc", EntryPoint = "getpid")] static extern int Take(Handle handle, Message message);
    [DllImport("libc", EntryPoint = "getpid")]
    static extern int Take([MarshalAs(UnmanagedType.LPArray, SizeConst = 2)] ref string[] lines);
    [DllImport("libc", EntryPoint = "toupper", PreserveSig = false)] static extern void Fail(int status, string text, ref Message message);
    [DllImport("libc")] static extern string strdup(string text);
    [DllImport("libc")] static extern MallocCounts mallinfo2();

    delegate void Dates(ref Dated first, out string second);
    delegate void Replace(ref string text, [In, Out, MarshalAs(UnmanagedType.LPArray, SizeConst = 2)] string[] lines);
    delegate void Spell([Out, MarshalAs(UnmanagedType.LPArray, SizeConst = 2)] char[] letters);
    delegate void Open(ref Dated dated, out Handle handle);

    /// Leaves a date that cannot be converted, and something that the caller must free.
    [UnmanagedCallersOnly]
    static void Spoil(double* dated, nint* second)
    {
        dated[1] = double.MaxValue;
        *second = Marshal.StringToCoTaskMemUTF8(Large);
    }

    [UnmanagedCallersOnly]
    static void SpoilWithHandle(double* dated, nint* handle) => (dated[1], *handle) = (double.MaxValue, 5);

    static long BytesInUse()
    {
        MallocCounts counts = mallinfo2();
        return (long)(counts.UsedBytes + counts.MappedBytes);
    }

    /// One string left behind each time would be at least 13 MB, more than the runtime's own tables grow by.
    /// A sanitizer counts nothing here, and finds leaks itself.
    static void Check(string label, Action action)
    {
        string outcome = "returns";
        long before = 0;
        for (int i = 0; i < 110; i++)
        {
            if (i == 10) before = BytesInUse();
            try { action(); }
            catch (Exception e) { outcome = e.GetType().Name; }
        }
        Console.WriteLine($"{label}: {outcome}{(BytesInUse() - before > 8 << 20 ? ", and leaks" : "")}");
    }

    static void Main()
    {
        string text = Large;
        string[] lines = [Large, Large];
        Message good = new() { Text = Large, Counted = Large, Lines = lines }, bad = good with { Lines = [Large] };
        Base instance = new Derived();
        Dated dated = new() { Before = Large, After = Large };
        Check("by value", () => Take(Large, good, new StringBuilder(Large)));
        Check("by reference", () => Take(ref text, ref good, [good, good]));
        Check("a derived class and a union", () => Take(instance, ref instance, new Union { First = Large }));
        Check("an array by reference", () => Take(ref lines));
        Check("a result", () => strdup(Large));
        Check("a later field throws", () => Take(Large, bad, new StringBuilder()));
        Check("a later element throws", () => Take(ref text, ref good, [good, bad]));
        Check("the call fails", () => Fail(unchecked((int)0x80070057), Large, ref good));

        var spoil = Marshal.GetDelegateForFunctionPointer<Dates>((nint)(delegate* unmanaged<double*, nint*, void>)&Spoil);
        Check("copying back throws", () => spoil(ref dated, out _));

        Replace replace = (ref string text, string[] lines) => text = lines[0] = Large;
        var throughC = (delegate* unmanaged<ref string, nint*, void>)Marshal.GetFunctionPointerForDelegate(replace);
        nint* memory = stackalloc nint[4];
        Check("a callback replaces strings", () =>
        {
            (memory[0], memory[1]) = (Marshal.StringToCoTaskMemUTF8(Large), Marshal.StringToCoTaskMemUTF8(Large));
            throughC(ref text, memory);
            Marshal.FreeCoTaskMem(memory[0]);
            Marshal.FreeCoTaskMem(memory[1]);
        });
        GC.KeepAlive(replace);

        Spell spell = letters => letters.AsSpan().Fill('\u20ac');
        long spelled = 0;
        ((delegate* unmanaged<long*, void>)Marshal.GetFunctionPointerForDelegate(spell))(&spelled);
        Console.WriteLine($"a callback stays within C's two bytes: {spelled:X}");
        GC.KeepAlive(spell);

        Check("StructureToPtr throws", () => Marshal.StructureToPtr(bad, (nint)memory, false));
        Check("StructureToPtr replaces", () => Marshal.StructureToPtr(good, (nint)memory, true));
        Marshal.DestroyStructure<Message>((nint)memory);

        nint getpid = NativeLibrary.GetExport(NativeLibrary.Load("libc.so.6"), "getpid");
        var open = Marshal.GetDelegateForFunctionPointer<Open>((nint)(delegate* unmanaged<double*, nint*, void>)&SpoilWithHandle);
        Check("a handle before a throw", () => { using Handle handle = Handle.Of(1); Take(handle, bad); });
        Check("the same by pointer", () => { using Handle handle = Handle.Of(1); ((delegate* unmanaged<Handle, Message, int>)getpid)(handle, bad); });
        Check("a new handle after a throw", () =>
        {
            Handle? handle = null;
            try { open(ref dated, out handle); }
            finally { handle!.Dispose(); }
        });
        Console.WriteLine($"{Handle.Released} handles released");
    }
}
