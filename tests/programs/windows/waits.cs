// Waits on the system's own objects, overlapped I/O, and apartments.
// system: windows
using System.IO.Pipes;
using System.Runtime.InteropServices;

static class Program
{
    [DllImport("kernel32")] static extern bool SetEvent(nint handle);
    [DllImport("ole32")] static extern int CoGetApartmentType(out int type, out int qualifier);

    static void Try(Action action)
    {
        try { action(); Console.WriteLine("done"); }
        catch (Exception error) { Console.WriteLine(error.GetType().Name); }
    }

    static void Interrupted(Action wait)
    {
        var thread = new Thread(() => Try(wait));
        thread.Start();
        while ((thread.ThreadState & ThreadState.WaitSleepJoin) == 0) Thread.Sleep(1);
        thread.Interrupt();
        thread.Join();
    }

    static bool IsSingleThreaded() => CoGetApartmentType(out int type, out _) == 0 && type is 0 or 3;

    [STAThread]
    static void Main()
    {
        Console.WriteLine($"{Thread.CurrentThread.GetApartmentState()} {IsSingleThreaded()} {Thread.CurrentThread.TrySetApartmentState(ApartmentState.MTA)}");
        var single = new Thread(() => Console.WriteLine($"{Thread.CurrentThread.GetApartmentState()} {IsSingleThreaded()}"));
        single.SetApartmentState(ApartmentState.STA);
        single.Start();
        single.Join();
        Task.Run(Waits).Wait();
    }

    static async Task Waits()
    {
        Console.WriteLine($"{Thread.CurrentThread.GetApartmentState()} {Thread.CurrentThread.TrySetApartmentState(ApartmentState.STA)}");
        string name = $"kiln-{Environment.ProcessId}";
        using var named = new EventWaitHandle(false, EventResetMode.ManualReset, name);
        using var same = EventWaitHandle.OpenExisting(name);
        WaitHandle[] most = [.. Enumerable.Range(0, 63).Select(_ => new AutoResetEvent(false)), named];
        Interrupted(() => WaitHandle.WaitAny(most));
        Interrupted(() => WaitHandle.WaitAll(most));
        Interrupted(() => WaitHandle.SignalAndWait(most[0], named));
        SetEvent(same.SafeWaitHandle.DangerousGetHandle());
        Console.WriteLine($"{WaitHandle.WaitAny(most)} {WaitHandle.WaitAny(most)} {WaitHandle.WaitAll(most, 5)}");
        Try(() => WaitHandle.SignalAndWait(new Semaphore(1, 1), named));

        using var mutex = new Mutex();
        var owner = new Thread(() => mutex.WaitOne());
        owner.Start();
        owner.Join();
        Try(() => mutex.WaitOne(0));

        using var server = new NamedPipeServerStream(name, PipeDirection.In, 1, PipeTransmissionMode.Message, PipeOptions.Asynchronous);
        Task connected = server.WaitForConnectionAsync();
        using var client = new NamedPipeClientStream(".", name, PipeDirection.Out);
        client.Connect();
        await connected;
        byte[] buffer = new byte[9];
        Try(() => server.ReadAsync(buffer, new CancellationTokenSource(5).Token).AsTask().GetAwaiter().GetResult());
        Task<int> reading = server.ReadAsync(buffer).AsTask();
        GC.Collect();
        client.Write([1, 2, 3]);
        Console.WriteLine($"{await reading} {buffer[2]} {server.IsMessageComplete}");
    }
}
