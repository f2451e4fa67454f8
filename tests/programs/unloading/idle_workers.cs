// A thread of the pool does not keep the context that it last worked for.
// stack-sensitive
using System.Runtime.CompilerServices;
using System.Runtime.Loader;

public class Plugin
{
    public static async Task<int> Work(int count)
    {
        var items = new List<Plugin>();
        for (int i = 0; i < count; i++) items.Add(new Plugin());
        await Task.Yield();
        return await Task.Run(() => items.Count(item => item.ToString() == "Plugin"));
    }
}

static class Program
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    static WeakReference Cycle(int count)
    {
        var context = new AssemblyLoadContext(null, isCollectible: true);
        Type plugin = context.LoadFromAssemblyPath(typeof(Program).Assembly.Location).GetType("Plugin")!;
        var work = plugin.GetMethod("Work")!.CreateDelegate<Func<int, Task<int>>>();
        if (Task.WhenAll(Enumerable.Range(0, 4).Select(_ => Task.Run(() => work(count)))).Result.Sum() != 4 * count)
            Console.WriteLine("wrong");
        context.Unload();
        return new WeakReference(context);
    }

    static void Main(string[] args)
    {
        int kept = 0;
        for (int round = 0; round < (args.Length > 0 ? int.Parse(args[0]) : 12); round++)
        {
            WeakReference? context = null;
            var loader = new Thread(() => context = Cycle(round % 12 * 50));
            loader.Start();
            loader.Join();
            for (int i = 0; i < 100 && context!.IsAlive; i++)
            {
                if (i > 3) Thread.Sleep(10);  // a worker may not be idle yet
                GC.Collect();
                GC.WaitForPendingFinalizers();
            }
            if (context!.IsAlive) kept++;
        }
        Console.WriteLine($"kept: {kept}");
    }
}
