using System;
using System.Collections.Concurrent;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;

static class Concurrency
{
    public static async Task Run()
    {
        Threads();
        Parallel.For(0, 100, i => Use(i));
        Parallel.ForEach(new[] { "a", "b" }, word => Use(word));

        var local = new AsyncLocal<object> { Value = 1 };
        await Task.Yield();
        await Task.WhenAll(Task.Run(() => Thread.Sleep(1)), Task.Delay(1), Task.Run(async () => await Task.Delay(1))).ConfigureAwait(false);
        await Task.WhenAny(Task.Delay(1), Task.Delay(2));
        await Task.Factory.StartNew(() => Use(local.Value), TaskCreationOptions.LongRunning).ContinueWith(done => Use(done.Status));
        Task.WaitAll(Task.Delay(1), Task.CompletedTask);
        await Results(1);
        await Results(true);
        await Results("text");
        await Results(new object());

        using var gate = new SemaphoreSlim(1);
        using var timeout = new CancellationTokenSource(TimeSpan.FromMilliseconds(1));
        using var linked = CancellationTokenSource.CreateLinkedTokenSource(timeout.Token);
        try
        {
            while (true) await gate.WaitAsync(linked.Token);
        }
        catch (OperationCanceledException)
        {
            gate.Release();
        }
    }

    static async Task<T> Results<T>(T value)
    {
        var source = new TaskCompletionSource<T>(TaskCreationOptions.RunContinuationsAsynchronously);
        ThreadPool.QueueUserWorkItem(_ => source.SetResult(value));
        Use(await source.Task, await Task.FromResult(value).ConfigureAwait(false), await new ValueTask<T>(value), Task.Run(() => value).Result);
        await Task.WhenAll(Enumerable.Range(0, 3).Select(_ => Task.Run(() => value)));
        return value;
    }

    static void Threads()
    {
        using var work = new BlockingCollection<object>();
        using var done = new ManualResetEventSlim();
        using var ticked = new AutoResetEvent(false);
        using var shared = new ReaderWriterLockSlim();
        using var own = new ThreadLocal<object>(() => 1);
        var thread = new Thread(() =>
        {
            foreach (object item in work.GetConsumingEnumerable()) Use(item, own.Value);
            done.Set();
        }) { IsBackground = true, Name = "worker" };
        thread.Start();
        lock (new Lock()) work.Add(1);
        lock (work) Monitor.Wait(work, 1);
        work.CompleteAdding();
        done.Wait();
        thread.Join();
        shared.EnterReadLock();
        shared.ExitReadLock();
        shared.EnterWriteLock();
        shared.ExitWriteLock();
        using var timer = new Timer(_ => ticked.Set(), null, 1, Timeout.Infinite);
        ticked.WaitOne();
    }
}
