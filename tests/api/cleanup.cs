using System.Diagnostics;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Runtime.Loader;

/// `Note` records what has been cleaned up. `Stop` has the host interrupt the call, or begin to destroy the runtime.
static class Host
{
    [DllImport("host")] public static extern void Note(string text);
    [DllImport("host")] public static extern void Stop();

    public static void Loop() { Stop(); for (; ; ) { } }
}

sealed class Slow(string name) : IDisposable, IAsyncDisposable
{
    public void Dispose() { Thread.Sleep(20); Host.Note(name); }
    public async ValueTask DisposeAsync() { await Task.Delay(20); Host.Note(name); }
}

sealed class Quick(string name) : IAsyncDisposable
{
    public ValueTask DisposeAsync() { Host.Note(name); return default; }
}

sealed class Failing : IAsyncDisposable
{
    public ValueTask DisposeAsync() => throw new FormatException("");
}

sealed class Resource(string name) : SafeHandle(0, true)
{
    public override bool IsInvalid => false;
    protected override bool ReleaseHandle() { Host.Note(name); return true; }
}

/// Each of these notes "a", "b" and "c" in that order, and nothing else.
public static class Saving
{
    public static void Finally() { try { try { Host.Loop(); } finally { Thread.Sleep(20); Host.Note("a"); Host.Note("b"); } } finally { Host.Note("c"); } }
    public static void Using() { using Slow c = new("c"), b = new("b"), a = new("a"); Host.Loop(); }

    public static void LongLoopInFinally()
    {
        try { Host.Loop(); }
        finally { if (Enumerable.Range(0, 300_000).Select(number => number.ToString()).Count(text => text[0] == '1') == 111_111) Abc(); }
    }

    public static void ExceptionInsideFinally() { try { Host.Loop(); } finally { try { int.Parse("x"); } catch (FormatException) { Abc(); } } }

    public static void ExceptionOutOfFinally()
    {
        try { try { Host.Loop(); } finally { Host.Note("a"); throw new FormatException(""); } }
        catch { Host.Note("catch"); }
        finally { Host.Note("b"); Host.Note("c"); }
    }

    public static void AlreadyInFinally()
    {
        try { Host.Note("a"); } finally { Host.Stop(); for (int i = 0; i < 5; i++) Thread.Sleep(5); Host.Note("b"); Host.Note("c"); }
        for (; ; ) { }
    }

    public static void AwaitUsingAtOnce()
    {
        static async Task Work() { await using Quick c = new("c"), b = new("b"), a = new("a"); Host.Loop(); }
        try { Work().Wait(); } catch { Host.Note("catch"); }
    }

    public static void AwaitUsingThatSuspends()
    {
        static async Task Work() { await using Slow b = new("b"), a = new("a"); Host.Loop(); Host.Note("work"); }
        try { Work().Wait(); } finally { Host.Note("c"); }
    }

    public static void AwaitInFinallyOfCallers()
    {
        static async Task Inner() { try { Host.Loop(); } catch { await Task.Yield(); Host.Note("catch"); } finally { await Task.Delay(20); Host.Note("a"); } }
        static async Task Middle() { try { using Slow b = new("b"); await Inner(); } catch (Exception) { Host.Note("catch"); } }
        static async Task Outer() { await using Slow c = new("c"); await Middle(); Host.Note("work"); }
        Outer().GetAwaiter().GetResult();
    }

    public static void NobodyWaits()
    {
        static async void Work() { await using Slow c = new("c"), b = new("b"), a = new("a"); Host.Loop(); }
        Work();
    }

    public static void CallerFinishesNormally()
    {
        static async Task Work() { await using Quick a = new("a"); Host.Loop(); }
        using Slow c = new("c"), b = new("b");
        _ = Work();
    }

    public static void ResumedOnThisThread()
    {
        var go = new TaskCompletionSource();
        async Task Inner() { await using Slow a = new("a"); await go.Task; Host.Loop(); }
        async Task Outer() { await using Slow c = new("c"); using Slow b = new("b"); try { await Inner(); } catch { Host.Note("catch"); } }
        _ = Outer();
        go.SetResult();
    }

