// An instance crosses as its own class, not as the parameter's, and a base class takes room like a first field.
using System.Runtime.InteropServices;

[StructLayout(LayoutKind.Sequential)] class Short { public int Id; public bool Flag; }
[StructLayout(LayoutKind.Sequential)] class Long : Short { public int A, B, C, D, E, F; }
[StructLayout(LayoutKind.Sequential)] class Named : Short { public string Name = "named"; }
class Automatic { }
[StructLayout(LayoutKind.Sequential)] class Unmarshallable : Short { public Automatic? Other = null; }

[StructLayout(LayoutKind.Sequential, Size = 16)] class Header { }
[StructLayout(LayoutKind.Sequential)] class Packet : Header { public int Length; }
[StructLayout(LayoutKind.Sequential)] class Empty { }
[StructLayout(LayoutKind.Sequential)] class AfterEmpty : Empty { public bool Flag; }
[StructLayout(LayoutKind.Sequential)] class Aligned { public long Wide; }
[StructLayout(LayoutKind.Sequential, Pack = 1)] class Packed : Aligned { public byte Narrow; }
[StructLayout(LayoutKind.Sequential)] class Chain { public Chain? Next; }

static unsafe class Program
{
    [DllImport("libc", EntryPoint = "memcpy")] static extern nint Fill([In, Out] Short target, int[] source, nint size);
    [DllImport("libc", EntryPoint = "memcpy")] static extern nint Overwrite([Out] Short target, int[] source, nint size);
    [DllImport("libc", EntryPoint = "memcpy")] static extern nint Read(int[] target, Short source, nint size);
    [DllImport("libc", EntryPoint = "bsearch")]
    static extern nint Visit([In] ref Short key, nint items, nint count, nint size, Visitor visit);

    delegate int Visitor(int** key, nint item);
    delegate Short Maker();

    static void Show(string label, Func<object> action)
    {
        try { Console.WriteLine($"{label}: {action()}"); }
        catch (Exception e) { Console.WriteLine($"{label}: {e.GetType().Name}"); }
    }

    static void Main()
    {
        int[] numbers = [1, 1, 42, 43, 44, 45, 46, 47];
        Long first = new(), second = new();
        Fill(first, numbers, 32);
        Overwrite(second, numbers, 32);
        Console.WriteLine($"{first.Id} {first.Flag} {first.A} {first.F} {second.F}");

        Read(numbers, new Long { F = 9 }, 32);
        Short variable = new Long { F = 10 };
        Visit(ref variable, 1, 1, 1, (key, _) => { Console.WriteLine($"{numbers[7]} {(*key)[7]}"); return 0; });

        Maker maker = () => new Long { F = 11 };
        int* made = ((delegate* unmanaged<int*>)Marshal.GetFunctionPointerForDelegate(maker))();
        Console.WriteLine(made[7]);
        NativeMemory.Free(made);
        GC.KeepAlive(maker);

        Show("a string in the derived class", () => Read(numbers, new Named(), 16) != 0);
        Show("a derived class that cannot cross", () => Read(numbers, new Unmarshallable(), 4));
        Show("after a Size", () => (Marshal.SizeOf<Packet>(), Marshal.OffsetOf<Packet>("Length")));
        Show("after nothing", () => (Marshal.SizeOf<AfterEmpty>(), Marshal.OffsetOf<AfterEmpty>("Flag")));
        Show("Pack lowers the base's alignment", () => Marshal.SizeOf<Packed>());
        Show("a class that holds itself", () => Marshal.SizeOf<Chain>());
    }
}
