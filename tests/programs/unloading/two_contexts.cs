// An instantiation over the types of two contexts lives while both do, and keeps neither alive.
// not on dotnet: there the younger context keeps the older one alive
// stack-sensitive
using System.Runtime.Loader;

public class State { }

public class Migration<TOld, TNew>
{
    static readonly List<object> seen = [];
    public static int Note() { seen.Add(new Migration<TOld, TNew>()); return seen.Count; }
}

static class Program
{
    static readonly AssemblyLoadContext[] contexts = new AssemblyLoadContext[2];
    static object held;

    // A thread that has ended leaves no stale words on a stack.
    static T Apart<T>(Func<T> action)
    {
        T result = default;
        var thread = new Thread(() => result = action());
        thread.Start();
        thread.Join();
        return result;
    }

    static WeakReference Load(int slot)
    {
        contexts[slot] = new AssemblyLoadContext(null, true);
        contexts[slot].LoadFromAssemblyPath(typeof(Program).Assembly.Location);
        return new WeakReference(contexts[slot]);
    }

    static Type Both() => typeof(Migration<,>).MakeGenericType([.. contexts.Select(each => each.Assemblies.Single().GetType("State"))]);
    static object Note() => Both().GetMethod("Note").Invoke(null, null);

    static object Unload(int slot)
    {
        contexts[slot].Unload();
        return contexts[slot] = null;
    }

    static void Collect()
    {
        for (int i = 0; i < 3; i++)
        {
            GC.Collect();
            GC.WaitForPendingFinalizers();
        }
    }

    static void Main()
    {
        WeakReference first = Apart(() => Load(0)), second = Apart(() => Load(1));
        Apart(Note);
        Collect();
        Console.WriteLine($"its statics last: {Apart(Note)}");

        Apart(() => Unload(0));
        Collect();
        Console.WriteLine($"first {first.IsAlive}, second {second.IsAlive}");

        WeakReference third = Apart(() => Load(0));
        Apart(() => (held = Activator.CreateInstance(Both())) != null);
        Apart(() => Unload(0) ?? Unload(1));
        Collect();
        Console.WriteLine($"an instance keeps both: {second.IsAlive} {third.IsAlive}");
        held = null;
        Collect();
        Console.WriteLine($"then neither: {second.IsAlive} {third.IsAlive}");
    }
}
