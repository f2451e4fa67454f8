// not under asan: it mixes the C library's own allocator with the one that the sanitizer puts in its place.
// not under tsan: for the same reason.
// SafeHandle, NativeLibrary and resolvers, and the stubs that LibraryImport generates.
// system: linux: it is about the names of shared objects
using System.Reflection;
using System.Runtime.InteropServices;
using System.Runtime.Loader;

sealed class Memory() : SafeHandle(0, true)
{
    public override bool IsInvalid => handle == 0;
    protected override bool ReleaseHandle() { Console.WriteLine("released"); Marshal.FreeHGlobal(handle); return true; }
}

sealed class Critical() : CriticalHandle(0)
{
    public override bool IsInvalid => handle == 0;
    protected override bool ReleaseHandle() { Marshal.FreeHGlobal(handle); return true; }
}

static partial class Program
{
    delegate int Comparer(IntPtr a, IntPtr b);

    [DllImport("libc")] static extern Memory strdup(string text);
    [DllImport("libc")] static extern nint strlen(Memory text);
    [DllImport("libc")] static extern nint strlen(Critical text);
    [DllImport("libc")] static extern nint strlen(HandleRef text);
    [DllImport("libc", EntryPoint = "strdup")] static extern Critical Duplicate(string text);
    [DllImport("libc")] static extern int posix_memalign(out Memory memory, nint alignment, nint size);
    [DllImport("libc")] static extern void qsort(Memory items, nint count, nint size, Comparer compare);
    [DllImport("alias")] static extern int abs(int value);
    [DllImport("last-resort")] static extern long labs(long value);

    [LibraryImport("libc", StringMarshalling = StringMarshalling.Utf8, SetLastError = true)] private static partial int access(string path, int mode);
    [LibraryImport("libc", EntryPoint = "strlen")] private static partial nint Length(Memory text);
    [LibraryImport("libc")] private static partial IntPtr memset(Span<byte> bytes, int value, nint size);

    static void Fails(Action action)
    {
        try { action(); Console.WriteLine("no failure"); }
        catch (Exception e) { Console.WriteLine(e.GetType().Name); }
    }

    static void Handles()
    {
        Memory text = strdup("ba");
        Console.WriteLine($"{strlen(text)} {Length(text)} {strlen(new HandleRef(text, text.DangerousGetHandle()))}");
        qsort(text, 2, 1, (a, b) => { text.Dispose(); Console.WriteLine("disposed during the call"); return 0; });
        Fails(() => strlen(text));
        Fails(() => strlen((Memory)null!));
        posix_memalign(out Memory aligned, 256, 8);
        Console.WriteLine(aligned.DangerousGetHandle() % 256);
        aligned.Dispose();
        using Critical critical = Duplicate("four");
        Console.WriteLine(strlen(critical));
    }

    static void Libraries()
    {
        Assembly self = typeof(Program).Assembly;
        IntPtr libc = NativeLibrary.Load("libc", self, null);
        Console.WriteLine($"{NativeLibrary.TryGetExport(libc, "abs", out _)} {NativeLibrary.TryGetExport(libc, "absent", out _)} " +
                          $"{NativeLibrary.TryLoad("/no/such.so", out _)} {NativeLibrary.TryLoad("absent", self, null, out _)}");
        Fails(() => NativeLibrary.Load("/no/such.so"));
        Fails(() => NativeLibrary.GetExport(libc, "absent"));
        Console.WriteLine(NativeLibrary.GetExport(NativeLibrary.GetMainProgramHandle(), "abs") == NativeLibrary.GetExport(libc, "abs"));

        Fails(() => abs(-1));
        NativeLibrary.SetDllImportResolver(self, (name, _, _) => name == "alias" ? libc : 0);
        AssemblyLoadContext.Default.ResolvingUnmanagedDll += (_, name) => name == "last-resort" ? libc : 0;
        Console.WriteLine($"{abs(-3)} {labs(-4)}");
        NativeLibrary.Free(NativeLibrary.Load("libm.so.6"));
    }

    static void Main()
    {
        access("/no/such/file", 0);  // dotnet overwrites errno while it binds the first call
        Console.WriteLine($"{access("/no/such/file", 0)} {Marshal.GetLastPInvokeError()}");
        Span<byte> bytes = stackalloc byte[4];
        memset(bytes[1..], 7, 2);
        Console.WriteLine(Convert.ToHexString(bytes));
        Handles();
        Libraries();
    }
}
