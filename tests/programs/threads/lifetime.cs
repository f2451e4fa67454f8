// A thread's states from creation to death, its statics, interruption, and the wait for foreground threads at exit.
static class Program
{
    [ThreadStatic] static List<int>? own;
    [ThreadStatic] static (long Count, string Text) pair;

    static string Outcome(Action action)
    {
        try { action(); return "ok"; }
        catch (Exception error) { return error.GetType().Name; }
    }

    static void Interrupt(string name, Action wait)
    {
        string outcome = "";
        var thread = new Thread(() => outcome = Outcome(wait) + " " + Outcome(() => Thread.Sleep(1)));
        thread.Start();
        while (!thread.ThreadState.HasFlag(ThreadState.WaitSleepJoin)) Thread.Yield();
        thread.Interrupt();
        thread.Join();
        Console.WriteLine($"{name}: {outcome}");
    }

    static void Main()
    {
        Thread main = Thread.CurrentThread;
        Console.WriteLine($"{main.ManagedThreadId == Environment.CurrentManagedThreadId} {main.IsBackground} {main.ThreadState} {main.Priority}");

        var gate = new ManualResetEvent(false);
        Thread? seen = null;
        var worker = new Thread(() => { seen = Thread.CurrentThread; gate.WaitOne(); }, 256 << 10) { Name = "a worker with a long name", IsBackground = true };
        Console.WriteLine($"{worker.ThreadState} {worker.IsAlive} {Outcome(worker.Join)} {worker.ManagedThreadId != main.ManagedThreadId}");
        worker.Priority = ThreadPriority.Lowest;
        worker.Start();
        Console.WriteLine($"{worker.IsAlive} {worker.Join(5)} {Outcome(worker.Start)} {worker.Priority} {Outcome(() => worker.Priority = (ThreadPriority)9)}");
        gate.Set();
        worker.Join();
        Console.WriteLine($"{worker.ThreadState} {seen == worker} {Outcome(() => _ = worker.IsBackground)} {Outcome(worker.Start)} {Outcome(worker.Interrupt)}");

        var sums = new long[4];
        var threads = Enumerable.Range(0, 4).Select(index => new Thread(() =>
        {
            own = [index];
            pair = (0, index.ToString());
            for (int i = 0; i < 3000; i++) { own.Add(new string('x', i % 100).Length); pair.Count++; if (i % 1000 == 0) GC.Collect(); }
            sums[index] = own.Sum() + pair.Count + int.Parse(pair.Text);
        })).ToList();
        threads.ForEach(thread => thread.Start());
        threads.ForEach(thread => thread.Join());
        Console.WriteLine($"{string.Join(' ', sums)} {own == null}");

        object held = new(), free = new();
        Interrupt("sleep", () => Thread.Sleep(Timeout.Infinite));
        Interrupt("join", main.Join);
        Interrupt("event", () => new AutoResetEvent(false).WaitOne());
        Interrupt("wait", () => { lock (free) Monitor.Wait(free); });
        lock (held) Interrupt("enter", () => Monitor.Enter(held));
        var early = new Thread(() => Console.WriteLine("before start: " + Outcome(() => Thread.Sleep(Timeout.Infinite))));
        early.Interrupt();
        early.Start();
        early.Join();

        new Thread(() => { while (true) { } }) { IsBackground = true }.Start();
        new Thread(() => { Thread.Sleep(50); GC.Collect(); Console.WriteLine("the last foreground thread"); }).Start();
    }
}
