// The thread pool and what is built on it: tasks, timers, cancellation, Parallel and channels.
using System.Collections.Concurrent;
using System.Threading.Channels;

static class Program
{
    static readonly AsyncLocal<string> flowing = new();

    static async Task<int> Fibonacci(int n)
    {
        await Task.Yield();
        return n < 2 ? n : (await Task.WhenAll(Fibonacci(n - 1), Fibonacci(n - 2))).Sum();
    }

    static async Task Main()
    {
        flowing.Value = "flows";
        Console.WriteLine(await Task.Run(() => $"{Thread.CurrentThread.IsThreadPoolThread} {Thread.CurrentThread.IsBackground} {flowing.Value}"));
        Console.WriteLine(await Fibonacci(11));

        try { await Task.Run(() => throw new FormatException("from the pool")); }
        catch (FormatException error) { Console.WriteLine(error.Message); }
        try { await Task.Delay(Timeout.Infinite, new CancellationTokenSource(10).Token); }
        catch (OperationCanceledException) { Console.WriteLine("cancelled"); }

        var ticked = new TaskCompletionSource();
        int ticks = 0;
        using (new Timer(_ => { if (Interlocked.Increment(ref ticks) == 3) ticked.SetResult(); }, null, 1, 2)) await ticked.Task;

        var signalled = new TaskCompletionSource<bool>();
        var signal = new AutoResetEvent(false);
        ThreadPool.RegisterWaitForSingleObject(signal, (_, timedOut) => signalled.SetResult(timedOut), null, -1, true);
        signal.Set();
        Console.WriteLine(await signalled.Task);

        var counts = new ConcurrentDictionary<string, int>();
        Parallel.For(0, 5000, i => counts.AddOrUpdate($"key {i % 37}", 1, (_, count) => count + 1));
        Console.WriteLine($"{counts.Count} {counts.Values.Sum()}");

        var channel = Channel.CreateBounded<string>(4);
        Task writers = Task.WhenAll(Enumerable.Range(0, 3).Select(writer => Task.Run(async () =>
        {
            for (int i = 0; i < 300; i++) await channel.Writer.WriteAsync((writer * i).ToString());
        }))).ContinueWith(_ => channel.Writer.Complete());
        int total = 0;
        await foreach (string item in channel.Reader.ReadAllAsync()) total += int.Parse(item);
        await writers;
        Console.WriteLine(total);
    }
}
