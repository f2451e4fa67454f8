// Objects that look short-lived: identity, freshness and rare escapes must survive their removal from the heap.
using System.Runtime.CompilerServices;

class Point { public int X; public Point? Other; public int Twice() => X * 2; }
interface ICounter { int Next(); }
struct Counter : ICounter { int n; public int Next() => ++n; }

static class Program
{
    const MethodImplOptions Apart = MethodImplOptions.NoInlining;
    static object? kept;

    [MethodImpl(Apart)] static int Fresh(int n) { int s = 0; for (int i = 0; i < n; i++) { var p = new Point(); p.X += i; s += p.Twice(); } return s; }
    [MethodImpl(Apart)] static int Previous(int n) { Point? last = null; int s = 0; for (int i = 1; i < n; i++) { var p = new Point { X = i }; s += last?.X ?? 100; last = p; } return s; }
    [MethodImpl(Apart)] static int Rarely(int n) { var p = new Point { X = n }; if (n == 3) kept = p; p.X++; return p.X; }
    [MethodImpl(Apart)] static int Either(bool first) { Point a = new() { X = 1 }, b = new() { X = 2 }; (first ? a : b).X += 10; return a.X * 100 + b.X; }
    [MethodImpl(Apart)] static Point Inner() { var outer = new Point { Other = new Point { X = 5 } }; return outer.Other; }
    [MethodImpl(Apart)] static ref int Interior() { var p = new Point { X = 6 }; return ref p.X; }
    [MethodImpl(Apart)] static bool Identity(int x) { object a = x, b = x, c = a; return a != b && a == c; }
    [MethodImpl(Apart)] static int Boxed() { var c = new Counter(); ICounter i = c; i.Next(); c.Next(); return i.Next() * 10 + c.Next(); }
    [MethodImpl(Apart)] static int Closure(int n) { int total = 0; Action<int> add = x => total += x; for (int i = 0; i < n; i++) add(i); return total; }
    [MethodImpl(Apart)] static int SmallArray(int i) { int[] a = new int[3]; a[1] = 4; a[i] += 1; return a[1] + a.Length; }
    [MethodImpl(Apart)] static int InHandler(int d) { var p = new Point(); try { p.X = 1; p.X = 10 / d; } catch (DivideByZeroException) { p.X += 50; } return p.X; }
    [MethodImpl(Apart)] static int AcrossCollection() { var p = new Point { Other = Inner() }; GC.Collect(); for (int i = 0; i < 999; i++) kept = new Point { X = -1 }; return p.Other.X; }

    static void Main()
    {
        Console.WriteLine($"{Fresh(10)} {Previous(5)} {Rarely(2)} {Rarely(3)} {((Point)kept!).X} {Either(true)} {Either(false)}");
        ref int interior = ref Interior();
        Console.WriteLine($"{Inner().X} {Identity(1)} {Boxed()} {Closure(5)} {SmallArray(1)} {InHandler(0)} {InHandler(5)} {AcrossCollection()} {interior}");
        try { SmallArray(3); } catch (IndexOutOfRangeException) { Console.WriteLine("range"); }
    }
}
