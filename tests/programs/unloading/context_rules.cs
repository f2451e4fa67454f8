// What a program can see of collectible contexts: events, flags, errors, and references between contexts.
// stack-sensitive
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Runtime.Loader;

public class Plugin
{
    static readonly Farewell farewell = new();
    static readonly string Word = "fare" + new string('w', 1) + "ell";
    sealed class Farewell { ~Farewell() => Console.WriteLine($"finalizer of a static: {Word}"); }

    public static void Touch() => GC.KeepAlive(farewell);
    public static string Literal() => "shared literal";
}

class Resolving(bool isCollectible, Assembly answer) : AssemblyLoadContext(isCollectible)
{
    Assembly answer = answer;
    protected override Assembly Load(AssemblyName name) => Interlocked.Exchange(ref answer, null);
}

static class Program
{
    static object held;
    static string Path => typeof(Program).Assembly.Location;
    static AssemblyName Name => typeof(Program).Assembly.GetName();

    static void Collect()
    {
        for (int i = 0; i < 6; i++)
        {
            GC.Collect();
            GC.WaitForPendingFinalizers();
        }
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static T Apart<T>(Func<T> action) => action();

    static void Try(string label, Func<object> action)
    {
        try { Console.WriteLine($"{label}: {action() != null}"); }
        catch (Exception e) { Console.WriteLine($"{label}: {e.GetType().Name} [{e.InnerException?.GetType().Name}: {e.InnerException?.Message}]"); }
    }

    static int Copies() => Apart(() => AppDomain.CurrentDomain.GetAssemblies().Count(each => each.GetName().Name == Name.Name));

    static WeakReference Flags()
    {
        var context = new AssemblyLoadContext("flags", true);
        context.Unloading += each => Console.WriteLine($"Unloading {each.Name}");
        Assembly assembly = context.LoadFromAssemblyPath(Path);
        Type type = assembly.GetType("Plugin");
        MethodInfo empty = typeof(Array).GetMethod("Empty");
        Console.WriteLine(string.Join(" ", assembly.IsCollectible, type.IsCollectible, type.GetMethod("Touch").IsCollectible,
            type.MakeArrayType().IsCollectible, typeof(List<>).MakeGenericType(type).IsCollectible, empty.MakeGenericMethod(type).IsCollectible));
        Console.WriteLine(string.Join(" ", typeof(Plugin).Assembly.IsCollectible, typeof(List<Plugin>).IsCollectible, empty.IsCollectible));
        Console.WriteLine($"one literal: {ReferenceEquals(type.GetMethod("Literal").Invoke(null, null), Plugin.Literal())}");
        type.GetMethod("Touch").Invoke(null, null);
        context.Unload();
        Try("load while unloading", () => context.LoadFromAssemblyPath(Path));
        Console.WriteLine($"still its context: {AssemblyLoadContext.GetLoadContext(assembly) == context}; copies {Copies()}");
        return new WeakReference(context);
    }

    static WeakReference Forgotten()
    {
        var context = new AssemblyLoadContext("forgotten", true);
        context.Unloading += each => Console.WriteLine($"Unloading {each.Name}");
        return new WeakReference(context.LoadFromAssemblyPath(Path));
    }

    static WeakReference HeldContext(bool unloads)
    {
        var context = new AssemblyLoadContext("held", true);
        held = context;
        var assembly = new WeakReference(context.LoadFromAssemblyPath(Path));
        if (unloads) context.Unload();
        return assembly;
    }

    static object Refusals()
    {
        var context = new AssemblyLoadContext("target", true);
        Assembly assembly = context.LoadFromAssemblyPath(Path);
        Try("non-collectible to collectible", () => new Resolving(false, assembly).LoadFromAssemblyName(Name));
        Try("collectible to collectible", () => new Resolving(true, assembly).LoadFromAssemblyName(Name));
        ResolveEventHandler handler = (_, _) => assembly;
        AppDomain.CurrentDomain.AssemblyResolve += handler;
        Try("AssemblyResolve", () => Assembly.Load("Absent"));
        AppDomain.CurrentDomain.AssemblyResolve -= handler;
        context.Unload();
        return null;
    }

    static WeakReference Dependency()
    {
        var used = new AssemblyLoadContext("used", true);
        var user = new Resolving(true, used.LoadFromAssemblyPath(Path));
        user.LoadFromAssemblyName(Name);
        held = user;
        used.Unload();
        return new WeakReference(used);
    }

    static void Main()
    {
        WeakReference weak = Apart(Flags);
        Collect();
        Console.WriteLine($"alive {weak.IsAlive}; copies {Copies()}");

        weak = Apart(Forgotten);
        Collect();
        Console.WriteLine($"never unloaded by the program: alive {weak.IsAlive}");

        foreach (bool unloads in new[] { false, true })
        {
            weak = Apart(() => HeldContext(unloads));
            Collect();
            Console.WriteLine($"context held, unloaded {unloads}: assembly alive {weak.IsAlive}");
        }

        Apart(Refusals);

        weak = Apart(Dependency);
        Collect();
        Console.WriteLine($"used by another context: alive {weak.IsAlive}");
        held = null;
        Collect();
        Console.WriteLine($"after that one: alive {weak.IsAlive}");
    }
}
