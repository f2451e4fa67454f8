// Ref locals, returns and fields, and the objects that only they keep alive.
using System.Runtime.CompilerServices;

class Node { public long Pad; public int Value; public string? Text; }
ref struct Cursor(ref int target) { public ref int Target = ref target; public int Steps; public void Step() { Target = ref Unsafe.Add(ref Target, 1); Steps++; } }
interface ISource { int Take(); }
ref struct Source(ReadOnlySpan<int> items) : ISource { ReadOnlySpan<int> rest = items; public int Take() { int x = rest[0]; rest = rest[1..]; return x; } }

static class Program
{
    static int global = 5;
    static object? sink;

    static ref int Pick(int which, ref int local, int[] array, Node node) => ref which == 0 ? ref local : ref which == 1 ? ref array[1] : ref which == 2 ? ref node.Value : ref global;
    static void Swap<T>(ref T a, ref T b) { T t = a; a = b; b = t; }
    static int TakeTwo<T>(T source) where T : ISource, allows ref struct => source.Take() * 10 + source.Take();
    [MethodImpl(MethodImplOptions.NoInlining)] static ref string? Orphan() => ref new Node { Text = new string('o', 3) }.Text;
    [MethodImpl(MethodImplOptions.NoInlining)] static Span<long> Tail() { long[] a = new long[500]; a[499] = 77; return a.AsSpan(499); }
    static void Churn() { for (int round = 0; round < 3; round++) { for (int i = 0; i < 3000; i++) sink = i % 50 == 0 ? new long[500] : new Node { Text = new string('x', 3) }; GC.Collect(round); } }

    static void Main()
    {
        int local = 1;
        int[] array = [10, 20, 30];
        var node = new Node();
        for (int which = 0; which < 4; which++) Pick(which, ref local, array, node) += 100;
        Swap(ref local, ref local);
        Swap(ref array[0], ref node.Value);
        Console.WriteLine($"{local} {array[0]} {array[1]} {node.Value} {global}");

        int a = 1, b = 2;
        ref int r = ref a;
        for (int i = 0; i < 4; i++) { r *= 3; r = ref (i & 1) == 0 ? ref b : ref a; }
        var cursor = new Cursor(ref array[0]);
        Cursor copy = cursor;
        cursor.Step();
        cursor.Target = copy.Target++;
        Console.WriteLine($"{a} {b} {array[0]} {array[1]} {cursor.Steps} {TakeTwo(new Source([4, 2]))} {Unsafe.ByteOffset(ref copy.Target, ref cursor.Target)} {Unsafe.AreSame(ref r, ref a)}");

        ref string? text = ref Orphan();
        Span<long> tail = Tail();
        Churn();
        text += "!";
        Churn();
        Console.WriteLine($"{text} {tail[0]}");

        TypedReference typed = __makeref(local);
        __refvalue(typed, int) = 8;
        Console.WriteLine($"{local} {__reftype(typed)}");
        try { Console.WriteLine(__refvalue(typed, long)); } catch (InvalidCastException) { Console.WriteLine("not a long"); }
    }
}
