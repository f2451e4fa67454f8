// The C# side of the tests in this folder.
using System.Diagnostics;
using System.Net;
using System.Net.Sockets;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Text.Json;

namespace Game;

public enum Mood : short { Calm = -1, Angry = 300 }
public record struct Vector(float X, float Y, float Z);
public record struct Matrix(double A, double B, double C, double D, double E, double F);
public delegate void Filler(Span<int> items, string name);

[AttributeUsage(AttributeTargets.Class)] public class SpawnableAttribute : Attribute { }
public interface IActor { string Act(); }
public abstract class Actor : IActor { public int Health = 10; string IActor.Act() => "acts"; public virtual string Kind() => "actor"; }
[Spawnable] public class Monster : Actor { public override string Kind() => "monster"; public class Nest { } }
public class Box<T>(T content) : Actor { public T Content = content; }
public class Player(string name) : Actor
{
    public const int MaxLevel = 60;
    public const string Title = "héro";
    public static int Created = 100;
    public static string Motto { get; set; } = "onward";
    public readonly int Id = Created++;
    public Vector Position;
    public Player? Friend;
    public (string, int)? Best;
    public Func<int, int>? Bonus;
    public string Name { get; set; } = name;
    public int Level { get; } = 1;
    public Player(string name, int level) : this(name) => Level = level;
    public string Greet(string word) => $"{word}, {Name}";
    public float Blend(int a, float b, long c, int d, double e) => (float)(Health + a * 2 + b * 3 + c * 4 + d * 5 + e * 6);
    public int Spread(int a, int b, int c, int d) => Health + a * 2 + b * 3 + c * 4 + d * 5;
    public int Hit(int damage) => Health -= damage;
}

public static unsafe class Rules
{
    static int counter;
    public static int Count() => ++counter;
    public static int Add(int a, int b) => a + b;
    public static long Add(long a, long b) => a + b + 1000;
    public static double Add(double a, double b) => a + b;
    public static string Add(string a, string b) => a + b;
    public static string Scalars(bool a, sbyte b, ushort c, char d, float e, ulong f, double g, Mood h, nint i, int j, short k) =>
        $"{a} {b} {c} {d} {e} {f} {g} {h} {i} {j} {k}";
    public static double Sum(sbyte a, float b, ushort c, double d, Mood e, long f, int g, int h, short i) => a + b + c + d + (int)e + f + g + h + i;
    public static sbyte Negate(sbyte x) => (sbyte)-x;
    public static Mood Provoke(Mood mood) => mood == Mood.Calm ? Mood.Angry : Mood.Calm;
    public static Vector Scale(Vector v, float by) => new(v.X * by, v.Y * by, v.Z * by);
    public static Matrix Reverse(Matrix m) => new(m.F, m.E, m.D, m.C, m.B, m.A);
    public static void Split(int value, out int tens, ref Vector v) { tens = value / 10; v.Y += value % 10; }
    public static nint Double(Span<int> items) { foreach (ref int item in items) item *= 2; fixed (int* first = items) return (nint)first; }
    public static float Total(ReadOnlySpan<Vector> items) { float sum = 0; foreach (Vector v in items) sum += v.X + v.Z; return sum; }
    public static string[] Sorted(string[] words) => [.. words.Order(StringComparer.Ordinal)];
    public static int[] Squares(int n) => [.. Enumerable.Range(0, n).Select(i => i * i)];
    public static Actor[] Reversed(Actor[] actors) => [.. Enumerable.Reverse(actors)];
    public static string? Nothing() => null;
    public static string NameOf(Player? player) => player?.Name ?? "nobody";
    public static object Boxed() => new Vector(1, 2, 3);
    public static T First<T>(T a, T b) => a;
    public static int Ambiguous(Vector v) => 1;
    public static int Ambiguous(Triple v) => 2;
    public struct Triple { public float A, B, C; }
    public static int Apply(Func<int, int> function, int x) => function(function(x));
    public static int Fill(Filler filler) { Span<int> items = stackalloc int[3]; filler(items, "abc"); return items[2]; }
    public static Func<string, string> Prefixer(string prefix) => text => prefix + text;
    public static void Collect() { for (int i = 0; i < 1000; i++) GC.KeepAlive(new Player("garbage" + i)); GC.Collect(); }
    public static void Print(string text) { Console.WriteLine(text); Console.Error.Write(text.ToUpperInvariant()); }
    public static int Collate(string a, string b) => new System.Globalization.CultureInfo("de-DE").CompareInfo.Compare(a, b);
    public static string? Setting(string name) => AppContext.GetData(name) as string;
}

