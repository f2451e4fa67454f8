// Methods whose listings are tested.

using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

Shape[] shapes = [.. Enumerable.Range(1, 100).Select(side => new Square(side))];
double total = 0;
for (int i = 0; i < 100; i++) total += Profiled.Total(shapes);
Console.WriteLine($"total {total + Names.Settled(1)} {string.Join(' ', args)}");
if (args.Contains("throw")) throw new InvalidOperationException("as asked");
if (args.Contains("exit")) Environment.Exit(3);
while (args.Contains("spin")) { }

abstract class Shape
{
    public abstract double Area();
}

class Square(double side) : Shape
{
    public override double Area() => side * side;
}

interface INamed
{
    string Name();
}

static class Profiled
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static double Total(Shape[] shapes)
    {
        double sum = 0;
        foreach (Shape shape in shapes)
            sum += shape.Area();
        return sum;
    }
}

static class Names
{
    static int first, second;
    static (long, long) pair;
    static readonly int[] Table = [.. Enumerable.Range(0, 9)];
    static ReadOnlySpan<byte> Digits => [3, 1, 4, 1, 5];

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Callee(int value) => value + 1;

    [DllImport("libc")]
    static extern int getpid();

    public static int Call(int value) => Callee(value) * 2;
    public static int Recurse(int n) => n < 2 ? n : Recurse(n - 1) * Recurse(n - 2);
    public static double Virtual(Shape shape) => shape.Area() + 2.5;
    public static int Interface(INamed named) => named.Name().Length;
    public static void Statics(int value) => (first, second, pair.Item2) = (second, first + value, pair.Item1);
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Settled(int index) => Table[index];
    public static byte Data(int index) => Digits[index];
    public static string Text() => "héllo";
    public static string Hostile() => "</script><img src=x onerror=\"document.title='owned'\">\e[2J\u202E\n";
    public static Type TypeObject() => typeof(Dictionary<string, int[]>.Enumerator);
    public static object Allocate() => new Square(1);
    public static void Throw(Exception error) => throw error;
    public static double Native(double x) => Math.Sin(x);
    public static int Foreign() => getpid();
    public static void Store(Holder holder, object value) => holder.Value = value;

    public static int Switch(int key, int value)
    {
        switch (key)
        {
            case 0: return Callee(value);
            case 1: return value * 7;
            case 2: return value / 3;
            case 3: return value ^ 9;
            case 4: return -value;
            case 5: return value << 4;
            default: return 0;
        }
    }

    public static int Filtered(int value)
    {
        try { return Callee(value); }
        catch (Exception) when (value > 0x1234) { return 0; }
    }

    public class Holder
    {
        public object? Value;
    }
}

static class Inlining
{
    static int Twice(int value) => value * 2;

    public static int Caller(int value)
    {
        int doubled = Twice(value);
        return Names.Callee(doubled) + 77;
    }

    static int Wrapper(int value) => Names.Callee(value);
    public static int Returning(int value) => Wrapper(Twice(value));
    public static void Throwing(Exception[] errors, int value) => throw errors[Wrapper(Twice(value))];

    [MethodImpl(MethodImplOptions.NoOptimization)]
    public static int AsWritten(int value)
    {
        int unused = value * 12345;
        return Twice(value) + new[] { unused }.Length;
    }

    public static int CallsAsWritten(int value) => AsWritten(value);
}

class Generic<T>
{
    public static int Size() => Unsafe.SizeOf<T>();
    public static int Both<U>() => Unsafe.SizeOf<T>() * 16 + Unsafe.SizeOf<U>();
    public static int Reference<U>() where U : class => 1;
}
