// stack-sensitive
// The usual way to test for collection: make garbage in a method that is not inlined, then collect on the same thread.
// It depends on the interpreter clearing what a cold call leaves on the stack.
// tiers: interp
using System.Runtime.CompilerServices;

class Counted { public static int Finalized; ~Counted() => Finalized++; }

static class Program
{
    [MethodImpl(MethodImplOptions.NoInlining)] static WeakReference Plain() => new(new object());
    [MethodImpl(MethodImplOptions.NoInlining)] static void Drop(int count) { for (int i = 0; i < count; i++) _ = new Counted(); }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static WeakReference Used()
    {
        int[] items = Enumerable.Range(0, 100).ToArray();
        Array.Sort(items);
        return new(items);
    }

    static void Collect() { GC.Collect(); GC.WaitForPendingFinalizers(); }

    static void Main()
    {
        for (int round = 0; round < 2; round++)
        {
            WeakReference plain = Plain(), used = Used();
            Drop(100);
            Collect();
            Console.WriteLine($"{plain.IsAlive} {used.IsAlive} {Counted.Finalized}");
        }
    }
}
