// Prints the steady time of single operations that runtimes implement differently, in nanoseconds each.
// Arguments choose the operations whose names contain one of them. Inputs are in fields, so that nothing can be folded.
using System.Diagnostics;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

abstract class Shape { public abstract int Area(); }
sealed class Square(int side) : Shape { public override int Area() => side * side; }
sealed class Oblong(int side) : Shape { public override int Area() => side * (side + 1); }

public struct Large { public long A, B, C, D, E, F, G, H, I, J, K, L; }
public struct Mixed { public object? A, B, C; public long D, E, F; }
public struct Point { public int X, Y, Z; }

static unsafe class Program
{
    static readonly string[] Wanted = Environment.GetCommandLineArgs()[1..];
    static object? sink;
    static long total;
    static int length = 1000;
    static string text = "a string of thirty-two characters";
    [ThreadStatic] static int counter;
    [ThreadStatic] static List<int>? perThread;

    [DllImport("libc")] static extern nuint strlen(string text);
    [DllImport("libc")] static extern void* bsearch(void* key, void* items, nuint count, nuint size, delegate* unmanaged<int*, int*, int> compare);
    [UnmanagedCallersOnly] static int Compare(int* a, int* b) => *a - *b;

    [MethodImpl(MethodImplOptions.NoInlining)] static void Store(Shape[] shapes, int i, Shape shape) => shapes[i] = shape;
    [MethodImpl(MethodImplOptions.NoInlining)] static void Store(object[] objects, int i, object value) => objects[i] = value;
    [MethodImpl(MethodImplOptions.NoInlining)] static int Count() => ++counter;
    [MethodImpl(MethodImplOptions.NoInlining)] static int Cached() => (perThread ??= []).Count;
    [MethodImpl(MethodImplOptions.NoInlining)] static Large Bump(Large value) { value.F++; return value; }
    [MethodImpl(MethodImplOptions.NoInlining)] static long Read(Large value) => value.A + value.L;
    [MethodImpl(MethodImplOptions.NoInlining)] static void Copy(Mixed[] all, int from, int to) => all[to] = all[from];
    [MethodImpl(MethodImplOptions.NoInlining)] static void Keep(object value) => sink = value;

