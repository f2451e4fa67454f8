using System.Collections.Concurrent;
using System.Diagnostics;
using System.IO.Pipes;
using System.Net;
using System.Net.Sockets;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

public static class Cases
{
    public static string[] Of(string type) =>
        [.. Type.GetType(type)!.GetMethods(BindingFlags.Public | BindingFlags.Static).Where(Applies).Select(method => $"{type}.{method.Name}")];

    static bool Applies(MethodInfo method) => !(OperatingSystem.IsWindows() && method.IsDefined(typeof(UnixAttribute)));
}

/// The case needs a FIFO or an endless device, which Windows lacks.
sealed class UnixAttribute : Attribute;

static unsafe class Native
{
    [DllImport("libc")] static extern int usleep(int microseconds);
    [DllImport("kernel32")] static extern void Sleep(int milliseconds);
    [DllImport("libc")] static extern void qsort(int[] items, nint count, nint size, void* compare);
    [DllImport("ucrtbase", EntryPoint = "qsort")] static extern void WindowsSort(int[] items, nint count, nint size, void* compare);

    public static void Nap() { if (OperatingSystem.IsWindows()) Sleep(1); else usleep(500); }
    public static void Sort(int[] items, delegate* unmanaged<int*, int*, int> compare) { if (OperatingSystem.IsWindows()) WindowsSort(items, items.Length, 4, compare); else qsort(items, items.Length, 4, compare); }
}

/// Each method calls `Started`, and then never returns.
public static class Stuck
{
    [DllImport("host")] static extern void Started();

    public static void Event() { using var never = new ManualResetEvent(false); Started(); WaitHandle.WaitAll([never]); }
    public static void Join() { var other = new Thread(() => Thread.Sleep(Timeout.Infinite)); other.Start(); Started(); other.Join(); }
    public static void Queue() { var queue = new BlockingCollection<int>(); Started(); queue.Take(); }
    public static void Accept() { using Socket listener = Io.Listen(); Started(); listener.Accept(); }
    public static void Receive() { var (near, far) = Io.Connect(); using (near) using (far) { Started(); near.Receive(new byte[1]); } }
    public static void Send() { var (near, far) = Io.Connect(); using (near) using (far) { Started(); for (; ; ) near.Send(new byte[1 << 20]); } }
    public static void Poll() { var (near, far) = Io.Connect(); using (near) using (far) { Started(); near.Poll(-1, SelectMode.SelectRead); } }
    public static void Pipe() { using var pipe = new AnonymousPipeServerStream(PipeDirection.Out); Started(); pipe.Write(new byte[1 << 20]); }
    public static void Child() { using Process child = Io.StartEcho(); Started(); child.WaitForExit(); }
    public static void Allocate() { Started(); for (var list = new List<string>(); ; list = list.Count > 1000 ? [] : list) list.Add($"{list.Count:x}"); }
    public static void Sort() { int[] items = new int[100]; Array.Sort(items); Started(); for (; ; ) Array.Sort(items); }
    public static void Comparer() { Started(); Array.Sort(new int[9], (_, _) => { for (; ; ) { } }); }
    public static void ManyFinallies() { Started(); Nest(1000); static void Nest(int depth) { try { if (depth > 0) Nest(depth - 1); for (; ; ) { } } finally { for (; ; ) { } } } }
    public static void RethrowEverywhere() { Started(); for (; ; ) try { Fill(); } catch (FormatException) { } static void Fill() { try { if (Deep.HasRoom) Fill(); throw new FormatException(""); } catch { throw; } } }
    public static void FilterEverywhere() { Fill(0); static void Fill(int depth) { try { if (Deep.HasRoom) Fill(depth + 1); Started(); for (; ; ) try { throw new FormatException(""); } catch when (depth < 0) { } } catch when (depth < 0) { } } }
    [Unix] public static void OpenFifoToRead() => Io.WithFifo(path => { Started(); File.OpenRead(path).Dispose(); });
    [Unix] public static void OpenFifoToWrite() => Io.WithFifo(path => { Started(); File.OpenWrite(path).Dispose(); });
    public static void SleepInFinally() { try { Started(); for (; ; ) { } } finally { Thread.Sleep(Timeout.Infinite); } }
    public static void ThrowInFinally() { Started(); for (; ; ) try { try { for (; ; ) { } } finally { throw new FormatException(""); } } catch { } }

