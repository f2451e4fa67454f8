// Structs of every shape through direct, virtual and delegate calls, fields, arrays and boxes, after enough other
// arguments to exhaust the registers.
using System.Runtime.CompilerServices;

record struct Empty;
record struct Bytes3(byte A, sbyte B, byte C);
record struct Floats2(float A, float B);
record struct Floats3(float A, float B, float C);
record struct Doubles4(double A, double B, double C, double D);
record struct Longs4(long A, long B, long C, long D);
record struct Longs5(long A, long B, long C, long D, long E);
record struct Mixed(sbyte A, double B, short C, float D);
record struct References(string A, int B, object C);
record struct Wrapped<T>(T Value);
record struct Two<T, U>(T A, U B);

class Relay<T>
{
    public byte Before = 1;
    public T Field = default!;
    public byte After = 2;
    public virtual T Second(T a, T b) => b;
}

static class Program
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    static T Late<T>(int a, long b, double c, T first, int d, int e, float f, T second, sbyte g, T third, double h) =>
        a + b + c + d + e + f + g + h == 21 ? second : first;

    static T Same<T>(T value) => value;

    static unsafe void Trip<T>(T value)
    {
        var relay = new Relay<T>();
        relay.Field = Late(1, 2, 3, default!, 4, 5, 6, value, -7, default!, 7);
        T[] array = new T[3];
        array[1] = relay.Second(default!, relay.Field);
        Func<T, T, T> bound = relay.Second;
        Func<T, T> unbound = Same;
        delegate*<T, T> pointer = &Same;
        object box = pointer(unbound(bound(array[2], array[1])))!;
        Console.WriteLine($"{(T)box} {Unsafe.SizeOf<T>()} {box.Equals(value)} {array[0]!.Equals(array[2])} {relay.Before}{relay.After}");
    }

    static void Main()
    {
        Trip(new Empty());
        Trip(new Bytes3(255, -2, 3));
        Trip(new Floats2(1.5f, -2));
        Trip(new Floats3(1, 2, 3));
        Trip(new Doubles4(1, 2, 3, 4));
        Trip(new Longs4(1, -2, 3, long.MinValue));
        Trip(new Longs5(1, 2, 3, 4, 5));
        Trip(new Mixed(-1, 2.5, -3, 4.5f));
        Trip(new References("a", 2, 'c'));
        Trip(new Wrapped<Wrapped<float>>(new(0.5f)));
        Trip(new Two<Empty, Bytes3>(new(), new(1, 2, 3)));
        Trip(new Two<Floats3, Wrapped<int>>(new(1, 2, 3), new(4)));
        Trip(new Two<Longs5, References>(new(1, 2, 3, 4, 5), new("x", 6, 7)));
        Trip(1.25m);
        Trip((Int128)long.MinValue * 3);
        Trip(new Guid("00112233-4455-6677-8899-aabbccddeeff"));
    }
}
