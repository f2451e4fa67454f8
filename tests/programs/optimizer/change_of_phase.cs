// Code whose cold calls become hot is compiled again, a few times at most.
// tiers: eager
// not on dotnet: it compiles a hot method once
using System.Runtime;
using System.Runtime.CompilerServices;

abstract class Shape { public abstract int Area(); }
sealed class Square : Shape { public override int Area() => 4; }
sealed class Oblong : Shape { public override int Area() => 6; }

static class Program
{
    // Differs in each process, so that the code cache cannot serve the method.
    static readonly long Process = Environment.ProcessId;
    static long total;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Measure(Shape shape) => shape.Area() + (total == -Process ? 1 : 0);

    [MethodImpl(MethodImplOptions.NoInlining | MethodImplOptions.NoOptimization)]
    static bool Compiles(Shape shape, bool directly)
    {
        long before = JitInfo.GetCompiledMethodCount();
        for (int i = 0; i < 2000; i++) total += directly ? shape.Area() : Measure(shape);
        return JitInfo.GetCompiledMethodCount() != before;
    }

    static void Main()
    {
        Shape square = new Square(), oblong = new Oblong();
        GC.KeepAlive(Process);
        for (int i = 0; i < 3; i++)
        {
            Compiles(oblong, directly: true);
            Compiles(square, directly: false);
        }
        bool same = Compiles(square, directly: false);
        bool changed = Compiles(oblong, directly: false);
        bool again = Compiles(oblong, directly: false);
        bool back = Compiles(square, directly: false);
        Console.WriteLine($"the same phase {same}, a new one {changed}, that again {again}, the first again {back}: {total}");
    }
}