    public static void LoopInFinally() { try { Started(); for (; ; ) { } } finally { for (; ; ) { } } }
    public static void NativeCallsInFinally() { try { Started(); for (; ; ) { } } finally { for (; ; ) Native.Nap(); } }
    public static void SpinWait() { Started(); for (; ; ) Thread.SpinWait(int.MaxValue); }
    public static void SpinUntil() { System.Threading.SpinWait.SpinUntil(() => false, 5); Started(); System.Threading.SpinWait.SpinUntil(() => false); }
    public static void FullStackOfFinallies() => Deep.Fill();
    public static void FullStackOfTwoMethods() => Deep.Even();

    [Unix] public static void CopyFromDevice() { Started(); File.Copy("/dev/zero", "/dev/null", true); }
    public static void CopyLargeStructs() { var items = new Large[2]; Started(); for (; ; ) for (int i = 0; i < 1_000_000; i++) items[i & 1] = items[~i & 1]; }
    [InlineArray(6000)] struct Large { long first; }

    public static void Collect() { Started(); for (; ; ) GC.Collect(); }

    public static void BesideCollections()
    {
        bool done = false;
        new Thread(() => { while (!Volatile.Read(ref done)) GC.Collect(); }).Start();
        try { Started(); for (; ; ) { } } finally { Volatile.Write(ref done, true); }
    }

    public static void Lock()
    {
        object gate = new();
        var holding = new ManualResetEventSlim();
        new Thread(() => { lock (gate) { holding.Set(); Thread.Sleep(Timeout.Infinite); } }).Start();
        holding.Wait();
        Started();
        lock (gate) { }
    }
}

/// The same, inside framework code that never comes back to the script.
public static class StuckInFramework
{
    [DllImport("host")] static extern void Started();

    public static void Regex() { var regex = new System.Text.RegularExpressions.Regex("^(a+)+$"); regex.IsMatch("aab"); Started(); regex.IsMatch(new string('a', 60) + "b"); }
    public static void Linq() { var items = Enumerable.Repeat(1L, int.MaxValue); items.Take(9).Sum(); Started(); items.Concat(items).Concat(items).Sum(); }
    [Unix] public static void CopyStream() { using var zeros = File.OpenRead("/dev/zero"); zeros.ReadExactly(new byte[9999]); Started(); zeros.CopyTo(Stream.Null, 1 << 20); }
    public static void InFinally() { try { Regex(); } finally { Regex(); } }
}

public static unsafe class Moments
{
    /// No poll follows such a call.
    public static int CallAfter(void* action) { ((delegate* unmanaged[SuppressGCTransition]<void>)action)(); return Callee(); }
    [MethodImpl(MethodImplOptions.NoInlining)] static int Callee() => 7;

    public static int[] Items = [];
    public static void SortAfter(void* action)
    {
        Items = [.. Enumerable.Range(0, 1000).Select(index => index * 7 % 1000)];
        ((delegate* unmanaged[SuppressGCTransition]<void>)action)();
        Array.Sort(Items);
        Thread.Sleep(0);
    }

    public static void OverflowOnThread() { var thread = new Thread(() => Recurse()); thread.Start(); thread.Join(); }
    public static void OverflowInCallback() => Native.Sort([2, 1], &Compare);
    [UnmanagedCallersOnly] static int Compare(int* a, int* b) => Recurse();
    static int Recurse() => Recurse() + 1;
}

public static class Deep
{
    [DllImport("host")] static extern void Started();

    public static bool HasRoom => RuntimeHelpers.TryEnsureSufficientExecutionStack();
    public static int Entered, Tidied;

    public static void Fill()
    {
        Entered++;
        try { if (HasRoom) Fill(); Started(); for (; ; ) { } }
        finally { Tidied++; for (; ; ) { } }
    }

    public static void Even() { try { if (HasRoom) Odd(); Started(); for (; ; ) { } } finally { Tidied++; } }
    [MethodImpl(MethodImplOptions.NoInlining)] static void Odd() { try { Even(); } finally { Tidied--; } }
}

public static class Io
{
    [DllImport("libc")] static extern int mkfifo(string path, int mode);

    public static string Resolve(string name) => string.Join(' ', Dns.GetHostAddresses(name).AsEnumerable());
    public static string Reverse(string address) => Dns.GetHostEntry(IPAddress.Parse(address)).HostName;

    public static void WithFifo(Action<string> action)
    {
        string path = Path.Combine(Environment.GetEnvironmentVariable("KILN_BUILD_DIR") ?? Path.GetTempPath(), $"fifo-{Environment.ProcessId}");
        File.Delete(path);
        mkfifo(path, 0x180);
        try { action(path); } finally { File.Delete(path); }
    }

