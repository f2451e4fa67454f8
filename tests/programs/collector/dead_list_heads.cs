// A loop that extends a list and keeps only its tail lets the head die, wherever the head once was.
// stack-sensitive
using System;
using System.Runtime.CompilerServices;

class Node { public Node Next; }
struct Pair { public Node First; public long A, B, C, D; }

static class Program
{
    const int Turns = 60_000;
    static Node latest;
    static WeakReference head;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static Node Make()
    {
        var node = new Node();
        head = new WeakReference(node);
        return node;
    }

    [MethodImpl(MethodImplOptions.NoInlining)] static void Start() => latest = Make();
    [MethodImpl(MethodImplOptions.NoInlining)] static int Use(Node node, int a = 0, int b = 0) => a + b;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Report(int _, [CallerMemberName] string name = "")
    {
        GC.Collect();
        Console.WriteLine($"{name}: {(head.IsAlive ? "kept" : "freed")}");
    }

    // Zeroes the stack that Report is about to use, since only the frames that last as long as the loop are of interest.
    [MethodImpl(MethodImplOptions.NoInlining | MethodImplOptions.AggressiveOptimization)]
    static int Scrub()
    {
        Span<byte> stack = stackalloc byte[8192];
        return stack.IndexOf((byte)1);
    }

    // A node from the middle, which any stale pointer to an earlier one would keep.
    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Watch(int turn, Node node) { if (turn == Turns / 2) head = new WeakReference(node); }

    static void InStatic()
    {
        Start();
        for (int i = 0; i < Turns; i++)
        {
            var made = new Node();
            latest.Next = made;
            latest = made;
            Watch(i, made);
            if (i == Turns - 1) Report(Scrub());
        }
    }

    static void InLocal()
    {
        Node tail = Make();
        for (int i = 0; i < Turns; i++)
        {
            tail = tail.Next = new Node();
            Watch(i, tail);
            if (i == Turns - 1) Report(Scrub());
        }
    }

    static void InDeadLocal()
    {
        Node first = Make();
        for (int i = 0; i < 2; i++) Use(first);
        Node tail = first.Next = new Node();
        for (int i = 0; i < Turns; i++)
        {
            tail = tail.Next = new Node();
            if (i == Turns - 1) Report(Scrub());
        }
        for (int i = 0; i < Turns; i++) Use(tail);
    }

    static void InArgument(Node tail)
    {
        for (int i = 0; i < Turns; i++)
        {
            tail = tail.Next = new Node();
            if (i == Turns - 1) Report(Scrub());
        }
    }

    static void InCallersTemporary()
    {
        for (int i = 0; i < Turns; i++)
        {
            latest = latest.Next = new Node();
            if (i == Turns - 1) Report(Scrub());
        }
    }

    static void InStruct()
    {
        Pair pair = default;
        pair.First = Make();
        for (int i = 0; i < Turns; i++)
        {
            pair.First = pair.First.Next = new Node();
            if (i == Turns - 1) Report(Scrub());
        }
    }

    static void InLaterLoop()
    {
        int sum = 0;
        for (int i = 0; i < Turns; i++) sum += Use(null, i);
        Node first = Make();
        if (sum != 0) Use(first, sum);
        Node tail = first.Next = new Node();
        for (int i = 0; i < Turns; i++)
        {
            tail = tail.Next = new Node();
            if (i == Turns - 1) Report(Scrub());
        }
    }

    static void InInnerLoop()
    {
        for (int round = 0; round < 3; round++)
        {
            Node first = Make(), second = first.Next = new Node(), third = second.Next = new Node();
            for (int i = 0; i < 2; i++) Use(first, Use(second), Use(third));
            Node tail = third.Next = new Node();
            for (int i = 0; i < Turns; i++)
            {
                tail = tail.Next = new Node();
                if (i == Turns - 1) Report(Scrub());
            }
        }
    }

    static void InManyLocals()
    {
        Node a = Make(), b = a, c = a, d = a, e = a, f = a, g = a, h = a;
        for (int i = 0; i < 2; i++)
        {
            (a, b, c, d, e, f, g, h) = (b, c, d, e, f, g, h, a);
            Use(a);
        }
        latest = a;
        for (int i = 0; i < Turns; i++)
        {
            latest = latest.Next = new Node();
            if (i == Turns - 1) Report(Scrub());
        }
    }

    static void InTry()
    {
        Node tail = Make();
        try
        {
            for (int i = 0; i < Turns; i++)
            {
                tail = tail.Next = new Node();
                if (i == Turns - 1) Report(Scrub());
            }
        }
        finally { Use(tail); }
    }

    static void NeededByHandler()
    {
        Node first = Make();
        try
        {
            for (int i = 0; i < Turns; i++) Use(null, i);
            for (int i = 0; i < Turns; i++) if (i == Turns - 1) throw new FormatException();
        }
        catch (FormatException)
        {
            Report(Scrub());
            Console.WriteLine(head.Target == first);
        }
    }

    static void BesideStackMemory()
    {
        Span<int> counts = stackalloc int[4];
        Node tail = Make();
        for (int i = 0; i < Turns; i++)
        {
            counts[i % 4]++;
            tail = tail.Next = new Node();
            Watch(i, tail);
            if (i == Turns - 1) Report(Scrub());
        }
        Console.WriteLine(counts[0]);
    }

    static unsafe void Pinned()
    {
        fixed (byte* bytes = Buffer())
        {
            for (int i = 0; i < Turns; i++) if (i == Turns - 1) Report(Scrub());
        }

        [MethodImpl(MethodImplOptions.NoInlining)]
        static byte[] Buffer()
        {
            var buffer = new byte[8];
            head = new WeakReference(buffer);
            return buffer;
        }
    }

    static void Main()
    {
        InStatic();
        InLocal();
        InDeadLocal();
        InArgument(Make());
        latest = Make();
        InCallersTemporary();
        InStruct();
        InLaterLoop();
        InInnerLoop();
        InManyLocals();
        InTry();
        NeededByHandler();
        BesideStackMemory();
        Pinned();
    }
}
