// The program that process_test.py runs. Each argument is a step.
using System.Runtime.InteropServices;

foreach (string step in args)
{
    switch (step)
    {
        case "line": Console.WriteLine("ready"); Console.WriteLine($"read {Console.ReadLine()}"); break;
        case "key": Console.WriteLine("ready"); Console.WriteLine($"read {Console.ReadKey(true).KeyChar}"); break;
        case "handlers": Steps.AddHandlers(); break;
        case "throwing-handler": AppDomain.CurrentDomain.ProcessExit += (_, _) => throw new Exception(); break;
        case "exiting-handler": AppDomain.CurrentDomain.ProcessExit += (_, _) => Environment.Exit(4); break;
        case "hold-mutex": Steps.HoldMutex(); break;

        case "exit": try { Environment.Exit(3); } catch { Console.WriteLine("caught"); } break;
        case "exit-on-thread": Steps.OnThread(() => Environment.Exit(3)); break;
        case "throw": throw new InvalidOperationException();
        case "throw-on-thread": Steps.OnThread(() => throw new InvalidOperationException()); break;
        case "overflow": Steps.Recurse(); break;
        case "overflow-on-thread": Steps.OnThread(() => Steps.Recurse()); break;
        case "fail-fast": Environment.FailFast("on purpose"); break;
        case "sleep": Thread.Sleep(-1); break;

        case "descriptors": Console.WriteLine(File.ReadLines("/proc/self/limits").First(line => line.Contains("open files"))); break;
        case "processors": Console.WriteLine(Environment.ProcessorCount); break;
        case "memory":
            GC.Collect();
            GCMemoryInfo info = GC.GetGCMemoryInfo();
            Console.WriteLine($"{info.TotalAvailableMemoryBytes >> 20} {info.HighMemoryLoadThresholdBytes >> 20} {info.MemoryLoadBytes >> 20}");
            break;
        case "fill": Console.WriteLine(Steps.MebibytesThatFit()); break;
        case "churn": Console.WriteLine(Steps.Churn()); break;
        case "threads": Console.WriteLine(Steps.StartThreads(20)); break;
        default: throw new ArgumentException(step);
    }
}

public static class Steps
{
    public static int Recurse() => Recurse() + 1;

    public static void OnThread(ThreadStart body)
    {
        var thread = new Thread(body);
        thread.Start();
        thread.Join();
    }

    /// A managed exit handler, one of C's, and text that waits in a buffer of C's.
    public static void AddHandlers()
    {
        AppDomain.CurrentDomain.ProcessExit += (_, _) => Console.WriteLine("managed handler");
        nint puts = NativeLibrary.GetExport(NativeLibrary.Load("libc.so.6"), "puts");
        __cxa_atexit(puts, Marshal.StringToHGlobalAnsi("C handler"), 0);
    }

    /// The waiting thread would throw if it saw the main one end.
    public static void HoldMutex()
    {
        var mutex = new Mutex(true);
        new Thread(() => mutex.WaitOne()) { IsBackground = true }.Start();
        __cxa_atexit(NativeLibrary.GetExport(NativeLibrary.Load("libc.so.6"), "usleep"), 200_000, 0);
    }

    public static int MebibytesThatFit()
    {
        var kept = new List<byte[]>();
        try
        {
            while (kept.Count < 1000) kept.Add(GC.AllocateUninitializedArray<byte>((4 << 20) - 64));
        }
        catch (OutOfMemoryException) { }
        int size = 4 * kept.Count;
        kept.Clear();
        return size;
    }

    /// Stores young objects in old ones, all over a heap of some size.
    public static long Churn()
    {
        var rows = Enumerable.Range(0, 24).Select(_ => new object[1 << 17]).ToArray();
        for (int i = 0; i < 400_000; i++) rows[i % 24][i / 24 * 7] = (long)i;
        return rows.Sum(row => row.Sum(item => (long?)item ?? 0));
    }

    public static int StartThreads(int count)
    {
        var barrier = new Barrier(count + 1);
        for (int i = 0; i < count; i++) new Thread(barrier.SignalAndWait) { IsBackground = true }.Start();
        barrier.SignalAndWait();
        return count;
    }

    [DllImport("libc")] static extern int __cxa_atexit(nint function, nint argument, nint library);
}
