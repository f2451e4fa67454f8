using System.Runtime.InteropServices;

static class Control
{
    [DllImport("host")] static extern void Started();
    [DllImport("host")] static extern int Host(int value);
    [DllImport("host")] static extern string Yield(string text);

    static volatile bool Released;
    static int CleanUps;
    static readonly object Gate = new();

    static int Add(int a, int b) => a + b;

    static void Loop()
    {
        while (true) { }
    }

    static void Sleep() => Thread.Sleep(Timeout.Infinite);

    static void StartAndLoop()
    {
        try
        {
            Started();
            Loop();
        }
        finally { CleanUps++; }
    }

    static int WaitForRelease()
    {
        Started();
        while (!Released) Thread.Sleep(1);
        return 7;
    }

    /// Polls after the host function, so that a leftover request would stop it.
    static int AroundHost(int value)
    {
        int total = Host(value);
        for (int i = 0; i < 1000; i++) total += i.ToString().Length;
        return total;
    }

    /// Only this call's frames refer to the list, and to the text that each yield returns.
    static string Walk(int id, int steps)
    {
        var seen = new List<string>();
        int thread = Environment.CurrentManagedThreadId;
        for (int step = 0; step < steps; step++)
        {
            seen.Add(Yield($"{id}.{step}"));
            GC.Collect(step % 2 == 0 ? 0 : 2);
            for (int i = 0; i < 200; i++) _ = new string('x', i % 8);
        }
        return thread == Environment.CurrentManagedThreadId ? string.Join(' ', seen) : "the thread changed";
    }

    static bool Accept(Exception error) => Yield(error.Message) == error.Message;

    static string YieldWhileThrowing(string message)
    {
        string trail = "";
        try
        {
            try { throw new FormatException(message); }
            finally { trail += Yield("finally "); }
        }
        catch (FormatException error) when (Accept(error))
        {
            return trail + Yield("catch ") + error.Message;
        }
    }

    static void YieldAndThrow(string message) => throw new FormatException(Yield(message));

    static int Recurse(int depth) => (depth == 50 ? Yield("").Length : 1) + Recurse(depth + 1);

    static void YieldForever()
    {
        try { while (true) Yield(""); }
        finally { CleanUps++; }
    }

    static void YieldInLock()
    {
        lock (Gate) Yield("");
    }

    static bool GateIsFree()
    {
        if (!Monitor.TryEnter(Gate)) return false;
        Monitor.Exit(Gate);
        return true;
    }

    static void OnOwnThread(int value)
    {
        var thread = new Thread(() => CleanUps = AroundHost(value));
        thread.Start();
        thread.Join();
    }

    static void ThrowOnThread()
    {
        var thread = new Thread(() => throw new FormatException("on a thread"));
        thread.Start();
        thread.Join();
    }

    static void ThrowInPool() => ThreadPool.QueueUserWorkItem(_ => throw new FormatException("in the pool"));

    static async void ThrowLater()
    {
        await Task.Yield();
        throw new FormatException("after an await");
    }
}