public static class Calls
{
    [DllImport("host")] static extern void Log(string text);
    [DllImport("host")] static extern double Mix(sbyte a, float b, bool c, Mood d, long e, double f, int g, char h);
    [DllImport("host", EntryPoint = "Rename")] static extern string Decorate(string text, Player player);
    [DllImport("host")] static extern Matrix Expand(Vector v, ref int calls, int[] extra, ReadOnlySpan<byte> bytes);
    [DllImport("host")] static extern int Each(Func<int, int> function);
    [DllImport("host")] static extern int Host(int x);

    public static string Trail = "";
    public static void SayHello() => Log("hello, wörld");
    public static double Mixed() => Mix(-1, 0.5f, true, Mood.Calm, 1L << 40, 0.25, -7, 'A');
    public static string Decorated() => Decorate("dear", new Player("Ada"));
    public static string Expanded() { int calls = 1; return Expand(new(1, 2, 3), ref calls, [4, 5], "ab"u8) + " " + calls; }
    public static int Passed() => Each(x => x * x);
    public static int Once(int x) => Host(x);
    public static long Many(int n) { long sum = 0; for (int i = 0; i < n; i++) sum += Host(i); return sum; }
    public static int Guarded(int x) { try { return Host(x); } finally { Trail += "finally;"; } }
    public static string Caught(int x) { try { return Host(x).ToString(); } catch (Exception e) { return $"{e.GetType().Name}: {e.Message}"; } }
    [MethodImpl(MethodImplOptions.NoInlining)] public static int Throw(int x) => throw new ArgumentException("bad " + x, "x");
}

public static class Mistakes
{
    [DllImport("host")] static extern void Started();

    static readonly object Gate = new();
    static readonly List<object> Kept = [];
    static int ticks;
    public static string Trail = "";

    public static void Loop() { Started(); for (; ; ) { } }
    public static void LoopInCatch() { try { throw new FormatException(); } catch { Loop(); } }
    public static void LoopInFinally() { try { Loop(); } finally { for (; ; ) { } } }
    public static void LoopInFilter() { try { throw new FormatException(); } catch when (Forever()) { } static bool Forever() { Loop(); return true; } }
    public static void Retry() { for (; ; ) try { Loop(); } catch { } }
    public static void Sleep() { Started(); Thread.Sleep(Timeout.Infinite); }
    public static void WaitOnMonitor() { lock (Gate) { Started(); Monitor.Wait(Gate); } }
    public static void WaitOnTask() { var never = new TaskCompletionSource(); never.Task.Wait(1); Started(); never.Task.Wait(); }
    public static void Tidy() { try { Loop(); } catch { Trail = "catch;"; } finally { Trail = (object)Trail == "catch;" ? "both" : "finally;"; } }
    public static bool GateIsFree() { bool free = false; var other = new Thread(() => { if (free = Monitor.TryEnter(Gate)) Monitor.Exit(Gate); }); other.Start(); other.Join(); return free; }

