// Threads keep reading weak references and a ConditionalWeakTable, while their targets die and are finalized. Under
// gc-stress the program runs between all the stages of a marking, and must never see half of a verdict.
using System;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Threading;

sealed class Resource(int id)
{
    public readonly int Id = id;
    public volatile bool IsFinalized;
    ~Resource() => IsFinalized = true;
}

sealed class Entity(int id)
{
    public readonly int Id = id;
    public readonly Resource Resource = new(id);
}

sealed class Watch(Entity entity)
{
    public readonly int Id = entity.Id;
    public readonly WeakReference<Entity> Short = new(entity), Long = new(entity, trackResurrection: true);
    public WeakReference<Entity>? Later;
}

static class Program
{
    const int Count = 300, Turns = 3000;
    static readonly ConditionalWeakTable<Entity, int[]> table = new();

    static void Require(bool condition, string what)
    {
        if (!condition) throw new InvalidOperationException(what);
    }

    // No finalizer refers to an entity, so while any weak reference gives it, nothing of it may have been given up.
    static void Check(Watch watch, WeakReference<Entity> way)
    {
        if (!way.TryGetTarget(out Entity? entity)) return;
        Require(entity.Id == watch.Id && entity.Resource.Id == watch.Id, "the target is intact");
        Require(watch.Short.TryGetTarget(out Entity? other) && other == entity, "the short reference agrees");
        Require(watch.Long.TryGetTarget(out other) && other == entity, "the long reference agrees");
        Require(table.TryGetValue(entity, out int[]? value) && value[0] == watch.Id, "the table agrees");
        Require(!entity.Resource.IsFinalized, "its resource is not finalized");
        GC.KeepAlive(entity);
    }

    static void Play(int seed)
    {
        var random = new Random(seed);
        var world = new Entity?[Count];
        var watches = new Watch?[2 * Count];
        for (int turn = 0; turn < Turns; turn++)
        {
            var entity = world[turn % Count] = new Entity(turn);
            table.Add(entity, [turn]);
            watches[turn % watches.Length] = new Watch(entity);
            if (watches[random.Next(watches.Length)] is not { } watch) continue;
            if (watch.Later == null && watch.Short.TryGetTarget(out Entity? target)) watch.Later = new(target);
            Check(watch, turn % 16 == 0 ? watch.Long : watch.Later ?? watch.Short);
            Require(turn - watch.Id >= Count || watch.Short.TryGetTarget(out _), "a live target is kept");
        }
        GC.KeepAlive(world);
    }

    static void Main()
    {
        Thread[] threads = [.. Enumerable.Range(0, 2).Select(seed => new Thread(() => Play(seed)))];
        foreach (Thread thread in threads) thread.Start();
        foreach (Thread thread in threads) thread.Join();
        Console.WriteLine("consistent");
    }
}
