// What the generated C# uses: random values, and the transcript that it shares with harness.c.
global using System;
global using System.Numerics;
global using System.Runtime.CompilerServices;
global using System.Runtime.InteropServices;
global using System.Runtime.Intrinsics;
global using System.Text;
global using static Harness;

#pragma warning disable

enum Small : byte { }
enum Large : long { }
delegate int Unary(int value);

struct Pair<T> where T : unmanaged
{
    public T First, Second;
    public override string ToString() => Fields([First, Second]);
}

[StructLayout(LayoutKind.Auto)]
struct Automatic { public int Value; }

sealed class Safe() : SafeHandle(-1, true)
{
    public static Safe Make()
    {
        Safe made = new() { handle = 100 + Below(100) };
        if (Below(25) == 0) made.Dispose();
        return Below(25) == 0 ? null : made;
    }

    public override bool IsInvalid => handle == -1;
    protected override bool ReleaseHandle() => true;

    /// Closing it shows whether a call has left it leased.
    public override string ToString()
    {
        Dispose();
        return $"safe {handle} {IsClosed}";
    }
}

sealed class Critical() : CriticalHandle(-1)
{
    public static Critical Make() => Below(25) == 0 ? null : new() { handle = 200 + Below(100) };
    public override bool IsInvalid => handle == -1;
    protected override bool ReleaseHandle() => true;
    public override string ToString() => $"critical {handle}";
}

static unsafe class Harness
{
    static readonly nint library = NativeLibrary.Load("libcases.so");
    static readonly Unary increment = value => value + 1;
    static readonly string[] texts = ["", "x", "text", "some more words", "né", "€5", "a\0b", "\U0001F525", null];
    static ulong state;
    static bool onlyValid;

    [DllImport("cases")] static extern void start_case(int seed);
    [DllImport("cases")] static extern sbyte* case_transcript();
    [DllImport("cases")] static extern void note(byte* text);

    /// Prints one line for each case, from the one whose index is the argument.
    public static void RunAll(string[] arguments, (int Seed, Action Run)[] cases)
    {
        for (int n = int.Parse(arguments[0]); n < cases.Length; n++)
        {
            start_case(cases[n].Seed);
            (state, onlyValid) = ((ulong)cases[n].Seed, false);
            Try(cases[n].Run);
            Console.WriteLine(new string(case_transcript()));
        }
    }

    static void Try(Action action)
    {
        try { action(); }
        catch (Exception error) { Note(error); }
    }

    public static nint Export(string name) => NativeLibrary.GetExport(library, name);

    public static void CallBack(string name, nint function)
    {
        onlyValid = true;
        ((delegate* unmanaged<nint, void>)Export(name))(function);
    }

    public static int Below(int limit)
    {
        state = state * 2862933555777941757 + 3037000493;
        return (int)(state >> 33) % limit;
    }

    public static T Bits<T>() where T : unmanaged
    {
        T value = default;
        for (int i = 0; i < sizeof(T); i++) ((byte*)&value)[i] = (byte)Below(256);
        return value;
    }

    public static bool Truth() => Below(2) == 0;
    public static char Letter() => (char)('A' + Below(26));
    public static char Character() => Below(10) != 0 || onlyValid ? Letter() : "é€"[Below(2)];
    public static string Text() => texts[Below(texts.Length)];
    public static decimal Money() =>
        new(Below(1000000), 0, Below(30) == 0 && !onlyValid ? 9 : 0, Truth(), (byte)Below(7));
    public static Unary Function() => Sometimes(increment);
    public static T Sometimes<T>(T value) where T : class => Below(8) == 0 ? null : value;
    public static int About(int length) => length + (Below(20) == 0 && !onlyValid ? -1 : Below(5) / 4);
    public static StringBuilder Builder() => Sometimes(new StringBuilder(TextOfSize(14), 16));

    public static DateTime Date() =>
        Below(20) != 0 ? new DateTime(1850, 1, 1).AddHours(Below(2000000)) : new(onlyValid ? 0 : Below(2) * 1L << 50);

