// stack-sensitive
// Allocates far more than it keeps, while old objects of every kind are made to point at young ones.
using System.Runtime.CompilerServices;

class Link(int value, Link? next) { public int Value = value; public Link? Next = next; public Entry Entry; }
struct Entry { public long Key; public string Text; public Link Link; }
static class Statics<T> { public static Entry Entry; }

static class Program
{
    static object? sink;

    [MethodImpl(MethodImplOptions.NoInlining)] static Entry Make(int n) => new() { Key = n, Text = n.ToString(), Link = new Link(n, null) };
    [MethodImpl(MethodImplOptions.NoInlining)] static void Store<T>(ref T place, T value) => place = value;
    static int Damage(Entry e) => e.Text == e.Key.ToString() && e.Link.Value == e.Key ? 0 : 1;

    static void Main()
    {
        var old = new Link(0, null);
        var entries = new Entry[5000];
        var objects = new object[20_000];
        var grid = new Link[3, 3];
        object box = Make(0);
        GC.Collect();
        int damage = 0;
        for (int round = 1; round <= 40; round++)
        {
            old.Entry = Make(round);
            entries[round * 97] = Make(round);
            Store(ref entries[round], Make(round));
            Array.Copy(new[] { Make(round) }, 0, entries, 4000 + round, 1);
            new object[] { Make(round) }.AsSpan().CopyTo(objects.AsSpan(round * 400));
            Interlocked.Exchange(ref old.Next, new Link(round, old.Next));
            grid[2, round % 3] = new Link(round, null);
            Statics<int>.Entry = Make(round);
            Unsafe.Unbox<Entry>(box) = Make(round);
            for (int i = 0; i < 500; i++) sink = i % 4 == 0 ? new byte[40 * i] : Make(-i);
            if (round % 3 == 0) GC.Collect(0);
            damage += Damage(old.Entry) + Damage(Statics<int>.Entry) + Damage((Entry)box) + grid[2, round % 3].Value - round;
            for (int i = 1; i <= round; i++) damage += Damage(entries[i * 97]) + Damage(entries[i]) + Damage(entries[4000 + i]) + Damage((Entry)objects[i * 400]);
        }

        Link? chain = old.Next;
        for (int i = 0; i < 200_000; i++) chain = new Link(1, chain);
        for (int i = 0; i < 300; i++) sink = new byte[1 << 20];
        GC.Collect();
        long sum = 0;
        for (; chain != null; chain = chain.Next) sum += chain.Value;
        Console.WriteLine($"{damage} {sum} {GC.GetTotalMemory(true) < 100 << 20}");
    }
}
