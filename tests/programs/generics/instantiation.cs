// Each instantiation has its own statics, identity and layout, and is made only when needed.
using System.Runtime.CompilerServices;

static class Count<T> { public static int N; public static readonly string Name = typeof(T).ToString(); }
struct Wrap<T> { public T Value; }
class Node<T> { public Node<Wrap<T>>? Deeper; public static Node<Node<T>>? Never; }
class Outer<T> { public class Inner<U> { public string Both<V>() => $"{typeof(T).Name} {typeof(U).Name} {typeof(V).Name} {GetType()}"; } }
class Base<T, U> { public T First = default!; public U Second = default!; }
class Flipped<T, U> : Base<U, T[]> { public byte Third = 3; }
class Self : Base<Self, Wrap<Self>> { }
struct Recursive : IEquatable<Wrap<Recursive>> { public static Wrap<Recursive> Static; public int N; public bool Equals(Wrap<Recursive> other) => N == other.Value.N; }
struct Constructed { public int N; public Constructed() => N = 7; }
class Failing { public Failing() => throw new FormatException(); }
class Problem<T> : Exception { }

static class Program
{
    static string Nest<T>(int depth) => depth == 0 ? typeof(T).ToString() : Nest<Wrap<T>>(depth - 1);
    static int Arrays<T>(int depth) => depth == 0 ? typeof(T).Name.Length : Arrays<T[]>(depth - 1);
    static T Make<T>() where T : new() => new T();
    static int Special<T>(T x) => typeof(T) == typeof(int) ? (int)(object)x! : typeof(T) == typeof(string) ? ((string)(object)x!).Length : typeof(T).IsValueType ? -1 : -2;
    static string Facts<T>() => $"{Unsafe.SizeOf<T>()} {RuntimeHelpers.IsReferenceOrContainsReferences<T>()} {typeof(T).IsEnum} {typeof(T).IsPrimitive} {new T[1].GetType().Name}";
    static string Catch<T>(Exception e) where T : Exception { try { try { throw e; } catch (T) { return "inner"; } } catch { return "outer"; } }

    static void Main()
    {
        Count<int>.N++; Count<string>.N += 2; Count<object>.N += 3; Count<Wrap<string>>.N += 4; Count<int[]>.N += 5;
        Console.WriteLine($"{Count<int>.N} {Count<uint>.N} {Count<string>.N} {Count<object>.N} {Count<Wrap<object>>.N} {Count<Wrap<string>>.Name} {Count<int[]>.N}");
        Console.WriteLine($"{Nest<int>(3)} {Arrays<string>(20)} {new Node<int> { Deeper = new() { Deeper = new() } }.Deeper.Deeper}");
        Console.WriteLine(new Outer<int>.Inner<string>().Both<Wrap<byte>>());

        var flipped = new Flipped<string, byte> { First = 1, Second = ["two"] };
        var self = new Self();
        self.Second.Value = self.First = self;
        Recursive.Static.Value.N = 2;
        Console.WriteLine($"{flipped.First} {flipped.Second[0]} {flipped.Third} {flipped.GetType().BaseType} {self.Second.Value.First} {new Recursive { N = 2 }.Equals(Recursive.Static)}");
        Console.WriteLine($"{Make<Constructed>().N} {default(Constructed).N} {Make<int>()} {Make<Self>()} {Make<int?>() == null}");
        try { Make<Failing>(); } catch (Exception e) { Console.WriteLine($"{e.GetType().Name} {e.InnerException?.GetType().Name}"); }
        Console.WriteLine($"{Special(5)} {Special("abc")} {Special(5L)} {Special<object>(5)}");
        Console.WriteLine($"{Facts<byte>()}\n{Facts<DayOfWeek>()}\n{Facts<Wrap<Wrap<string>>>()}\n{Facts<(byte, long)?>()}");
        Console.WriteLine($"{Catch<Problem<int>>(new Problem<int>())} {Catch<Problem<object>>(new Problem<string>())} {Catch<Exception>(new Problem<string>())}");
    }
}
