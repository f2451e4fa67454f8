// Boxing, unboxing, nullable values and the methods that value types inherit.
using System.Runtime.CompilerServices;

enum Colour { Red, Green }
enum Small : byte { One = 1 }
interface IBump { int Bump(); }
struct Counter : IBump { public int N; public int Bump() => ++N; }
struct Plain { public byte A; public int B; }
struct Real { public double X; }
struct Named { public string Name; public int N; }
struct Chatty { int n; public override string ToString() => "n" + ++n; }

static class Program
{
    static string As<T>(object? o)
    {
        try { return ((T)o!)?.ToString() ?? "null"; }
        catch (InvalidCastException) { return "cast!"; }
        catch (NullReferenceException) { return "null!"; }
    }

    static int Constrained<T>(T x) where T : IBump { x.Bump(); return x.Bump(); }
    static int ViaInterface<T>(T x) where T : IBump { ((IBump)x).Bump(); return x.Bump(); }
    static string Twice<T>(T x) => x!.ToString() + x.ToString();
    static string Tests<T>(T x) => $"{x is null} {x is int} {x is Colour} {x is IComparable} {x is ValueType} {default(T) == null} {(x is int n ? n : -1)}";

    static void Main()
    {
        foreach (object? o in (object?[])[1, 1u, Colour.Green, Small.One, (byte)1, 1L, "s", null])
            Console.WriteLine($"{As<int>(o)} {As<uint>(o)} {As<Colour>(o)} {As<byte>(o)} {As<int?>(o)} {As<Colour?>(o)} {As<Enum>(o)} {As<IComparable>(o)} {o is int} {o is Colour?}");

        object box = new Counter();
        ((IBump)box).Bump();
        ((Counter)box).Bump();
        Unsafe.Unbox<Counter>(box).N += 10;
        object clone = RuntimeHelpers.GetObjectValue(box);
        Func<int> bound = ((Counter)box).Bump;
        bound();
        Console.WriteLine($"{((IBump)box).Bump()} {((Counter)clone).N} {bound()} {Constrained(new Counter())} {Constrained((IBump)box)} {ViaInterface(new Counter())} {Twice(new Chatty())} {Twice(new Plain())}");

        Console.WriteLine($"{Tests(5)}\n{Tests<int?>(5)}\n{Tests<int?>(null)}\n{Tests(Colour.Red)}\n{Tests<object>(7)}\n{Tests<string?>(null)}\n{Tests(new Plain())}");
        int? none = null, some = 4;
        Plain? plain = new Plain { B = 3 };
        Console.WriteLine($"{(object?)none == null} {some.GetType()} {none + some ?? -1} {none < some} {none == null} {((Plain?)(object?)plain)!.Value.B} {none.GetHashCode()} {some.Equals(4)}");
        try { Console.WriteLine(none!.GetType()); } catch (NullReferenceException) { Console.WriteLine("no type"); }
        try { Console.WriteLine(none!.Value); } catch (InvalidOperationException) { Console.WriteLine("no value"); }

        Console.WriteLine($"{new Plain { A = 1, B = 2 }.Equals(plain)} {new Plain { B = 3 }.Equals(plain)} {new Plain { B = 3 }.GetHashCode() == plain.GetHashCode()}");
        Console.WriteLine($"{new Real { X = 0.0 }.Equals(new Real { X = -0.0 })} {new Real { X = double.NaN }.Equals(new Real { X = -double.NaN })} {new Named { Name = "aa" }.Equals(new Named { Name = new string('a', 2) })}");
    }
}