    /// A text that may be too long for that many bytes. .NET cuts it by characters, and throws if it still is.
    public static string TextOfSize(int size)
    {
        string text = Text();
        return onlyValid && text != null && !Ascii.IsValid(text) && size < 8 ? "ascii" : text;
    }

    public static T[] Items<T>(int length, Func<T> make) => Sometimes(Refill(new T[length], make));

    public static T[] Refill<T>(T[] items, Func<T> make)
    {
        for (int i = 0; i < items?.Length; i++) items[i] = make();
        return items;
    }

    static string Hex<T>(T value) where T : unmanaged => Convert.ToHexString(new ReadOnlySpan<byte>(&value, sizeof(T)));

    public static string Show(object value) => value switch
    {
        null => "null",
        float x => Hex(x),
        double x => Hex(x),
        Half x => Hex(x),
        NFloat x => Hex(x),
        Vector2 x => Hex(x),
        Vector3 x => Hex(x),
        Vector128<float> x => Hex(x),
        decimal x => Hex(x),
        char x => Hex(x),
        ushort x => Hex(x), // dotnet puts a ushort[] in a ByValArray field of wide characters
        bool x => Hex(x),
        DateTime x => Hex(x),
        string x => '"' + Convert.ToHexString(MemoryMarshal.AsBytes(x.AsSpan())),
        StringBuilder x => $"{Show(x.ToString())} in {x.Capacity}",
        Unary x => $"{x(5)} {ReferenceEquals(x, increment)}",
        Exception x => x.GetType().Name,
        Array x => Elements(x),
        _ => value.ToString(),
    };

    static string Elements(Array array)
    {
        string shown = "[";
        foreach (object item in array) shown += Show(item) + " ";
        return shown + "]";
    }

    public static string Fields(object[] values, string inherited = "") => inherited + Elements(values);
    public static void Note(object value) => Say(Show(value));

    public static void Say(string words)
    {
        fixed (byte* text = Encoding.UTF8.GetBytes(words + "\0")) note(text);
    }

    /// Every operation of `Marshal` on a type. `size` and `offsets` are what the generator expects, or -1.
    public static void Structure<T>(Func<T> make, string name, int size, (string Field, int Offset)[] offsets)
    {
        var step = (delegate* unmanaged<int, nint, void>)Export(name);
        byte[] bytes = GC.AllocateArray<byte>(Math.Max(size, 16000) + 64, pinned: true);
        nint memory = Marshal.UnsafeAddrOfPinnedArrayElement(bytes, 0);
        Try(() => Expect(size, Marshal.SizeOf<T>()));
        foreach (var (field, offset) in offsets) Try(() => Expect(offset, (int)Marshal.OffsetOf<T>(field)));
        T value = make();
        Try(() =>
        {
            Array.Fill(bytes, (byte)0xEE);
            Marshal.StructureToPtr(value, memory, false);
            step(0, memory);
            Note(bytes.AsSpan(Marshal.SizeOf<T>()).IndexOfAnyExcept((byte)0xEE));
            Note(bytes.AsSpan(0, Marshal.SizeOf<T>()).IndexOf([(byte)0xEE, (byte)0xEE, (byte)0xEE, (byte)0xEE]));
            Try(() => Note(Marshal.PtrToStructure<T>(memory)));
            Marshal.StructureToPtr(make(), memory, true);
            step(0, memory);
            Marshal.DestroyStructure<T>(memory);
            step(0, memory);
        });
        Array.Clear(bytes);
        step(1, memory);
        Try(() => Note(Marshal.PtrToStructure<T>(memory)));
        if (!typeof(T).IsValueType) Try(() => { Marshal.PtrToStructure(memory, value); Note(value); });
        Try(() => Marshal.DestroyStructure<T>(memory));
    }

    static void Expect(int expected, int actual) =>
        Say(expected == actual || expected < 0 ? $"{actual}" : $"WRONG MODEL: {actual}");
}
