// Each of these keeps an unloaded context alive and working, and the context goes when it is dropped.
// The plug-in is a second copy of this assembly.
// stack-sensitive
using System.Diagnostics;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Runtime.Loader;

public class Plugin
{
    public struct Point { public int X; }
    public static string Greeting = "hello" + 1;
    [ThreadStatic] static Plugin perThread;

    public override string ToString() => Greeting;
    public static string Static() => Greeting;
    public static string NameOf<T>() => typeof(T).Name;
    [MethodImpl(MethodImplOptions.NoInlining)] static void Fail() => throw new InvalidOperationException();

    public static object Make(string what)
    {
        perThread = new Plugin();
        switch (what)
        {
            case "object": return new Plugin();
            case "box": return new Point();
            case "array": return new Point[2];
            case "instantiation": return new List<Point>();
            case "delegate": return new Func<string>(Static);
            case "type": return typeof(Plugin);
            case "constructed type": return typeof(Dictionary<int, Point[]>);
            case "method": return typeof(Plugin).GetMethod("Static");
            case "generic method": return typeof(Array).GetMethod("Empty").MakeGenericMethod(typeof(Point));
            case "method handle": return typeof(Plugin).GetMethod("Static").MethodHandle;
            case "field": return typeof(Plugin).GetField("Greeting");
            case "assembly": return typeof(Plugin).Assembly;
            case "module": return typeof(Plugin).Module;
            case "exception": try { Fail(); return null; } catch (Exception e) { return e; }
            case "literal": return "a literal that only the plug-in has";
            default: return null;
        }
    }

    public static void Block(ManualResetEventSlim entered, ManualResetEventSlim leave)
    {
        entered.Set();
        leave.Wait();
        Console.WriteLine($"  the frame goes on: {Greeting}");
    }
}

static class Program
{
    static object held;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static WeakReference LoadAndUnload(Action<Type> use)
    {
        var context = new AssemblyLoadContext("plug-in", isCollectible: true);
        use(context.LoadFromAssemblyPath(typeof(Program).Assembly.Location).GetType("Plugin"));
        context.Unload();
        return new WeakReference(context, trackResurrection: true);
    }

    static bool Survives(WeakReference context)
    {
        for (int i = 0; i < 6 && context.IsAlive; i++)
        {
            GC.Collect();
            GC.WaitForPendingFinalizers();
        }
        return context.IsAlive;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static string UseAndDrop()
    {
        string text = held switch
        {
            Func<string> function => function(),
            FieldInfo field => (string)field.GetValue(null),
            RuntimeMethodHandle handle => MethodBase.GetMethodFromHandle(handle).Name,
            Assembly assembly => assembly.GetType("Plugin").Name,
            Module module => module.GetType("Plugin").Name,
            Exception exception => new StackTrace(exception).GetFrame(0).GetMethod().Name,
            _ => held?.ToString(),
        };
        held = null;
        return text;
    }

    static void Check(string what, Action<Type> use)
    {
        WeakReference context = LoadAndUnload(use);
        Console.WriteLine($"{what}: kept {Survives(context)}, gives '{UseAndDrop()}', then kept {Survives(context)}");
    }

    static void Main()
    {
        string[] kinds = ["nothing", "object", "box", "array", "instantiation", "delegate", "type", "constructed type", "method",
                          "generic method", "method handle", "field", "assembly", "module", "exception", "literal"];
        foreach (string what in kinds) Check(what, plugin => held = plugin.GetMethod("Make").Invoke(null, [what]));
        Check("bound delegate", plugin => held = plugin.GetMethod("Static").CreateDelegate<Func<string>>());
        Check("our method over its type", plugin =>
            held = typeof(Plugin).GetMethod("NameOf").MakeGenericMethod(plugin).CreateDelegate<Func<string>>());
        Check("dynamic method", plugin =>
        {
            var method = new DynamicMethod("Forward", typeof(string), []);
            method.GetILGenerator().Emit(OpCodes.Call, plugin.GetMethod("Static"));
            method.GetILGenerator().Emit(OpCodes.Ret);
            held = method.CreateDelegate<Func<string>>();
        });

        using ManualResetEventSlim entered = new(), leave = new();
        Thread thread = null;
        WeakReference context = LoadAndUnload(plugin =>
        {
            held = plugin.GetMethod("Block").CreateDelegate<Action<ManualResetEventSlim, ManualResetEventSlim>>();
            thread = new Thread(() => ((Action<ManualResetEventSlim, ManualResetEventSlim>)Interlocked.Exchange(ref held, null))(entered, leave));
            thread.Start();
            entered.Wait();
        });
        Console.WriteLine($"frame: kept {Survives(context)}");
        leave.Set();
        thread.Join();
        Console.WriteLine($"  then kept {Survives(context)}");
    }
}
