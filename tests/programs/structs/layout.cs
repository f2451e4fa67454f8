// Explicit, packed and sized layouts, fixed buffers and inline arrays.
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

[StructLayout(LayoutKind.Explicit)]
struct Union { [FieldOffset(0)] public long Whole; [FieldOffset(0)] public double Real; [FieldOffset(0)] public int Low; [FieldOffset(4)] public float High; [FieldOffset(3)] public short Astride; }
[StructLayout(LayoutKind.Explicit)] struct Tagged { [FieldOffset(8)] public string Text; [FieldOffset(8)] public object Any; [FieldOffset(1)] public int Tag; }
[StructLayout(LayoutKind.Explicit)] class Overlaid { [FieldOffset(0)] public uint Word; [FieldOffset(1)] public byte Second; }
[StructLayout(LayoutKind.Sequential, Pack = 1)] struct Packed { public byte A; public long B; public short C; }
[StructLayout(LayoutKind.Sequential, Pack = 2)] struct Packed2 { public byte A; public long B; public byte C; }
[StructLayout(LayoutKind.Sequential, Size = 21)] struct Sized { public byte A; }
struct Padded { public byte A; public long B; public byte C; }
struct Aligned { public byte A; public Int128 B; }
unsafe struct Buffer { public short Count; public fixed int Items[5]; }
[InlineArray(4)] struct Four<T> { T first; }

static unsafe class Program
{
    [MethodImpl(MethodImplOptions.NoInlining)] static T Pass<T>(T value) => value;

    static void Main()
    {
        Union union = default;
        union.Real = 1;
        union.Low = -1;
        union.Astride = 0x1234;
        union = Pass(union);
        Console.WriteLine($"{union.Whole:x} {union.High} {new Overlaid { Word = 0xAABBCCDD }.Second:x}");

        Tagged tagged = Pass(new Tagged { Text = new string('t', 2), Tag = -5 });
        Packed packed = Pass(new Packed { A = 1, B = -2, C = 3 });
        Console.WriteLine($"{tagged.Any} {tagged.Tag} {packed.B} {(byte*)&packed.C - (byte*)&packed}");
        Console.WriteLine($"{sizeof(Union)} {sizeof(Packed)} {sizeof(Packed2)} {sizeof(Sized)} {sizeof(Padded)} {sizeof(Aligned)} {sizeof(Buffer)} {sizeof(Four<Packed>)} {sizeof(Four<Padded>)} {sizeof(long?)}");

        Sized sized = default;
        ((byte*)&sized)[20] = 42;
        Sized copy = Pass(sized);
        Buffer buffer = default;
        for (int i = 0; i < 5; i++) buffer.Items[i] = i * i;
        Buffer other = Pass(buffer);
        buffer.Items[4] = 0;
        Console.WriteLine($"{((byte*)&copy)[20]} {other.Items[4]} {buffer.Items[3]}");

        var boxes = new StrongBox<Four<(int, string)>>();
        for (int i = 0; i < 4; i++) boxes.Value[i] = (i, new string('x', i + 1));
        GC.Collect();
        for (int i = 0; i < 2000; i++) Pass(new string('y', i & 3));
        Four<Four<byte>> grid = default;
        grid[3][2] = 9;
        Four<int> small = default;
        small[3] = 8;
        foreach (var item in Pass(boxes.Value)) Console.Write(item);
        Console.WriteLine($" {Pass(grid)[3][2]} {Pass(small)[3]}");
        try { small[Pass(4)] = 1; } catch (IndexOutOfRangeException) { Console.WriteLine("range"); }
    }
}
