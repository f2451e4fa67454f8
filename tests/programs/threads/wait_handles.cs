// Events, semaphores and mutexes, alone and several at once.
static class Program
{
    static string Outcome(Func<object> action)
    {
        try { return action().ToString()!; }
        catch (AbandonedMutexException error) { return $"abandoned {error.MutexIndex}"; }
        catch (Exception error) { return error.GetType().Name; }
    }

    static Thread Waiting(Action body)
    {
        var thread = new Thread(() => body());
        thread.Start();
        while (thread.IsAlive && !thread.ThreadState.HasFlag(ThreadState.WaitSleepJoin)) Thread.Yield();
        return thread;
    }

    static void Main()
    {
        var manual = new ManualResetEvent(true);
        var automatic = new AutoResetEvent(true);
        Console.WriteLine($"{manual.WaitOne(0)} {manual.WaitOne(0)} {automatic.WaitOne(0)} {automatic.WaitOne(5)}");

        var semaphore = new Semaphore(1, 3);
        Console.WriteLine($"{semaphore.Release(2)} {Outcome(() => semaphore.Release())} {semaphore.WaitOne(0)} {semaphore.Release()}");
        Console.WriteLine($"{WaitHandle.WaitAny([automatic, semaphore, manual], 0)} {WaitHandle.WaitAny([automatic], 5) == WaitHandle.WaitTimeout}");
        Console.WriteLine($"{WaitHandle.WaitAll([automatic, semaphore], 5)} {semaphore.Release()} {Outcome(() => WaitHandle.WaitAll([manual, manual]))}");

        Thread both = Waiting(() => Console.WriteLine($"all {WaitHandle.WaitAll([automatic, semaphore, manual])}"));
        automatic.Set();
        both.Join();
        Console.WriteLine($"{automatic.WaitOne(0)} {semaphore.Release()} {Outcome(() => WaitHandle.SignalAndWait(semaphore, manual))}");

        var ping = new AutoResetEvent(false);
        var pong = new AutoResetEvent(false);
        Thread echo = Waiting(() => { for (int i = 0; i < 200; i++) { ping.WaitOne(); pong.Set(); } });
        Console.WriteLine(Enumerable.Range(0, 200).Count(_ => WaitHandle.SignalAndWait(ping, pong)));
        echo.Join();

        var mutex = new Mutex(true);
        mutex.WaitOne();
        mutex.ReleaseMutex();
        Thread rival = Waiting(() => Console.WriteLine($"{mutex.WaitOne(0)} {Outcome(() => { mutex.ReleaseMutex(); return 0; })} {mutex.WaitOne()}"));
        mutex.ReleaseMutex();
        rival.Join();
        Console.WriteLine($"{Outcome(() => WaitHandle.WaitAny([automatic, mutex]))} {mutex.WaitOne(0)}");

        automatic.Dispose();
        Console.WriteLine(Outcome(() => automatic.WaitOne()));

        var countdown = new CountdownEvent(3);
        var barrier = new Barrier(3);
        var slim = new SemaphoreSlim(0);
        for (int i = 0; i < 3; i++) new Thread(() => { slim.Wait(); for (int phase = 0; phase < 20; phase++) barrier.SignalAndWait(); countdown.Signal(); }).Start();
        slim.Release(3);
        countdown.Wait();
        Console.WriteLine(barrier.CurrentPhaseNumber);
    }
}