    /// Each end opens only once the other does, whichever comes first.
    public static string ThroughFifo(bool readerFirst)
    {
        string text = "";
        WithFifo(path =>
        {
            FileStream Open(bool reader) => new(path, FileMode.Open, reader ? FileAccess.Read : FileAccess.Write, FileShare.ReadWrite);
            Task<FileStream> first = Task.Run(() => Open(readerFirst));
            if (first.Wait(30)) text = "early ";
            using FileStream second = Open(!readerFirst);
            using (FileStream writer = readerFirst ? second : first.Result) { first.Wait(); writer.Write("piped"u8); }
            using var reader = new StreamReader(readerFirst ? first.Result : second);
            text += reader.ReadToEnd();
        });
        return text;
    }

    public static Socket Listen()
    {
        var listener = new Socket(AddressFamily.InterNetwork, SocketType.Stream, ProtocolType.Tcp);
        listener.Bind(new IPEndPoint(IPAddress.Loopback, 0));
        listener.Listen();
        return listener;
    }

    public static (Socket, Socket) Connect()
    {
        using Socket listener = Listen();
        var near = new Socket(AddressFamily.InterNetwork, SocketType.Stream, ProtocolType.Tcp);
        near.Connect(listener.LocalEndPoint!);
        return (near, listener.Accept());
    }

    static string Failure(Action action)
    {
        try { action(); return "none"; }
        catch (SocketException error) { return error.SocketErrorCode.ToString(); }
        catch (IOException) { return "IOException"; }
    }

    public static bool Transfer()
    {
        var (near, far) = Connect();
        byte[] sent = new byte[8 << 20], received = new byte[sent.Length];
        new Random(1).NextBytes(sent);
        Task reading = new NetworkStream(far).ReadExactlyAsync(received).AsTask();
        near.Send(sent, 0, 4 << 20, SocketFlags.None);
        near.Send([new ArraySegment<byte>(sent, 4 << 20, 1 << 20), new(sent, 5 << 20, 3 << 20)]);
        reading.Wait();
        return sent.AsSpan().SequenceEqual(received);
    }

    public static string Failures()
    {
        var (near, far) = Connect();
        near.ReceiveTimeout = 5;
        string late = Failure(() => near.Receive(new byte[1]));
        near.Shutdown(SocketShutdown.Send);
        using var deaf = new Socket(AddressFamily.InterNetwork, SocketType.Stream, ProtocolType.Tcp);
        deaf.Bind(new IPEndPoint(IPAddress.Loopback, 0));
        using var caller = new Socket(AddressFamily.InterNetwork, SocketType.Stream, ProtocolType.Tcp);
        using var pipe = new AnonymousPipeServerStream(PipeDirection.Out);
        pipe.DisposeLocalCopyOfClientHandle();
        GC.KeepAlive(far);
        return $"{late} {Failure(() => near.Send(new byte[1]))} {Failure(() => caller.Connect(deaf.LocalEndPoint!))} {Failure(() => pipe.WriteByte(1))}";
    }

    /// A child that repeats each line with an x in it.
    public static Process StartEcho() =>
        Process.Start(new ProcessStartInfo(OperatingSystem.IsWindows() ? "find" : "grep", "\"x\"") { RedirectStandardInput = true, RedirectStandardOutput = true })!;

    public static int Echo()
    {
        using Process child = StartEcho();
        Task<string> output = child.StandardOutput.ReadToEndAsync();
        child.StandardInput.Write(string.Concat(Enumerable.Repeat(new string('x', 1000) + '\n', 300)));
        child.StandardInput.Close();
        child.WaitForExit();
        return output.Result.Count('x') + child.ExitCode;
    }
}

public static class Shared
{
    static readonly object Gate = new();
    static readonly List<Thread> Callers = [];
    [ThreadStatic] static List<string>? own;
    public static int Total;

    public static int Work(int round)
    {
        if (own == null) lock (Gate) Callers.Add(Thread.CurrentThread);
        (own ??= []).Add(new string('w', 3000));
        lock (Gate) Total++;
        if (round % 50 == 0) GC.Collect();
        return own.Count(text => text[^1] == 'w');
    }

    public static int LivingCallers() => Callers.Count(thread => thread.IsAlive);

    public static void Branch() { try { Branch(); } finally { Branch(); } }

    sealed class Spinning { ~Spinning() { for (; ; ) { } } }

    public static void KeepBusy()
    {
        for (int i = 0; i < 100; i++) _ = new Spinning();
        GC.Collect();
        for (int i = 0; i < 4; i++) Task.Run(async () => { for (; ; ) { lock (Gate) own = [new string('b', 9000)]; await Task.Yield(); } });
        new Thread(Spawn).Start();
        static void Spawn() => new Thread(Spawn).Start();
    }

    public static unsafe void CallOnThread(void* action) => new Thread(() => { ((delegate* unmanaged<void>)action)(); for (; ; ) { } }).Start();
}
