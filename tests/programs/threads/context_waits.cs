// A SynchronizationContext that asks for it makes the thread's waits, and may do other work meanwhile.
var context = new Pump();
SynchronizationContext.SetSynchronizationContext(context);
ManualResetEvent unset = new(false), set = new(true);
var gate = new object();

Show("one", () => unset.WaitOne(5));
Show("any", () => WaitHandle.WaitAny([unset, set]));
Show("sleep", () => { Thread.Sleep(5); return 0; });
Show("timed out", () => { lock (gate) return Monitor.Wait(gate, 5); });
Show("pulse", () => { lock (gate) { context.Post(_ => { lock (gate) Monitor.Pulse(gate); }, null); return Monitor.Wait(gate); } });
Show("task", () =>
{
    var source = new TaskCompletionSource<int>();
    context.Post(_ => source.SetResult(7), null);
    return source.Task.Result;
});
Show("join", () =>
{
    var go = new ManualResetEvent(false);
    var thread = new Thread(() => go.WaitOne());
    thread.Start();
    context.Post(_ => go.Set(), null);
    return thread.Join(Timeout.Infinite);
});
Show("lock", () =>
{
    bool isHeld = false;
    var go = new ManualResetEvent(false);
    new Thread(() => { lock (gate) { Volatile.Write(ref isHeld, true); go.WaitOne(); } }).Start();
    while (!Volatile.Read(ref isHeld)) Thread.Yield();
    context.Post(_ => go.Set(), null);
    lock (gate) return "entered";
});
Show("throws", () =>
{
    context.Post(_ => throw new TimeoutException(), null);
    lock (gate) try { return Monitor.Wait(gate); } catch (TimeoutException) { return "caught"; }
});

void Show(string name, Func<object> wait)
{
    context.WasTold = false;
    object result = wait();
    Console.WriteLine($"{name}: {result}, told: {context.WasTold}");
}

class Pump : SynchronizationContext
{
    readonly Queue<Action> posted = new();
    public bool WasTold;

    public Pump() => SetWaitNotificationRequired();

    public override void Post(SendOrPostCallback callback, object? state) => posted.Enqueue(() => callback(state));

    public override int Wait(IntPtr[] handles, bool waitAll, int milliseconds)
    {
        WasTold = true;
        while (posted.TryDequeue(out Action? action)) action();
        return WaitHelper(handles, waitAll, milliseconds);
    }
}
