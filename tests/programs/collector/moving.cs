// What must stay in place does, and what may move keeps its identity: its hash, its lock and its handles. Each object is
// made among garbage, on a thread that has gone, so that the collector has a reason to move it and no stack pins it.
using System.Runtime;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

struct Settled(int[] items, string name)
{
    public readonly int[] Items = items;
    public readonly string Name = name;
}

static class Constants
{
    public static readonly int[] Table = [1, 2, 3];
    public static readonly Settled Pair = new([4, 5], new string('p', 3));
}

static unsafe class Program
{
    delegate int Doubler(int value);

    static object? garbage;
    static readonly object?[] kept = new object?[8];
    [ThreadStatic] static string? perThread;

    static void Churn()
    {
        for (int i = 0; i < 40; i++) garbage = new byte[200];
        GC.Collect(0);
        GC.Collect();
        for (int i = 0; i < 40; i++) garbage = Enumerable.Repeat((byte)0xEE, 200).ToArray();
    }

    static void Elsewhere(Action action)
    {
        var thread = new Thread(() => { garbage = new byte[3000]; action(); garbage = new byte[3000]; });
        thread.Start();
        thread.Join();
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static nint AddressOf(int index) => (nint)Unsafe.AsPointer(ref ((byte[])kept[index]!)[0]);

    static void Pins()
    {
        // Inverted, or they would pin the arrays from the stack.
        nint forLife = 0, byHandle = 0;
        GCHandle handle = default;
        Elsewhere(() =>
        {
            kept[0] = GC.AllocateArray<byte>(16, pinned: true);
            kept[1] = new byte[16];
            handle = GCHandle.Alloc(kept[1], GCHandleType.Pinned);
            (forLife, byHandle) = (~AddressOf(0), ~handle.AddrOfPinnedObject());
        });
        Churn();
        Console.WriteLine($"pinned: {AddressOf(0) == ~forLife} {AddressOf(1) == ~byHandle}");
        handle.Free();
    }

    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    static void Interiors()
    {
        Elsewhere(() => { kept[0] = new byte[16]; kept[1] = new int[4]; kept[2] = new StrongBox<long>(); });
        Span<int> span = ((int[])kept[1]!).AsSpan(2);
        ref long end = ref Unsafe.Add(ref ((StrongBox<long>)kept[2]!).Value, 1);
        fixed (byte* bytes = (byte[])kept[0]!)
        {
            byte* outside = bytes + 100_000;
            Churn();
            outside[-99_999] = 7;
        }
        span[1] = 8;
        Unsafe.Add(ref end, -1) = 9;
        Console.WriteLine($"interior: {((byte[])kept[0]!)[1]} {((int[])kept[1]!)[3]} {((StrongBox<long>)kept[2]!).Value}");
    }

    [UnmanagedCallersOnly]
    static int CompareAfterChurn(int* a, int* b)
    {
        Churn();
        return *a - *b;
    }

    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    static void NativeCall()
    {
        Elsewhere(() => kept[0] = new[] { 3, 1, 2 });
        var sort = (delegate* unmanaged<ref int, nuint, nuint, void*, void>)NativeLibrary.GetExport(NativeLibrary.Load("libc.so.6"), "qsort");
        sort(ref ((int[])kept[0]!)[0], 3, 4, (delegate* unmanaged<int*, int*, int>)&CompareAfterChurn);
        Console.WriteLine($"native call: {string.Join(' ', (int[])kept[0]!)}");
    }

    static void Identity()
    {
        var places = new Dictionary<object, int>();
        var table = new ConditionalWeakTable<object, string>();
        WeakReference weak = null!;
        DependentHandle dependent = default;
        int hash = 0;
        Elsewhere(() =>
        {
            for (int i = 0; i < kept.Length; i++) places[kept[i] = new object()] = i;
            table.Add(kept[1]!, new string('t', 2));
            (hash, weak, dependent) = (kept[0]!.GetHashCode(), new(kept[2]), new(kept[3], new string('d', 2)));
        });
        Churn();
        Console.WriteLine($"hashes: {kept[0]!.GetHashCode() == hash} {string.Concat(kept.Select(key => places[key!]))}");
        Console.WriteLine($"handles: {table.GetValue(kept[1]!, _ => "lost")} {weak.Target == kept[2]} {dependent.Target == kept[3]} {dependent.Dependent}");
    }

    static void Locks()
    {
        Elsewhere(() => { for (int i = 0; i < kept.Length; i++) kept[i] = new object(); });
        Array.ForEach(kept, gate => Monitor.Enter(gate!));
        Churn();
        Elsewhere(() => Console.WriteLine($"locks: {kept.Count(gate => Monitor.TryEnter(gate!))} {Monitor.TryEnter(new object())}"));
        Array.ForEach(kept, gate => Monitor.Exit(gate!));
    }

    [MethodImpl(MethodImplOptions.AggressiveOptimization | MethodImplOptions.NoInlining)]
    static string ReadConstants() => $"{Constants.Table[1]} {Constants.Pair.Items[1]} {Constants.Pair.Name} {typeof(Settled).Name} literal";

    static void Code()
    {
        Elsewhere(() => { RuntimeHelpers.RunClassConstructor(typeof(Constants).TypeHandle); kept[0] = string.Intern(new string('i', 5)); });
        Elsewhere(() => ReadConstants());
        Churn();
        Console.WriteLine($"code: {ReadConstants()} {ReferenceEquals(string.IsInterned(new string('i', 5)), kept[0])}");
    }

    static void RuntimeTables()
    {
        nint function = 0;
        Elsewhere(() =>
        {
            int factor = 2;
            kept[0] = new Doubler(value => value * factor);
            function = Marshal.GetFunctionPointerForDelegate((Doubler)kept[0]!);
            kept[1] = new Thread(() =>
            {
                perThread = new string('s', 2);
                Churn();
                Console.WriteLine($"thread: {Thread.CurrentThread == kept[1]} {perThread}");
            });
        });
        Churn();
        Console.WriteLine($"callback: {Marshal.GetFunctionPointerForDelegate((Doubler)kept[0]!) == function} {((delegate* unmanaged<int, int>)function)(21)}");
        ((Thread)kept[1]!).Start();
        ((Thread)kept[1]!).Join();
    }

    static void Main()
    {
        Pins();
        Interiors();
        NativeCall();
        Identity();
        Locks();
        Code();
        RuntimeTables();
    }
}
