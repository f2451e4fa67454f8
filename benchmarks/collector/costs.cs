// Prints the processor time of operations that depend on the collector or on threads, in nanoseconds each.
// Arguments choose the operations whose names contain one of them.
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

sealed class Pair(object? first, object? second) { public object? First = first, Second = second; }
sealed class Finalizable { ~Finalizable() => Program.Finalized++; }

static class Program
{
    public static int Finalized;
    static object? sink;

    [MethodImpl(MethodImplOptions.NoInlining)] static void Keep(object value) => sink = value;

    static void Measure(string name, int count, Action<int> body)
    {
        string[] wanted = Environment.GetCommandLineArgs()[1..];
        if (wanted.Length != 0 && !wanted.Any(name.Contains)) return;
        for (int i = 0; i < 40; i++) body(count / 400);
        GC.Collect();
        TimeSpan before = Environment.CpuUsage.TotalTime;
        body(count);
        double nanoseconds = (Environment.CpuUsage.TotalTime - before).TotalNanoseconds / count;
        Console.WriteLine(FormattableString.Invariant($"{name}: {nanoseconds:F1}"));
    }

    static void Churn(int entries, int count)
    {
        var table = new object[Math.Min(entries, count)];
        var random = new Random(1);
        for (int i = 0; i < count; i++)
        {
            Keep(new Pair(new byte[40], new Pair(null, null)));
            table[random.Next(table.Length)] = new Pair(new int[i & 7], null);
        }
    }

    static void OnThreads(int threads, Action body) =>
        Enumerable.Range(0, threads).Select(_ => { var thread = new Thread(() => body()); thread.Start(); return thread; }).ToList().ForEach(thread => thread.Join());

    static void Main()
    {
        object gate = new();
        Measure("Small object", 50_000_000, n => { for (int i = 0; i < n; i++) Keep(new Pair(gate, null)); });
        Measure("Small object, on 4 threads", 50_000_000, n => OnThreads(4, () => { object? own = null; for (int i = 0; i < n / 4; i++) own = new Pair(i % 4 == 0 ? null : own, null); GC.KeepAlive(own); }));
        Measure("1 KB array", 3_000_000, n => { for (int i = 0; i < n; i++) Keep(new byte[1000]); });
        Measure("100 KB array", 20_000, n => { for (int i = 0; i < n; i++) Keep(new byte[100_000]); });
        Measure("Object that survives", 5_000_000, n => { Pair? list = null; for (int i = 0; i < n; i++) list = new Pair(list, null); });
        Measure("Replacing one of 10,000 entries", 5_000_000, n => Churn(10_000, n));
        Measure("Replacing one of 1,000,000 entries", 5_000_000, n => Churn(1_000_000, n));
        Measure("Finalizable object", 1_000_000, n => { for (int i = 0; i < n; i++) Keep(new Finalizable()); GC.Collect(); GC.WaitForPendingFinalizers(); });
        Measure("WeakReference", 2_000_000, n => { for (int i = 0; i < n; i++) Keep(new WeakReference<object>(gate)); });
        Measure("GCHandle", 5_000_000, n => { for (int i = 0; i < n; i++) GCHandle.Alloc(gate).Free(); });
        Measure("Identity hash of a new object", 5_000_000, n => { for (int i = 0; i < n; i++) Finalized += new object().GetHashCode(); });
        Measure("Identity hash, again", 20_000_000, n => { for (int i = 0; i < n; i++) Finalized += gate.GetHashCode(); });
        Measure("lock", 20_000_000, n => { for (int i = 0; i < n; i++) lock (gate) Finalized++; });
        Measure("lock on a new object", 5_000_000, n => { for (int i = 0; i < n; i++) lock (new object()) Finalized++; });
        Measure("lock, on 4 threads", 4_000_000, n => OnThreads(4, () => { for (int i = 0; i < n / 4; i++) lock (gate) Finalized++; }));
        Measure("Starting and joining a thread", 2000, n => { for (int i = 0; i < n; i++) OnThreads(1, () => { }); });
        Measure("Task.Run and await", 200_000, n => Task.Run(async () => { for (int i = 0; i < n; i++) await Task.Run(() => { }); }).Wait());
    }
}
