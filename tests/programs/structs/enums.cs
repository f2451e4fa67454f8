// Enums of every width: names, flags, parsing, comparison and use as keys.
[Flags] enum Access : ushort { None = 0, Read = 1, Write = 2, Both = 3, Top = 0x8000 }
enum Signed : sbyte { Low = -128, Zero = 0, High = 127 }
enum Huge : ulong { One = 1, Top = 1UL << 63 }
class Outer<T> { public enum Inner { A, B } }

static class Program
{
    static string Describe<T>(T a, T b) where T : struct, Enum =>
        $"{a} {a:D} {a:X} {a.Equals(b)} {Math.Sign(a.CompareTo(b))} {Math.Sign(Comparer<T>.Default.Compare(a, b))} {EqualityComparer<T>.Default.Equals(a, a)} " +
        $"{a.HasFlag(b)} {a.GetHashCode()} {Enum.IsDefined(a)} {Enum.GetUnderlyingType(typeof(T)).Name} {string.Join('|', Enum.GetNames<T>())}";

    static void Main()
    {
        Console.WriteLine(Describe(Access.Top | Access.Both, Access.Write));
        Console.WriteLine(Describe((Access)4, Access.None));
        Console.WriteLine(Describe(Signed.Low, Signed.High));
        Console.WriteLine(Describe(Huge.Top, Huge.One));
        Console.WriteLine(Describe(Outer<string>.Inner.B, Outer<string>.Inner.B));
        Console.WriteLine($"{Enum.Parse<Access>("read, TOP", true)} {Enum.TryParse("-128", out Signed low)} {low} {Enum.ToObject(typeof(Huge), 1)} {Convert.ToInt32(Signed.Low)}");
        Console.WriteLine($"{Access.Read.Equals(Huge.One)} {new Dictionary<Signed, int> { [Signed.Low] = 1, [Signed.High] = 2 }[low]}");
        try { Console.WriteLine(Access.Read.HasFlag(Huge.One)); } catch (ArgumentException) { Console.WriteLine("another enum"); }
    }
}
