using System.Linq.Expressions;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Runtime.Loader;

public class Plugin
{
    public static int Twice(int value) => 2 * value;
    public static void Block(SemaphoreSlim entered, SemaphoreSlim leave)
    {
        entered.Release();
        leave.Wait();
        GC.KeepAlive(leave);
    }
}

public static class Leaks
{
    static readonly Dictionary<string, object> cache = [];
    [ThreadStatic] static object? perThread;
    static GCHandle handle;
    static readonly SemaphoreSlim entered = new(0), leave = new(0);
    static Thread? thread;

    /// Returns a new object from a context that has been told to unload.
    public static object Load()
    {
        var context = new AssemblyLoadContext("extra", isCollectible: true);
        Assembly copy = context.LoadFromStream(new MemoryStream(File.ReadAllBytes(typeof(Leaks).Assembly.Location)));
        context.Unload();
        return copy.CreateInstance("Plugin")!;
    }

    public static void InCache() => cache["key"] = Load();
    public static void InThreadStatic() => perThread = Load();
    public static void InHandle() => handle = GCHandle.Alloc(Load());

    static Action<SemaphoreSlim, SemaphoreSlim>? block;
    public static void OnThread()
    {
        block = Load().GetType().GetMethod("Block")!.CreateDelegate<Action<SemaphoreSlim, SemaphoreSlim>>();
        thread = new Thread(() => Interlocked.Exchange(ref block, null)!(entered, leave));
        thread.Start();
        entered.Wait();
    }

    public static void Mend()
    {
        cache.Clear();
        perThread = null;
        if (handle.IsAllocated) handle.Free();
        if (thread == null) return;
        leave.Release();
        thread.Join();
    }

    public static void Churn()
    {
        for (int i = 0; i < 40; i++)
        {
            MethodInfo twice = Load().GetType().GetMethod("Twice")!;
            ParameterExpression x = Expression.Parameter(typeof(int));
            Func<int, int> function = Expression.Lambda<Func<int, int>>(Expression.Call(twice, x), x).Compile();
            for (int call = 0; call < 500; call++) function(call);
        }
    }

    public static void Collect() => GC.Collect();
}

public static class Hot
{
    public static int Leaf(int value) => value + 1;

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Middle(int value) => Leaf(value) * 2;

    public static int Outer(int value, Action pause)
    {
        int before = Middle(value);
        pause();
        return before + Middle(value);
    }
}