    public static int Recurse(int depth) => Recurse(depth + 1) + 1;
    public static int RecurseAndCatch(int depth) { try { return RecurseAndCatch(depth + 1) + new int[4].Length; } catch { return 0; } }
    public static void Hoard() { var local = new List<byte[]>(); for (; ; ) local.Add(new byte[10_000]); }
    public static int Allocate(int bytes) => new byte[bytes].Length;
    public static void Exit() => Environment.Exit(9);
    public static void FailFast() => Environment.FailFast("given up");
    public static void ThrowOnThread() { var thread = new Thread(() => throw new FormatException("unseen")); thread.Start(); thread.Join(); }
    public static void StartTicking() => new Thread(() => { for (; ; ) { Interlocked.Increment(ref ticks); Thread.Sleep(1); } }).Start();
    public static int StartThreadsUntilRefused()
    {
        for (int started = 0; ; started++)
            try { new Thread(() => Thread.Sleep(Timeout.Infinite)).Start(); } catch (OutOfMemoryException) { return started; }
    }

    public static int Ticks() => Volatile.Read(ref ticks);

    public static void Overflow() => Recurse(0);

    public static void Churn()
    {
        Task<int>[] tasks = [Task.Run(Work), Task.Run(Work)];
        if (Work() != 1000 || tasks.Any(task => task.Result != 1000)) throw new InvalidOperationException("wrong count");

        static int Work()
        {
            var seen = new Dictionary<string, int[]>();
            for (int i = 0; i < 1000; i++)
                try { lock (Gate) seen["key" + i] = new int[i]; if (i % 100 == 0) throw new FormatException(); } catch (FormatException) { }
            return seen.Count;
        }
    }

    public static void LeaveThreads()
    {
        new Thread(() => { for (; ; ) Kept.GetHashCode(); }).Start();
        new Thread(() => Thread.Sleep(Timeout.Infinite)).Start();
        Kept.Add(new Timer(_ => Interlocked.Increment(ref ticks), null, 0, 1));
        AppDomain.CurrentDomain.ProcessExit += (_, _) => Kept.Clear();
        Console.CancelKeyPress += (_, _) => Kept.Clear();
        Console.Write(JsonSerializer.Serialize(new Vector(1, 2, 3)));
    }

    public static void LeaveSockets()
    {
        var listener = new TcpListener(IPAddress.Loopback, 0);
        listener.Start();
        var client = new Socket(SocketType.Stream, ProtocolType.Tcp);
        client.Connect(listener.LocalEndpoint);
        Socket server = listener.AcceptSocket();
        Kept.AddRange([listener, server.ReceiveAsync(new byte[1])]);
        new Thread(() => client.Receive(new byte[1])).Start();
    }

    public static void LeaveFile() => Kept.AddRange([File.OpenRead(typeof(object).Assembly.Location), Marshal.AllocHGlobal(1000)]);

    public static void LeaveLibraryState()
    {
        for (int i = 0; i < 100; i++)
        {
            var deflater = new System.IO.Compression.DeflateStream(Stream.Null, System.IO.Compression.CompressionLevel.Optimal);
            deflater.Write(new byte[100]);
            Kept.Add(deflater);
        }
        var brotli = new System.IO.Compression.BrotliStream(Stream.Null, System.IO.Compression.CompressionLevel.Optimal);
        brotli.Write(new byte[100]);
        var key = System.Security.Cryptography.ECDsa.Create();
        if (!OperatingSystem.IsWindows()) key.SignHash(new byte[32]);  // wine cannot
        Kept.AddRange([brotli, key, System.Security.Cryptography.Aes.Create().CreateEncryptor(), System.Security.Cryptography.SHA256.Create()]);
    }

    public static int LeaveChild()
    {
        Process child = Process.Start(OperatingSystem.IsWindows()
            ? new ProcessStartInfo("cmd") { RedirectStandardInput = true, RedirectStandardOutput = true }
            : new ProcessStartInfo("sleep", "600") { RedirectStandardOutput = true })!;
        new Thread(() => child.StandardOutput.ReadToEnd()).Start();
        return child.Id;
    }

    public static int RunChild() { using Process child = OperatingSystem.IsWindows() ? Process.Start("cmd", "/c exit 3") : Process.Start("sh", ["-c", "exit 3"]); child.WaitForExit(); return child.ExitCode; }
}
