using System.Diagnostics;
using System.IO.MemoryMappedFiles;
using System.IO.Pipes;
using System.Net;
using System.Net.Sockets;
using System.Reflection;
using System.Runtime.InteropServices;

/// Each method calls `Started`, and then never returns.
public static class Stuck
{
    [DllImport("host")] static extern void Started();

    public static void Event() { using var never = new ManualResetEvent(false); Started(); never.WaitOne(); }
    public static void Events() { using ManualResetEvent a = new(true), b = new(false); Started(); WaitHandle.WaitAll([a, b]); }
    public static void Task() { Started(); System.Threading.Tasks.Task.Delay(-1).Wait(); }
    public static void Accept() { using Socket listener = Io.Listen(); Started(); listener.Accept(); }
    public static void Receive() { var (near, far) = Io.Connect(); using (near) using (far) { Started(); near.Receive(new byte[1]); } }
    public static void Send() { var (near, far) = Io.Connect(); using (near) using (far) { Started(); for (; ; ) near.Send(new byte[1 << 20]); } }
    public static void Poll() { var (near, far) = Io.Connect(); using (near) using (far) { Started(); near.Poll(-1, SelectMode.SelectRead); } }
    public static void WritePipe() { using var pipe = new AnonymousPipeServerStream(PipeDirection.Out); Started(); for (; ; ) pipe.Write(new byte[1 << 20]); }
    public static void ReadPipe() { using var pipe = new AnonymousPipeServerStream(PipeDirection.In); Started(); pipe.ReadByte(); }
    public static void AwaitClient() { using var pipe = new NamedPipeServerStream(Io.NewName()); Started(); pipe.WaitForConnection(); }
    public static void ReadInFinally() { using var pipe = new AnonymousPipeServerStream(PipeDirection.In); try { Started(); for (; ; ) { } } finally { pipe.ReadByte(); } }
    public static void Child() { using Process child = Io.StartShell(); Started(); child.WaitForExit(); }
}

public static class Io
{
    public static string[] WaysToBeStuck() => [.. typeof(Stuck).GetMethods(BindingFlags.Public | BindingFlags.Static).Select(method => $"Stuck.{method.Name}")];

    public static string NewName() => $"kiln-{Guid.NewGuid()}";
    public static Process StartShell() => Process.Start(new ProcessStartInfo("cmd") { RedirectStandardInput = true, RedirectStandardOutput = true })!;
    static Socket NewSocket() => new(AddressFamily.InterNetwork, SocketType.Stream, ProtocolType.Tcp);

    public static Socket Listen()
    {
        Socket listener = NewSocket();
        listener.Bind(new IPEndPoint(IPAddress.Loopback, 0));
        listener.Listen();
        return listener;
    }

    public static (Socket, Socket) Connect()
    {
        using Socket listener = Listen();
        Socket near = NewSocket();
        near.Connect(listener.LocalEndPoint!);
        return (near, listener.Accept());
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

    public static int Datagram()
    {
        using var socket = new UdpClient(new IPEndPoint(IPAddress.Loopback, 0));
        var own = (IPEndPoint)socket.Client.LocalEndPoint!;
        Task.Delay(10).ContinueWith(_ => socket.Send([7], own));
        IPEndPoint? sender = null;
        return socket.Receive(ref sender)[0] + (own.Equals(sender) ? 100 : 0);
    }

    static string Failure(Action action)
    {
        try { action(); return "none"; }
        catch (SocketException error) { return error.SocketErrorCode.ToString(); }
    }

    public static string Failures()
    {
        var (near, far) = Connect();
        near.ReceiveTimeout = 5;
        far.Blocking = false;
        using Socket deaf = NewSocket(), caller = NewSocket(), listener = Listen();
        deaf.Bind(new IPEndPoint(IPAddress.Loopback, 0));
        string failures = $"{Failure(() => near.Receive(new byte[1]))} {Failure(() => far.Receive(new byte[1]))} {Failure(() => caller.Connect(deaf.LocalEndPoint!))}";
        Task.Delay(200).ContinueWith(_ => listener.Dispose());
        try { return $"{failures} {Failure(() => listener.Accept())}"; }
        catch (ObjectDisposedException) { return $"{failures} Interrupted"; }
    }

    public static bool ResolvesLocalHost() => Dns.GetHostAddressesAsync("localhost").Result.Any(IPAddress.IsLoopback);
}

public static class Leaving
{
    static readonly List<object> Kept = [];

    public static void Handles(string path)
    {
        var (near, far) = Io.Connect();
        new Thread(() => near.Receive(new byte[1])).Start();
        var pipe = new NamedPipeServerStream(Io.NewName(), PipeDirection.In, 1, PipeTransmissionMode.Byte, PipeOptions.Asynchronous);
        var never = new ManualResetEvent(false);
        var mapped = MemoryMappedFile.CreateNew(null, 4096);
        IEnumerator<string> files = Directory.EnumerateFiles(Path.GetDirectoryName(typeof(object).Assembly.Location)!).GetEnumerator();
        files.MoveNext();
        Console.CancelKeyPress += (_, _) => Kept.Clear();
        Kept.AddRange([far.ReceiveAsync(new byte[1]), pipe.WaitForConnectionAsync(), mapped, mapped.CreateViewAccessor(), files,
            File.Create(path), new Timer(_ => { }, null, 0, 1), ThreadPool.RegisterWaitForSingleObject(never, (_, _) => { }, null, -1, true)]);
    }

    public static int Child() { Process child = Io.StartShell(); Kept.Add(child); return child.Id; }
}

public static unsafe class Own
{
    [DllImport("kernel32.dll", CharSet = CharSet.Unicode)] static extern int GetEnvironmentVariableW(string name, [Out] char[] value, int room);

    public static void Print(string text) { Console.WriteLine(text); Console.Error.Write(Console.IsErrorRedirected); }

    public static void SetVariable(string value) => Environment.SetEnvironmentVariable("Kiln_Own", value);
    public static string Expand(string text) => Environment.ExpandEnvironmentVariables(text);
    public static int LengthInProcess() => GetEnvironmentVariableW("KILN_OWN", new char[99], 99);

    public static string VariableInChild()
    {
        using Process child = Process.Start(new ProcessStartInfo("cmd", "/c echo %KILN_OWN%") { RedirectStandardOutput = true })!;
        return child.StandardOutput.ReadToEnd().Trim();
    }

    public static void Allocate(int allocator, int size)
    {
        if (allocator == 0) NativeMemory.Free(NativeMemory.Realloc(NativeMemory.AllocZeroed(8), (nuint)size));
        if (allocator == 1) NativeMemory.AlignedFree(NativeMemory.AlignedAlloc((nuint)size, 64));
        if (allocator == 2) Marshal.FreeHGlobal(Marshal.ReAllocHGlobal(Marshal.AllocHGlobal(8), size));
        if (allocator == 3) Marshal.FreeCoTaskMem(Marshal.AllocCoTaskMem(size));
    }

    public static void UseCom() => Marshal.GetIUnknownForObject(new object());
}
