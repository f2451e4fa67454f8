// stack-sensitive
// Strong, pinned, weak and dependent handles. Objects are touched only on threads that have gone, since a stale word
// on a stack may keep one.
using System.Runtime;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

static class Program
{
    static object? key;

    static void Step(Action action)
    {
        var thread = new Thread(() => action());
        thread.Start();
        thread.Join();
        GC.Collect();
    }

    static unsafe void Main()
    {
        GCHandle strong = default, weak = default, pinned = default;
        WeakReference<string> typed = null!;
        Step(() =>
        {
            string text = new('s', 4);
            (strong, weak, typed) = (GCHandle.Alloc(text), GCHandle.Alloc(text, GCHandleType.Weak), new(text));
            pinned = GCHandle.Alloc(new[] { 5, 6, 7 }, GCHandleType.Pinned);
        });
        int* items = (int*)pinned.AddrOfPinnedObject();
        Step(() => Console.WriteLine($"{GCHandle.FromIntPtr(GCHandle.ToIntPtr(strong)).Target} {weak.Target} {typed.TryGetTarget(out _)} {items[2]}"));
        Step(() => { strong.Target = new string('t', 2); GC.Collect(0); });
        Step(() => Console.WriteLine($"{strong.Target} {weak.Target == null} {typed.TryGetTarget(out _)}"));
        strong.Free();

        var table = new ConditionalWeakTable<object, object[]>();
        DependentHandle dependent = default;
        WeakReference last = null!;
        Step(() =>
        {
            object link = key = new object();
            for (int i = 0; i < 100; i++)
            {
                object next = new();
                table.Add(link, [next, link]);
                link = next;
            }
            last = new(link);
            dependent = new(link, new string('d', 3));
        });
        Step(() => Console.WriteLine($"{table.Count()} {last.IsAlive} {dependent.TargetAndDependent.Dependent}"));
        Step(() => { dependent.Dependent = new string('e', 3); GC.Collect(0); });
        Step(() => { Console.WriteLine(dependent.Dependent); key = null; });
        Console.WriteLine($"{table.Count()} {last.IsAlive} {dependent.Target == null} {dependent.Dependent == null}");
        dependent.Dispose();

        // Weak references that are dropped give their handles back.
        for (int i = 0; i < 20_000; i++) typed = new(i.ToString());
        byte[] fixedArray = GC.AllocateArray<byte>(100, pinned: true);
        Console.WriteLine($"{fixedArray.Length} {GC.AllocateUninitializedArray<long>(50_000).Length}");
    }
}
