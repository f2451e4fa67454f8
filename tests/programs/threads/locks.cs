// Monitors, Lock and the other locks: exclusion, recursion, timeouts, pulses and misuse.
using System.Runtime.CompilerServices;

static class Program
{
    static int synchronized;

    [MethodImpl(MethodImplOptions.Synchronized)] static void Count() => synchronized++;

    static string Outcome(Action action)
    {
        try { action(); return "ok"; }
        catch (Exception error) { return error.GetType().Name; }
    }

    static void OnThreads(int count, Action<int> body)
    {
        var threads = Enumerable.Range(0, count).Select(index => new Thread(() => body(index))).ToList();
        threads.ForEach(thread => thread.Start());
        threads.ForEach(thread => thread.Join());
    }

    static void Exclusion()
    {
        var boxes = Enumerable.Range(0, 300).Select(_ => new StrongBox<int>()).ToArray();
        var modern = new Lock();
        var readerWriter = new ReaderWriterLockSlim();
        var spin = new SpinLock();
        int underLock = 0, underWriter = 0, underSpin = 0, atomic = 0;
        OnThreads(4, index =>
        {
            for (int i = 0; i < 3000; i++)
            {
                StrongBox<int> box = boxes[i % 2 == 0 ? 0 : i % boxes.Length];
                lock (box)
                {
                    int before = box.Value;
                    if (i % 500 == index) GC.Collect(0);
                    if (i % 64 == 0) Thread.Yield();
                    lock (box) box.Value = before + 1;
                }
                lock (modern) underLock++;
                readerWriter.EnterWriteLock();
                underWriter++;
                readerWriter.ExitWriteLock();
                bool taken = false;
                spin.Enter(ref taken);
                underSpin++;
                spin.Exit();
                Interlocked.Increment(ref atomic);
                Count();
            }
        });
        Console.WriteLine($"{boxes.Sum(box => box.Value)} {underLock} {underWriter} {underSpin} {atomic} {synchronized}");
    }

    static void Pulses()
    {
        var queue = new Queue<int>();
        long total = 0;
        OnThreads(4, index =>
        {
            for (int i = 0; i < 500; i++)
                lock (queue) lock (queue)
                {
                    while (index < 2 ? queue.Count == 3 : queue.Count == 0) Monitor.Wait(queue);
                    if (index < 2) queue.Enqueue(i); else total += queue.Dequeue();
                    Monitor.PulseAll(queue);
                }
        });
        lock (queue) Console.WriteLine($"{total} {Monitor.Wait(queue, 5)} {Monitor.Wait(queue, 0)} {Monitor.IsEntered(queue)}");
    }

    static void Main()
    {
        Exclusion();
        Pulses();

        object gate = new();
        lock (gate) OnThreads(1, _ => Console.WriteLine(
            $"{Monitor.TryEnter(gate)} {Monitor.TryEnter(gate, 10)} {Monitor.IsEntered(gate)} {Outcome(() => Monitor.Exit(gate))}"));
        bool already = true;
        Console.WriteLine(string.Join(' ', Outcome(() => Monitor.Pulse(gate)), Outcome(() => Monitor.Wait(gate)), Outcome(() => Monitor.Enter(null!)),
            Outcome(() => Monitor.Exit(null!)), Outcome(() => Monitor.Enter(gate, ref already)), Outcome(() => Monitor.TryEnter(gate, -2))));

        // A lock that dies with its object must not pass to a new object at the same address.
        OnThreads(1, _ => { for (int i = 0; i < 1000; i++) Monitor.Enter(new object()); });
        for (int i = 0; i < 1000; i++) Monitor.Enter(new object());
        GC.Collect();
        Console.WriteLine(Enumerable.Range(0, 5000).Count(_ => Monitor.IsEntered(new object())));
    }
}
