// With marshalling off, bool and char cross as their own bytes, and references are refused.
// system: linux: it passes a complex number as System V does
using System.Runtime.InteropServices;

[assembly: System.Runtime.CompilerServices.DisableRuntimeMarshalling]

struct Pair { public bool Flag; public char Letter; }
[StructLayout(LayoutKind.Explicit)] struct Either { [FieldOffset(0)] public float Real; [FieldOffset(0)] public int Bits; }
unsafe struct Floats { public fixed float Items[2]; }

static unsafe class Program
{
    [DllImport("libc", EntryPoint = "abs")] static extern bool LowByte(int value);
    [DllImport("libc", EntryPoint = "abs")] static extern char Same(char value);
    [DllImport("libc", EntryPoint = "abs")] static extern Pair Split(int value);
    [DllImport("libc", EntryPoint = "abs")] static extern Either Magnitude(Either value);
    [DllImport("libm.so.6")] static extern float cabsf(Floats value);
    [DllImport("libc")] static extern nint strlen(string text);

    static void Main()
    {
        Pair pair = Split(0x20AC0001);
        Floats sides;
        (sides.Items[0], sides.Items[1]) = (5, 12);
        Console.WriteLine($"{LowByte(256)} {(int)Same('\u20ac')} {pair.Flag} {(int)pair.Letter} {Magnitude(new Either { Bits = -7 }).Bits} {cabsf(sides)}");
        Console.WriteLine(((delegate* unmanaged<int, bool>)NativeLibrary.GetExport(NativeLibrary.Load("libc.so.6"), "abs"))(256));
        try { strlen(""); }
        catch (MarshalDirectiveException) { Console.WriteLine("refused"); }
    }
}
