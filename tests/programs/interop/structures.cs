// Native layouts, and Marshal's conversions of whole structures.
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

struct Plain { public byte A; public long B; public short C; }
[StructLayout(LayoutKind.Sequential, Pack = 1)] struct Packed { public byte A; public bool B; public long C; }
[StructLayout(LayoutKind.Sequential, Size = 40)] struct Padded { public char A; }
[StructLayout(LayoutKind.Sequential, CharSet = CharSet.Unicode)] struct Wide { public char A; [MarshalAs(UnmanagedType.ByValTStr, SizeConst = 4)] public string B; public string C; }
[StructLayout(LayoutKind.Explicit)] struct Overlaid { [FieldOffset(0)] public bool A; [FieldOffset(0)] public int B; [FieldOffset(6)] public short C; }
[StructLayout(LayoutKind.Sequential)] class Base { public int A; public string? B; }
[StructLayout(LayoutKind.Sequential)] class Derived : Base { public bool C; }
[InlineArray(3)] struct Flags { bool first; }
struct Empty;
class Automatic { public int A = 0; }
struct HoldsList { public List<int> Items; }
delegate int Callback(int value);

struct Everything
{
    [MarshalAs(UnmanagedType.U1)] public bool Small;
    public char Letter;
    public DayOfWeek Day;
    [MarshalAs(UnmanagedType.ByValTStr, SizeConst = 6)] public string Fixed;
    [MarshalAs(UnmanagedType.LPUTF8Str)] public string Text;
    [MarshalAs(UnmanagedType.ByValArray, SizeConst = 2)] public Packed[] Items;
    [MarshalAs(UnmanagedType.ByValArray, SizeConst = 3, ArraySubType = UnmanagedType.I1)] public bool[] Bits;
    public Wide Nested;
    public Derived Embedded;
    public Callback Function;
    public decimal Amount;
    public DateTime When;
}

static class Program
{
    static void Size(Type type)
    {
        try { Console.WriteLine($"{type.Name} {Marshal.SizeOf(type)}"); }
        catch (ArgumentException) { Console.WriteLine($"{type.Name} has no native layout"); }
    }

    static void Main()
    {
        Type[] types = [typeof(Plain), typeof(Packed), typeof(Padded), typeof(Wide), typeof(Overlaid), typeof(Base), typeof(Derived),
                        typeof(Flags), typeof(Empty), typeof(Everything), typeof(bool), typeof(char), typeof(long), typeof(Guid), typeof(int*),
                        typeof(Automatic), typeof(HoldsList), typeof(string), typeof(int[]), typeof(DayOfWeek)];
        foreach (Type type in types) Size(type);
        Console.WriteLine(string.Join(" ", new[] { "Letter", "Day", "Fixed", "Text", "Items", "Bits", "Nested", "Embedded", "Function", "Amount", "When" }
                                               .Select(Marshal.OffsetOf<Everything>)));
        Console.WriteLine($"{Marshal.OffsetOf<Plain>("C")} {Marshal.OffsetOf<Derived>("C")}");

        var value = new Everything
        {
            Small = true, Letter = 'k', Day = DayOfWeek.Friday, Fixed = "too long", Text = "gr\u00fc\u00df",
            Items = [new Packed { A = 1, B = true, C = -2 }, new Packed { C = 3 }], Bits = [true, false, true],
            Nested = new Wide { A = '\u20ac', B = "abcdef", C = "wide" }, Embedded = new Derived { A = 4, B = "base", C = true },
            Function = x => x + 1, Amount = 1.25m, When = new DateTime(2001, 2, 3, 12, 0, 0),
        };
        IntPtr memory = Marshal.AllocHGlobal(Marshal.SizeOf<Everything>());
        Marshal.StructureToPtr(value, memory, false);
        Marshal.StructureToPtr(value, memory, true);
        GC.Collect();
        var copy = Marshal.PtrToStructure<Everything>(memory);
        Console.WriteLine($"{copy.Small} {copy.Letter} {copy.Day} {copy.Fixed} {copy.Text == value.Text} {copy.Items[0].B} {copy.Items[1].C} {string.Join(",", copy.Bits)}");
        Console.WriteLine($"{(int)copy.Nested.A} {copy.Nested.B} {copy.Nested.C} {copy.Embedded.A} {copy.Embedded.B} {copy.Embedded.C}");
        Console.WriteLine($"{copy.Function == value.Function} {copy.Amount} {copy.When == value.When}");
        Marshal.DestroyStructure<Everything>(memory);

        Marshal.StructureToPtr(default(Everything), memory, false);
        copy = Marshal.PtrToStructure<Everything>(memory);
        Console.WriteLine($"[{copy.Fixed}] {copy.Text == null} {copy.Items.Length} {copy.Embedded.A} {copy.Function == null} {copy.When.Year}");
        try { Marshal.StructureToPtr(value with { Bits = [true] }, memory, false); }
        catch (ArgumentException) { Console.WriteLine("array too short"); }

        Marshal.StructureToPtr(new Plain { A = 1, B = 2, C = 3 }, memory, false);
        Console.WriteLine($"{Marshal.ReadInt64(memory, 8)} {Marshal.PtrToStructure<Plain>(memory).C}");
        Marshal.FreeHGlobal(memory);
    }
}