    [MethodImpl(MethodImplOptions.NoInlining)] static bool Same(Guid[] ids, int i) => ids[i] == ids[i + 1];
    [MethodImpl(MethodImplOptions.NoInlining)] static void Move(byte[] from, byte[] to, int count) => from.AsSpan(0, count).CopyTo(to);

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int SumOfY(Point[] points)
    {
        int sum = 0;
        for (int i = 0; i < points.Length; i++) sum += points[i].Y;
        return sum;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long SumOfColumn(long[] cells, int width)
    {
        long sum = 0;
        for (int row = 0; row < width; row++) sum += cells[row * width + 1];
        return sum;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int SumOfAreas(Shape[] shapes)
    {
        int sum = 0;
        foreach (Shape shape in shapes) sum += shape.Area();
        return sum;
    }

    /// C# has no tail calls. This is `n == 0 ? value.A : Down(n - 1, value)`.
    static Func<int, Large, long> CountDown()
    {
        var method = new DynamicMethod("Down", typeof(long), [typeof(int), typeof(Large)]);
        ILGenerator il = method.GetILGenerator();
        Label more = il.DefineLabel();
        il.Emit(OpCodes.Ldarg_0);
        il.Emit(OpCodes.Brtrue, more);
        il.Emit(OpCodes.Ldarga, (short)1);
        il.Emit(OpCodes.Ldfld, typeof(Large).GetField("A")!);
        il.Emit(OpCodes.Ret);
        il.MarkLabel(more);
        foreach (OpCode code in new[] { OpCodes.Ldarg_0, OpCodes.Ldc_I4_1, OpCodes.Sub, OpCodes.Ldarg_1, OpCodes.Tailcall }) il.Emit(code);
        il.Emit(OpCodes.Call, method);
        il.Emit(OpCodes.Ret);
        return method.CreateDelegate<Func<int, Large, long>>();
    }

    /// `body` does the operation `length` times. The quickest batch counts, so both runtimes have reached their last tier.
    static void Measure(string name, Action body)
    {
        if (Wanted.Length != 0 && !Wanted.Any(name.Contains)) return;
        double best = double.MaxValue;
        for (long start = Stopwatch.GetTimestamp(); Stopwatch.GetElapsedTime(start).TotalSeconds < 0.6;)
            best = Math.Min(best, TimeBatch(body));
        Console.WriteLine(FormattableString.Invariant($"{name}: {best:F2}"));
    }

    [MethodImpl(MethodImplOptions.NoOptimization)]
    static double TimeBatch(Action body)
    {
        const int Calls = 200;
        long start = Stopwatch.GetTimestamp();
        for (int i = 0; i < Calls; i++) body();
        return Stopwatch.GetElapsedTime(start).TotalNanoseconds / Calls / length;
    }

    static void Main()
    {
        Shape[] squares = [.. Enumerable.Range(0, length).Select(i => new Square(i))];
        Shape[] oblongs = [.. Enumerable.Range(0, length).Select(i => new Oblong(i))];
        Shape[] shapes = new Shape[length], onlySquares = new Square[length];
        object[] objects = new object[length], disguised = new Shape[length];
        var mixed = new Mixed[length + 1];
        var points = new Point[length];
        var cells = new long[length * length];
        int[] numbers = [.. Enumerable.Range(0, 1023)];
        var ids = new Guid[length + 1];
        byte[] bytes = new byte[200], copy = new byte[200];
        char[] digits = new char[32];
        Dictionary<int, int> table = numbers.ToDictionary(number => number);
        Func<int, Large, long> down = CountDown();

        Measure("Array store, of a derived class", () => { for (int i = 0; i < length; i++) Store(shapes, i, squares[i]); });
        Measure("Array store, through a base's array", () => { for (int i = 0; i < length; i++) Store(onlySquares, i, squares[i]); });
        Measure("Array store, to object[]", () => { for (int i = 0; i < length; i++) Store(objects, i, squares[i]); });
        Measure("Array store, of a derived class through object[]", () => { for (int i = 0; i < length; i++) Store(disguised, i, squares[i]); });
        Measure("Thread-static integer", () => { for (int i = 0; i < length; i++) total += Count(); });
        Measure("Thread-static object", () => { for (int i = 0; i < length; i++) total += Cached(); });
        Measure("lock on a new object", () => { for (int i = 0; i < length; i++) { object gate = new(); Keep(gate); lock (gate) total++; } });
        Measure("Callback from C", () =>
        {
            fixed (int* first = numbers)
                for (int i = 0, key = 0; i < length; i += 10) total += *(int*)bsearch(&key, first, 1023, sizeof(int), &Compare);
        });
        Measure("P/Invoke with a string", () => { for (int i = 0; i < length; i++) total += (long)strlen(text); });
        Measure("Large struct, in and out", () => { Large value = default; for (int i = 0; i < length; i++) value = Bump(value); total += value.F; });
        Measure("Large struct, as an argument", () => { Large value = new() { A = total }; for (int i = 0; i < length; i++) total += Read(value); });
        Measure("Struct with references, copied in an array", () => { for (int i = 0; i < length; i++) Copy(mixed, i + 1, i); });
        Measure("Tail call with a large struct", () => total += down(length, default));
        Measure("Field of each struct in an array", () => total += SumOfY(points));
        Measure("Column of a matrix", () => total += SumOfColumn(cells, length));
        Measure("Comparing two Guids", () => { for (int i = 0; i < length; i++) total += Same(ids, i) ? 1 : 0; });
        Measure("Copying 200 bytes", () => { for (int i = 0; i < length; i++) Move(bytes, copy, bytes.Length); });
        Measure("Formatting a long", () => { for (int i = 0; i < length; i++) total += long.MaxValue / 3 + i is var n && n.TryFormat(digits, out int count) ? count : 0; });
        Measure("Dictionary lookup", () => { for (int i = 0; i < length; i++) total += table.ContainsKey(numbers[i]) ? 1 : 0; });
        Measure("Virtual call, in the first phase", () => total += SumOfAreas(squares));
        Measure("Virtual call, after a change of phase", () => total += SumOfAreas(oblongs));
    }
}
