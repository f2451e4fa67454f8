// stack-sensitive
// What System.GC reports, as far as every runtime must agree.
using System.Runtime;

static class Program
{
    static object? sink;

    static string Outcome(Action action)
    {
        try { action(); return "ok"; }
        catch (Exception error) { return error.GetType().Name; }
    }

    static void Main()
    {
        object kept = new();
        Console.WriteLine($"{GC.MaxGeneration} {GC.GetGeneration(kept)} {GCSettings.IsServerGC}");
        int young = GC.CollectionCount(0), full = GC.CollectionCount(2);
        GC.Collect();
        GC.Collect();
        Console.WriteLine($"{GC.GetGeneration(kept)} {GC.CollectionCount(0) >= young + 2} {GC.CollectionCount(2) >= full + 2}");

        // On its own, since compiling a loop of Main would allocate that method's literals on this thread.
        [System.Runtime.CompilerServices.MethodImpl(System.Runtime.CompilerServices.MethodImplOptions.NoInlining)]
        static long Allocate()
        {
            long before = GC.GetAllocatedBytesForCurrentThread();
            for (int i = 0; i < 100; i++) sink = new byte[1000];
            return GC.GetAllocatedBytesForCurrentThread() - before;
        }

        long total = GC.GetTotalAllocatedBytes(precise: true), used = Allocate();
        Console.WriteLine($"{used} {GC.GetTotalAllocatedBytes(precise: true) - total >= used}");

        long empty = GC.GetTotalMemory(true);
        var filler = new Thread(() => sink = new byte[50 << 20]);
        filler.Start();
        filler.Join();
        long filled = GC.GetTotalMemory(true);
        GCMemoryInfo info = GC.GetGCMemoryInfo();
        Console.WriteLine($"{(filled - empty + (1 << 19)) >> 20} {info.Generation} {info.HeapSizeBytes >> 20 >= 50} {info.Index > 0} {info.TotalAvailableMemoryBytes > filled}");
        sink = null;
        Console.WriteLine($"{GC.GetTotalMemory(true) - empty < 1 << 20} {GC.GetTotalPauseDuration() > TimeSpan.Zero}");

        GC.AddMemoryPressure(1000);
        GC.RemoveMemoryPressure(1000);
        GCSettings.LatencyMode = GCLatencyMode.Batch;
        Console.WriteLine($"{GCSettings.LatencyMode} {Outcome(GC.EndNoGCRegion)} {Outcome(() => sink = new long[int.MaxValue])}");
    }
}
