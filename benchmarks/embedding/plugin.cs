// The plugin that all three hosts load. Mono's compiler builds it too, so it keeps to old C#.
using System.Collections.Generic;
using System.Runtime.InteropServices;

public struct Particle { public float X, Y; public int Mass; }
public abstract class Rule { public abstract int Apply(Particle particle); }
public class Weigh : Rule { public override int Apply(Particle particle) { return particle.Mass * 2; } }

public static class Plugin
{
    static int runs;

    public static int Run(int count)
    {
        var particles = new List<Particle>();
        for (int i = 0; i < count; i++) particles.Add(new Particle { X = i, Y = -i, Mass = i });
        Rule rule = new Weigh();
        int total = ++runs;
        foreach (Particle particle in particles) total += rule.Apply(particle);
        return total;
    }
}

#if NET
// What CoreCLR needs on top: entry points that C can call, and unloading.
public static class Glue
{
    [UnmanagedCallersOnly] public static int Run(int count) => Plugin.Run(count);

    [UnmanagedCallersOnly]
    public static int Cycle(int count)
    {
        WeakReference context = LoadAndRun(count, out int result);
        while (context.IsAlive) { GC.Collect(); GC.WaitForPendingFinalizers(); }
        return result;
    }

    [System.Runtime.CompilerServices.MethodImpl(System.Runtime.CompilerServices.MethodImplOptions.NoInlining)]
    static WeakReference LoadAndRun(int count, out int result)
    {
        var context = new System.Runtime.Loader.AssemblyLoadContext(null, isCollectible: true);
        Type plugin = context.LoadFromAssemblyPath(typeof(Plugin).Assembly.Location).GetType("Plugin")!;
        result = plugin.GetMethod("Run")!.CreateDelegate<Func<int, int>>()(count);
        context.Unload();
        return new WeakReference(context, trackResurrection: true);
    }
}
#endif
