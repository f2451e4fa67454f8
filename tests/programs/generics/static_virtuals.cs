// Static abstract and static virtual interface members, and the generic arithmetic built on them.
using System.Numerics;

interface IShape<T> where T : IShape<T>
{
    static abstract string Name { get; }
    static abstract T operator +(T a, T b);
    static virtual string Describe() => "a " + T.Name;
    static virtual string Generic<U>() => T.Name + " of " + typeof(U).Name;
}
interface IRound<T> : IShape<T> where T : IShape<T> { static string IShape<T>.Describe() => "a round " + T.Name; }
interface IFrom<in T> { static abstract string From(T value); }
record struct Square(int Side) : IShape<Square> { public static string Name => "square"; public static Square operator +(Square a, Square b) => new(a.Side + b.Side); }
class Circle : IRound<Circle>, IFrom<int>, IFrom<object>
{
    static string IShape<Circle>.Name => "circle";
    static Circle IShape<Circle>.operator +(Circle a, Circle b) => b;
    static string IShape<Circle>.Generic<U>() => "own " + typeof(U).Name;
    static string IFrom<int>.From(int value) => "int";
    static string IFrom<object>.From(object value) => "object";
}
class Ring : Circle { }
class Disc : Circle, IFrom<int> { public static string From(int value) => "disc"; }

static class Program
{
    static unsafe string Use<T>(T x) where T : IShape<T>
    {
        Func<string> viaDelegate = T.Describe;
        delegate*<string> viaPointer = &T.Generic<byte>;
        return $"{T.Name}; {x + x}; {viaDelegate()}; {T.Generic<T>()}; {viaPointer()}";
    }

    static string Convert<T, V>(V value) where T : IFrom<V> => T.From(value);

    static string Numbers<T>() where T : INumber<T>
    {
        T sum = T.Zero;
        for (T i = T.One; i <= T.CreateChecked(20); i++) sum += i * i;
        string exact;
        try { exact = checked(T.CreateSaturating(200) * T.CreateTruncating(200)).ToString()!; } catch (OverflowException) { exact = "overflow"; }
        return $"{sum} {T.Max(sum, T.One) / T.Parse("4", null)} {exact}";
    }

    static void Main()
    {
        Console.WriteLine($"{Use(new Square(2))}\n{Use(new Circle())}");
        Console.WriteLine($"{Convert<Circle, int>(1)} {Convert<Ring, int>(1)} {Convert<Disc, int>(1)} {Convert<Disc, object>(1)} {Convert<Ring, string>("")}");
        Console.WriteLine($"{Numbers<byte>()}\n{Numbers<short>()}\n{Numbers<long>()}\n{Numbers<float>()}\n{Numbers<decimal>()}\n{Numbers<UInt128>()}");
    }
}
