// kiln's side of calls.hpp. Each loop returns how many of its calls gave the right result.
using System.Numerics;
using System.Runtime.InteropServices;
using Engine;

public class Item { public int Weight = 1; }

public static class Calls
{
    static readonly Item item = new();

    static int Two(int a, int b) => a + b;
    static int Five(int a, int b, int c, int d, int e) => a + b + c + d + e;
    static Vector3 Vector(Vector3 v) => v + v;
    static int Span(ReadOnlySpan<int> items) => items[3];
    static int Object(Item item) => item.Weight;
    static Item Result() => item;
    static int Bound(Entity entity) => entity.Health;
    static int Text(string text) => text.Length;

    [DllImport("host")] static extern int host_two(int a, int b);
    [DllImport("host")] static extern int host_five(int a, int b, int c, int d, int e);
    [DllImport("host")] static extern Vector3 host_vector(Vector3 v);
    [DllImport("host")] static extern int host_span(ReadOnlySpan<int> items);
    [DllImport("host")] static extern int host_object(Item item);
    [DllImport("host")] static extern Item host_result();
    [DllImport("host")] static extern int host_text(string text);

    static int HostTwo(int count) { int n = 0; while (count-- > 0) n = host_two(n, 1); return n; }
    static int HostFive(int count) { int n = 0; while (count-- > 0) n = host_five(n, 1, 2, 3, -5); return n; }
    static int HostVector(int count) { int n = 0; while (count-- > 0) n += (int)host_vector(new(0, count, 0.5f)).Z; return n; }
    static int HostSpan(int count) { int n = 0; while (count-- > 0) n += host_span([0, 0, 0, 1]); return n; }
    static int HostObject(int count) { int n = 0; while (count-- > 0) n += host_object(item); return n; }
    static int HostResult(int count) { int n = 0; while (count-- > 0) n += host_result().Weight; return n; }
    static int HostBound(Entity entity, int count) { int n = 0; while (count-- > 0) n += entity.Versus(entity); return n; }
    static int HostText(string text, int count) { int n = 0; while (count-- > 0) n += host_text(text); return n; }

    // The objects differ, so that no load can be moved out of the loop.
    static int HostField(Entity[] all, int count) { int n = 0; while (count-- > 0) n += all[count & 15].Health; return n; }
    static int OwnField(int count)
    {
        Item[] all = [.. Enumerable.Range(0, 16).Select(_ => new Item())];
        int n = 0;
        while (count-- > 0) n += all[count & 15].Weight;
        return n;
    }
}
