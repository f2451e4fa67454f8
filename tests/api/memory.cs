// Ways to use memory, all in safe C#. Each `Hoard` method goes on until it is refused, or has taken far too much.
using System.IO.Compression;
using System.Reflection.Emit;
using System.Runtime.InteropServices;

namespace Memory;

class Left<T>;
class Right<T>;

public static class Hoard
{
    static readonly Stack<Action> undo = new();
    static object? kept;

    public static void Release()
    {
        kept = null;
        while (undo.TryPop(out Action? action)) action();
        for (int i = 0; i < 3; i++)
        {
            GC.Collect();
            GC.WaitForPendingFinalizers();
        }
    }

    public static void Arrays()
    {
        for (int i = 0; i < 20_000; i++) kept = new[] { kept, new byte[10_000] };
    }

    public static void Handles()
    {
        var made = new List<nint>();
        undo.Push(() =>
        {
            made.ForEach(handle => GCHandle.FromIntPtr(handle).Free());
            for (int i = 0; i < made.Count / 2; i++) GCHandle.Alloc(null, GCHandleType.Weak);
        });
        for (int i = 0; i < 30_000_000; i++)
        {
            GCHandle handle = GCHandle.Alloc(null, GCHandleType.Weak);
            if (i < 200_000) made.Add(GCHandle.ToIntPtr(handle));
        }
    }

    static void Blocks(Func<int, nint> allocate, Action<nint> free)
    {
        var made = new List<nint>(2000);
        undo.Push(() => made.ForEach(free));
        var ones = new byte[100_000];
        for (int i = 0; i < 2000; i++)
        {
            made.Add(allocate(ones.Length));
            Marshal.Copy(ones, 0, made[^1], ones.Length);
        }
    }

    public static void GlobalBlocks() => Blocks(Marshal.AllocHGlobal, Marshal.FreeHGlobal);
    public static void TaskBlocks() => Blocks(Marshal.AllocCoTaskMem, Marshal.FreeCoTaskMem);
    public static void GrownBlocks() => Blocks(size => Marshal.ReAllocHGlobal(0, size), Marshal.FreeHGlobal);

    static void Streams(Func<Stream> open)
    {
        var made = new List<Stream>(1000);
        undo.Push(() => made.ForEach(stream => stream.Dispose()));
        var text = new byte[10_000];
        for (int i = 0; i < 1000; i++)
        {
            made.Add(open());
            made[^1].Write(text);
            made[^1].Flush();
        }
    }

    public static void Deflaters()
    {
        try { Streams(() => new DeflateStream(Stream.Null, CompressionLevel.Optimal)); }
        catch (IOException error) when (error.Message.Contains("memory")) { throw new OutOfMemoryException(); }
    }

    public static void BrotliEncoders() => Streams(() => new BrotliStream(Stream.Null, CompressionLevel.Optimal));

    public static void Threads()
    {
        var gate = new ManualResetEventSlim();
        var made = new List<Thread>(1000);
        undo.Push(() => { gate.Set(); made.ForEach(thread => thread.Join()); });
        for (int i = 0; i < 1000; i++)
        {
            var thread = new Thread(gate.Wait);
            thread.Start();
            made.Add(thread);
        }
    }

    static int Descend(int depth)
    {
        Span<byte> room = stackalloc byte[4000];
        return depth == 0 ? 0 : Descend(depth - 1) + room[depth % 4000];
    }

    public static void Stack()
    {
        Exception? failure = null;
        var thread = new Thread(() =>
        {
            try { Descend(25_000); }
            catch (OutOfMemoryException error) { failure = error; }
        }, 128 << 20);
        thread.Start();
        thread.Join();
        if (failure != null) throw failure;
    }

    static void Branch(Type type, int depth)
    {
        if (depth == 0) return;
        Branch(typeof(Left<>).MakeGenericType(type), depth - 1);
        Branch(typeof(Right<>).MakeGenericType(type), depth - 1);
    }

    public static void ReflectedTypes() => Branch(typeof(int), 17);

    static void Branch<T>(int depth)
    {
        if (depth == 0) return;
        Branch<Left<T>>(depth - 1);
        Branch<Right<T>>(depth - 1);
    }

    public static void Instantiations() => Branch<int>(16);

    static Func<int> NewMethod(int result)
    {
        var method = new DynamicMethod("Constant", typeof(int), []);
        ILGenerator code = method.GetILGenerator();
        code.Emit(OpCodes.Ldc_I4, result);
        code.Emit(OpCodes.Ret);
        return method.CreateDelegate<Func<int>>();
    }

    public static void DynamicMethods()
    {
        for (int i = 0; i < 100_000; i++)
        {
            Func<int> method = NewMethod(i);
            kept = new[] { kept, method };
            method();
        }
    }
}

public static class Work
{
    sealed class Owner(int size)
    {
        readonly nint memory = Marshal.AllocHGlobal(size);
        ~Owner() => Marshal.FreeHGlobal(memory);
    }

    sealed class Node(Node? next, int value)
    {
        public readonly Node? Next = next;
        public readonly int Value = value;
    }

    static readonly Node?[] lists = new Node?[1000];
    static int turn;
    static object? garbage;

    /// Uses generic code, the thread pool and the heap.
    public static string Ordinary() =>
        Task.Run(() => string.Join(",", Enumerable.Range(1, 3).ToDictionary(n => (short)n, n => n * 0.5m).Values.Select(d => d * 2 > 1))).Result;

    /// Takes turns with nearly all of the memory on the heap, outside it, and behind finalizers.
    public static void TakeTurns(int size)
    {
        var filler = new Thread(() => { for (int i = 0; i < size / 10_000; i++) garbage = new[] { garbage, new byte[9_000] }; garbage = null; });
        filler.Start();
        filler.Join();
        Marshal.FreeHGlobal(Marshal.AllocHGlobal(size));
        for (int i = 0; i < 50; i++) _ = new Owner(size / 10);
    }

    public static long Available() => GC.GetGCMemoryInfo().TotalAvailableMemoryBytes;

    /// Replaces some of the long-lived lists.
    public static void Frame()
    {
        for (int i = 0; i < 20; i++)
        {
            Node? list = null;
            for (int value = 1; value <= 200; value++) list = new Node(list, value);
            lists[turn++ % lists.Length] = list;
        }
    }

    public static long Sum()
    {
        long sum = 0;
        foreach (Node? list in lists)
            for (Node? node = list; node != null; node = node.Next) sum += node.Value;
        return sum;
    }

    public static void Collect() => GC.Collect();
}
