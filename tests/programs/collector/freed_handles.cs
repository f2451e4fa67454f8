// Safe code can use a copy of a handle after freeing it. That must not damage the heap, or the handles made later.
// not on dotnet: it may hand a slot that was freed twice to two owners
using System;
using System.Collections.Generic;
using System.Linq;
using System.Runtime;
using System.Runtime.InteropServices;

static class Program
{
    static void Check(string label, Action misuse)
    {
        misuse();
        GC.Collect();
        GC.WaitForPendingFinalizers();
        object[] targets = Enumerable.Range(0, 300).Select(i => (object)new int[1]).ToArray();
        var handles = new List<(GCHandle Handle, object Target)>();
        foreach (GCHandleType type in Enum.GetValues<GCHandleType>())
            handles.AddRange(targets.Select(target => (GCHandle.Alloc(target, type), target)));
        DependentHandle[] dependents = targets.Select(target => new DependentHandle(target, target)).ToArray();
        GC.Collect();
        bool intact = handles.All(made => made.Handle.Target == made.Target) &&
                      dependents.Select(handle => handle.Dependent).SequenceEqual(targets);
        Console.WriteLine($"{label}: {(intact ? "intact" : "damaged")}");
        foreach (var (handle, _) in handles) handle.Free();
        foreach (DependentHandle handle in dependents) handle.Dispose();
    }

    static GCHandle Freed(GCHandleType type)
    {
        GCHandle handle = GCHandle.Alloc(new byte[8], type), copy = handle;
        handle.Free();
        return copy;
    }

    static DependentHandle Disposed()
    {
        DependentHandle handle = new(typeof(Program), "dependent"), copy = handle;
        handle.Dispose();
        return copy;
    }

    static void Main()
    {
        foreach (GCHandleType type in Enum.GetValues<GCHandleType>())
        {
            Check($"{type} freed twice", () => Freed(type).Free());
            Check($"{type} read", () => Console.WriteLine(Freed(type).Target ?? "null"));
            Check($"{type} written", () => { GCHandle stale = Freed(type); stale.Target = new byte[8]; });
        }
        GCHandle old = Freed(GCHandleType.Normal);
        GCHandle[] later = Enumerable.Range(0, 200).Select(i => GCHandle.Alloc(i)).ToArray();
        old.Free();
        Console.WriteLine($"freed again after others were made: {later.Count(handle => handle.Target != null)} are left");
        Check("address", () => Console.WriteLine(Freed(GCHandleType.Pinned).AddrOfPinnedObject()));
        Check("typed handle", () => { GCHandle<string> handle = new("text"), copy = handle; handle.Dispose(); copy.Dispose(); });
        Check("dependent disposed twice", () => Disposed().Dispose());
        Check("dependent read", () => Console.WriteLine(Disposed().TargetAndDependent));
        Check("dependent written", () => { DependentHandle stale = Disposed(); stale.Dependent = new object(); stale.Target = null; });
        Check("weak reference finalised twice", () => GC.ReRegisterForFinalize(new WeakReference<object>(new object())));
        try { GCHandle<string> empty = default; empty.Target = "text"; }
        catch (NullReferenceException) { Console.WriteLine("an empty handle cannot be set"); }
    }
}
