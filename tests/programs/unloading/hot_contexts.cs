// Contexts are loaded, run until they are compiled, and unloaded, on several threads at once. Shared code sees their
// types and delegates, and later contexts reuse their addresses.
// stack-sensitive
using System.Collections;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Runtime.Loader;

public interface IShape { int Area<T>(T scale); }
public struct Square(int side) : IShape, IComparable<Square>
{
    readonly int side = side;
    public int Area<T>(T scale) => side * side;
    public int CompareTo(Square other) => side - other.side;
}

public class Plugin(int seed) : IComparer
{
    static readonly int[] table = [3, 1, 4, 1, 5, 9, 2, 6];
    static List<Square> squares = [];
    [ThreadStatic] static string last;
    delegate int Callback(int value);

    [DllImport("libc")] static extern int abs(int value);
    [UnmanagedCallersOnly] static int Twice(int value) => 2 * value;

    public int Compare(object left, object right) => seed;

    public static unsafe int Step(int i)
    {
        if (last == null) squares = [];
        if (squares.Count > 8) squares = [];
        squares.Add(new Square(table[i & 7]));
        last = "step";
        IShape shape = squares[0];
        if (i != 77) return shape.Area(last) + abs(-i);
        squares.Sort();
        try { throw new InvalidOperationException(); }
        catch (Exception e) when (e.TargetSite.Name == "Step") { return ((delegate* unmanaged<int, int>)&Twice)(i); }
    }
}

static class Program
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Drive(Func<int, int> step, object comparer)
    {
        long sum = 0;
        for (int i = 0; i < 2500; i++) sum += step(i) + (comparer is IComparer known ? known.Compare(null, null) : 0);
        return sum;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static WeakReference Cycle(int seed, ref long sum)
    {
        var context = new AssemblyLoadContext(null, isCollectible: true);
        Type plugin = context.LoadFromAssemblyPath(typeof(Program).Assembly.Location).GetType("Plugin");
        sum += Drive(plugin.GetMethod("Step").CreateDelegate<Func<int, int>>(), Activator.CreateInstance(plugin, seed));
        context.Unload();
        return new WeakReference(context);
    }

    static void Main()
    {
        const int cycles = 4;
        var sums = new long[3];
        var contexts = new WeakReference[sums.Length * cycles];
        Thread[] threads = [.. Enumerable.Range(0, sums.Length).Select(n => new Thread(() =>
        {
            for (int i = 0; i < cycles; i++)
            {
                contexts[n * cycles + i] = Cycle(n * cycles + i, ref sums[n]);
                GC.Collect();
            }
        }))];
        foreach (Thread thread in threads) thread.Start();
        foreach (Thread thread in threads) thread.Join();
        for (int i = 0; i < 10 && contexts.Any(each => each.IsAlive); i++)
        {
            GC.Collect();
            GC.WaitForPendingFinalizers();
        }
        Console.WriteLine($"{string.Join(" ", sums)}; alive: {contexts.Count(each => each.IsAlive)}");
    }
}