    public static void DisposalThatThrows()
    {
        static async Task Work() { await using Quick b = new("b"); await using Failing failing = new(); await using Quick a = new("a"); Host.Loop(); }
        try { Work().Wait(); } finally { Host.Note("c"); }
    }

    static void Abc() { Host.Note("a"); Host.Note("b"); Host.Note("c"); }
}

/// The clean-up of each of these never ends.
public static class Endless
{
    public static void Loop() { try { Host.Loop(); } finally { for (; ; ) { } } }
    public static void Sleep() { try { Host.Loop(); } finally { Thread.Sleep(Timeout.Infinite); } }
    public static void AlreadyInFinally() { try { } finally { Host.Loop(); } }

    public static void Await()
    {
        static async Task Work() { try { Host.Loop(); } finally { await Task.Delay(Timeout.Infinite); } }
        Work().Wait();
    }
}

/// Stopped before the runtime has made any string.
public static class StoppedTask
{
    static Task? task;

    public static void Start()
    {
        var go = new TaskCompletionSource();
        async Task Work() { await go.Task; try { Host.Loop(); } finally { await Task.Yield(); } }
        task = Work();
        go.SetResult();
    }

    public static string Outcome() { GC.Collect(); try { task!.GetAwaiter().GetResult(); return "done"; } catch (OperationCanceledException error) { return error.Message; } }
}

public static class Overflows
{
    static int Recurse(int depth) => Recurse(depth + 1) + 1;

    public static void Using() { using Slow a = new("a"); Recurse(0); }
    public static void AwaitUsing() { static async Task Work() { await using Slow a = new("a"); Recurse(0); } Work().Wait(); }
    public static void OfAsyncMethods() { static async Task Work() => await Work(); using Slow a = new("a"); Work().Wait(); }
}

/// Each level is a new method whose loop gets hot, and whose compiled code needs a second large frame.
public static class Replacing
{
    [InlineArray(1 << 15)] struct Large { long first; }
    struct Next<T> { }

    static int unfinished;

    [MethodImpl(MethodImplOptions.NoInlining)] static Large Make() => default;
    [MethodImpl(MethodImplOptions.NoInlining)] static void Take(Large large) { }

    static void Descend<T>()
    {
        Large large = Make();
        unfinished++;
        try
        {
            for (int i = 0; i < 500_000; i++) if (unfinished == -i) Take(large);
            Descend<Next<T>>();
        }
        finally { unfinished--; }
    }

    public static void Overflow(int padding) { Span<byte> unused = stackalloc byte[padding]; unused.Fill(1); Descend<int>(); }
    public static int Unfinished() => unfinished;
}

public static class Ending
{
    static readonly List<object> Kept = [];

    public static void Exit() { using Slow last = new("finally"); Environment.Exit(3); }
    public static void Assert() => Trace.Assert(false, "a mistake");
    public static void KeepHandle() => Kept.Add(new Resource("handle"));
    public static void KeepTemporaryFile(string path) => Kept.Add(File.Create(path, 0, FileOptions.DeleteOnClose));
    public static void OnExit(string name) => AppDomain.CurrentDomain.ProcessExit += (_, _) => { Thread.Sleep(20); Host.Note(name); };
    public static void OnUnloading() => AssemblyLoadContext.Default.Unloading += _ => Host.Note("unloading");
    public static void ThrowOnExit() => AppDomain.CurrentDomain.ProcessExit += (_, _) => throw new FormatException("in a handler");
    public static void LoopOnExit() => AppDomain.CurrentDomain.ProcessExit += (_, _) => { for (; ; ) { } };

    public static void JoinWriterOnExit()
    {
        var done = new ManualResetEventSlim();
        var writer = new Thread(() => { done.Wait(); Host.Note("writer"); });
        writer.Start();
        AppDomain.CurrentDomain.ProcessExit += (_, _) => { done.Set(); writer.Join(); };
    }

    public static void WorkOnThread() => Start(started => new Thread(() => { using Slow last = new("thread"); started.Set(); for (; ; ) { } }).Start());
    public static void WorkInPool() => Start(started => Task.Run(async () => { await using Slow last = new("pool"); started.Set(); for (; ; ) { } }));

    static void Start(Action<ManualResetEventSlim> start) { var started = new ManualResetEventSlim(); start(started); started.Wait(); }
}
