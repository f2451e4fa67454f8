// Threads build, change, trade and check graphs while the heap is collected. An argument multiplies the work.
using System.Collections.Concurrent;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

class Item
{
    public readonly long Key;
    public readonly string Name;
    public readonly int Hash;
    public Item? Next;
    public (long Key, object? Value)[] Parts;
    public int Visits;

    public Item(long key, int parts)
    {
        (Key, Name, Hash) = (key, key.ToString(), key % 3 == 0 ? RuntimeHelpers.GetHashCode(this) : 0);
        var made = new (long, object?)[parts];
        made[parts - 1] = (key, Name);
        made[0] = (key, Name);
        Parts = made;
    }

    public bool IsIntact => long.Parse(Name) == Key && (Hash == 0 || Hash == RuntimeHelpers.GetHashCode(this)) &&
        Parts[0].Key == Key && ReferenceEquals(Parts[0].Value, Name) && ReferenceEquals(Parts[^1].Value, Name);
}

sealed class Finalized(long key) : Item(key, 1)
{
    ~Finalized() => Program.Check(IsIntact);
}

static class Program
{
    static int faults;
    static readonly ConditionalWeakTable<Item, string> labels = new();
    static readonly ConcurrentQueue<(Item, WeakReference<Item>, GCHandle)> watched = new();

    public static void Check(bool holds)
    {
        if (!holds) Interlocked.Increment(ref faults);
    }

    static void Watch(Item item)
    {
        labels.AddOrUpdate(item, new string(item.Name));
        watched.Enqueue((item, new(item), GCHandle.Alloc(item)));
        if (watched.Count < 100 || !watched.TryDequeue(out var entry)) return;
        var (oldest, weak, handle) = entry;
        Check(weak.TryGetTarget(out Item? target) && target == oldest && handle.Target == oldest);
        Check(labels.TryGetValue(oldest, out string? label) && label == oldest.Name);
        handle.Free();
    }

    static void Work(Item?[] world, int seed, int turns)
    {
        var random = new Random(seed);
        for (int turn = 0; turn < turns; turn++)
        {
            long key = random.NextInt64();
            int parts = 1 + random.Next(random.Next(3000) == 0 ? 60_000 : random.Next(50) == 0 ? 500 : 4);
            Item item = random.Next(50) == 0 ? new Finalized(key) : new Item(key, parts);
            Item? old = Interlocked.Exchange(ref world[random.Next(world.Length)], item);
            if (old == null) continue;
            Check(old.IsIntact && old.Next?.IsIntact != false);
            if (random.Next(2) == 0) (item.Next, old.Next) = (old, null);
            if (random.Next(20) == 0) Watch(old);
            if (world[random.Next(4)] is { } contended)
            {
                lock (contended)
                {
                    int visits = ++contended.Visits;
                    Span<long> inside = new long[8].AsSpan(3);
                    inside[0] = key;
                    Check(new Item(key, 2).IsIntact && inside[0] == key && contended.Visits == visits);
                }
            }
            if (random.Next(100_000) == 0) GC.Collect();
        }
    }

    static void Main(string[] args)
    {
        int scale = args.Length > 0 ? int.Parse(args[0]) : 1;
        var world = new Item?[500 * scale];
        for (int round = 0; round < 2; round++)
        {
            var threads = Enumerable.Range(8 * round, 8).Select(seed => new Thread(() => Work(world, seed, 1000 * scale))).ToList();
            threads.ForEach(thread => thread.Start());
            threads.ForEach(thread => thread.Join());
        }
        GC.Collect();
        GC.WaitForPendingFinalizers();
        Console.WriteLine($"{faults} faults; all intact: {world.All(item => item?.IsIntact != false)}");
    }
}
