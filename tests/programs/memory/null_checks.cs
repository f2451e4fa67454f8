// Every kind of access through null throws, however far the offset and whether or not the result is used.
using System.Runtime.CompilerServices;

[InlineArray(100_000)] struct Block { long first; }
struct Pair { public long A, B; public long Sum() => A + B; }
interface IThing { void Act(); }
class Thing : IThing
{
    public int Near;
    public Pair Pair;
    public Block Gap;
    public Pair Far;
    public int Constant() => 1;
    public virtual void Act() { }
    public virtual void Generic<T>() { }
}

static unsafe class Program
{
    static long sink;
    static int effects;

    [MethodImpl(MethodImplOptions.NoInlining)] static T Null<T>() => default!;
    static int Effect() => ++effects;
    static void Ignore(ref long x) { }

    static void Check(string name, Action action)
    {
        effects = 0;
        try { action(); Console.WriteLine(name + ": no exception"); }
        catch (NullReferenceException) { Console.WriteLine(name + ": " + effects); }
    }

    static void Main()
    {
        Check("load", () => sink = Null<Thing>().Near);
        Check("unused load", () => { _ = Null<Thing>().Near * 0; });
        Check("store", () => Null<Thing>().Near = Effect());
        Check("far", () => sink = Null<Thing>().Far.B);
        Check("address", () => { Ignore(ref Null<Thing>().Pair.B); Effect(); });
        Check("struct store", () => Null<Thing>().Far = default);
        Check("inlined call", () => sink = Null<Thing>().Constant());
        Check("known null", () => { Thing? thing = null; Effect(); thing!.Constant(); Effect(); });
        Check("virtual", () => Null<Thing>().Act());
        Check("interface", () => Null<IThing>().Act());
        Check("generic virtual", () => Null<Thing>().Generic<int>());
        Check("bind", () => { Action act = Null<Thing>().Act; Effect(); GC.KeepAlive(act); });
        Check("invoke", () => Null<Action<int>>()(Effect()));
        Check("length", () => sink = Null<int[]>().Length);
        Check("element", () => Null<string[]>()[Effect()] = "");
        Check("matrix", () => sink = Null<int[,]>()[0, 0]);
        Check("string", () => sink = Null<string>()[0]);
        Check("type", () => Null<object>().GetType());
        Check("unbox", () => sink = (int)Null<object>());
        Check("throw", () => throw Null<Exception>());
        Check("ref", () => sink = Unsafe.NullRef<long>());
        Check("ref method", () => sink = Unsafe.NullRef<Pair>().Sum());
        Check("pointer", () => ((Pair*)Null<nint>())->B = 1);
        Check("low pointer", () => sink = *(int*)(Null<nint>() + 100));
        Check("atomic", () => Interlocked.Increment(ref Unsafe.NullRef<int>()));
        Check("volatile", () => Volatile.Write(ref Unsafe.NullRef<int>(), 1));
    }
}
