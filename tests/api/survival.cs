using System.Diagnostics;
using System.Globalization;
using System.Net;
using System.Net.Sockets;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

public static class Health
{
    /// Returns only if the pool, the timers, registered waits and socket events all work.
    public static void Check()
    {
        Task.WaitAll(Enumerable.Range(0, 20).Select(_ => Task.Run(() => Thread.Sleep(1))));
        Task.Delay(1).Wait();
        var called = new ManualResetEventSlim();
        ThreadPool.RegisterWaitForSingleObject(new ManualResetEvent(true), (_, _) => called.Set(), null, -1, true);
        called.Wait();
        using Socket socket = Sockets.ToItself();
        Task receiving = socket.ReceiveAsync(new byte[1]);
        socket.Send(new byte[1]);
        receiving.Wait();
    }
}

public static class Locks
{
    [DllImport("host")] static extern void Started();

    const BindingFlags Private = BindingFlags.NonPublic | BindingFlags.Static | BindingFlags.Instance;

    static void Hold(object gate, int milliseconds) => Elsewhere(held =>
    {
        lock (gate)
        {
            held.Set();
            Thread.Sleep(milliseconds);
        }
    });

    /// Starts `hold` on another thread, and calls `Started` once that has set the event.
    static void Elsewhere(Action<ManualResetEvent> hold)
    {
        var held = new ManualResetEvent(false);
        new Thread(() => hold(held)) { IsBackground = true }.Start();
        held.WaitOne();
        Started();
    }

    /// CoreLib takes this lock in the middle of a lookup. If it is aborted there, its next lookup fails fast.
    static object ResourceSets()
    {
        object manager = Type.GetType("System.SR")!.GetProperty("ResourceManager", Private)!.GetValue(null)!;
        return manager.GetType().GetField("_resourceSets", Private)!.GetValue(manager)!;
    }

    static void LookUpMessageWhileHeld(int milliseconds)
    {
        GC.KeepAlive(new TimeoutException().Message);
        CultureInfo.CurrentUICulture = new CultureInfo("fr");  // the last culture's resources are kept at hand
        Hold(ResourceSets(), milliseconds);
        LookUpMessageAgain();
        Thread.Sleep(Timeout.Infinite);
    }

    public static void LookUpMessage() => LookUpMessageWhileHeld(40);

    public static void LookUpMessageInVain() => LookUpMessageWhileHeld(Timeout.Infinite);

    public static void LookUpMessageAgain() => GC.KeepAlive(new NotSupportedException().Message);

    public static void WaitForLazy()
    {
        Lazy<bool>? lazy = null;
        Elsewhere(held => GC.KeepAlive((lazy = new(() => held.Set() && new ManualResetEvent(false).WaitOne())).Value));
        GC.KeepAlive(lazy!.Value);
    }

    public static void WaitForMonitor()
    {
        var gate = new object();
        Hold(gate, Timeout.Infinite);
        Monitor.Enter(gate);
    }

    public static void WaitForLock()
    {
        var gate = new Lock();
        Elsewhere(held =>
        {
            gate.Enter();
            held.Set();
        });
        gate.Enter();
    }
}

public static class Sockets
{
    public static Socket ToItself()
    {
        var socket = new Socket(AddressFamily.InterNetwork, SocketType.Dgram, 0);
        socket.Bind(new IPEndPoint(IPAddress.Loopback, 0));
        socket.Connect(socket.LocalEndPoint!);
        return socket;
    }

    public static int ReceiveAfterShutdown()
    {
        using Socket socket = ToItself();
        socket.Shutdown(SocketShutdown.Receive);
        return socket.Receive(new byte[1]);
    }
}

/// Each makes its mistake on more work items than the pool has threads, and returns or throws when they have been made.
public static class Mistakes
{
    static int Recurse() => Recurse() + 1;

    static void Repeat(Action<Action> start, Action mistake)
    {
        for (int i = 0; i < 3 * Environment.ProcessorCount; i++)
        {
            var made = new ManualResetEventSlim();
            start(() => { try { mistake(); } finally { made.Set(); } });
            made.Wait();
        }
    }

    static void Queue(Action work) => ThreadPool.QueueUserWorkItem(_ => work());
    static void Throw() => throw new FormatException("a mistake");

    public static void Exit() => Environment.Exit(1);
    public static void Assert() => Trace.Assert(false, "a mistake");
    public static void ExitInPool() { Queue(Exit); Thread.Sleep(Timeout.Infinite); }
    public static void ExitInTimer() { using var timer = new Timer(_ => Exit(), null, 1, -1); Thread.Sleep(Timeout.Infinite); }
    public static void ExitWhilePoolLoops() { var started = new ManualResetEventSlim(); Queue(() => { started.Set(); for (; ; ) { } }); started.Wait(); Exit(); }
    public static void AsyncVoid() => Repeat(async work => { await Task.Yield(); work(); }, Throw);
    public static void ThrowInPool() => Repeat(Queue, Throw);
    public static void ThrowInWait() => Repeat(work => ThreadPool.RegisterWaitForSingleObject(new ManualResetEvent(true), (_, _) => work(), null, -1, true), Throw);
    public static void OverflowInPool() => Repeat(Queue, () => Recurse());

    public static void ThrowInTimer()
    {
        var fired = new SemaphoreSlim(0);
        var timer = new Timer(_ => { fired.Release(); Throw(); }, null, 0, 1);
        for (int i = 0; i < 10; i++) fired.Wait();
        timer.DisposeAsync().AsTask().Wait();
    }

    public static void OverflowInTask()
    {
        static async Task Later() { await Task.Yield(); Recurse(); }
        foreach (Task task in new[] { Task.Run(Recurse), Later() })
        {
            if (task.ContinueWith(done => done.Exception?.InnerException).Result is not InsufficientExecutionStackException) Throw();
        }
    }

    static int depth;
    public static void OverflowWhileQueueing()
    {
        static int Dive()
        {
            Span<byte> frame = stackalloc byte[500];
            if (!RuntimeHelpers.TryEnsureSufficientExecutionStack() && ++depth > 100) Task.WaitAll(Task.Run(() => { }), Task.Delay(1));
            return Dive() + frame.Length;
        }
        depth = 0;
        Dive();
    }
}

public static class FullHeap
{
    static object?[]? hoard;
    static volatile int ticks;

    static void Fill() { try { for (; ; ) hoard = [hoard]; } catch (OutOfMemoryException) { } }

    /// The pool has yet to make its threads when the timer first fires.
    public static void WhileATimerRuns(bool callbackAllocates)
    {
        using var timer = new Timer(_ => { ticks++; if (callbackAllocates) GC.KeepAlive(new byte[10_000]); }, null, 300, 5);
        for (int goal = ticks + 10; ticks < goal;)
        {
            Fill();
            try { Thread.Sleep(5); } catch (OutOfMemoryException) { }  // its first call makes string literals
        }
        // Link by link, so that a stale pointer keeps one at most.
        while (hoard is { } link) { hoard = (object?[]?)link[0]; link[0] = null; }
    }
}

public static class Forking
{
    [DllImport("host")] static extern void Fork();

    public static int Add(int left, int right) => left + right;
    public static void ForkThenCount() { Fork(); for (int i = 0; i < 1000; i++) GC.KeepAlive(i.ToString()); }
}
