// Leaving protected regions by every route, and exceptions that replace one another.
static class Program
{
    static void Note(object text) => Console.Write(text + " ");

    static int Routes(int route)
    {
        int x = 0;
        for (int i = 0; i < 2; i++)
        {
            try
            {
                try
                {
                    x += 1;
                    switch (route)
                    {
                        case 0: continue;
                        case 1: goto done;
                        case 2: return x;
                        case 3: throw new FormatException();
                        case 4: goto inner;
                    }
                    x += 2;
                }
                finally { x *= 10; Note("in" + x); }
                if (route == 5) break;
                inner: x += 3;
            }
            catch (FormatException) { x += 4; if (i == 1) return -x; }
            finally { try { Note("out" + x); } finally { x++; } }
        }
        x += 1000;
        done: return x;
    }

    static void Replaced()
    {
        try { try { throw new FormatException("first"); } finally { Note("f1"); throw new ArgumentException("second"); } }
        catch (FormatException) { Note("WRONG"); }
        finally { Note("f2"); }
    }

    static void Contained()
    {
        try { throw new FormatException("outer"); }
        finally
        {
            for (int i = 0; i < 2; i++)
                try { Replaced(); } catch (ArgumentException e) { Note(e.Message); }
        }
    }

    static int Recursive(int depth) { try { return depth == 0 ? throw new FormatException("deep") : Recursive(depth - 1); } finally { if (depth % 100 == 0) Note(depth); } }
    static int ThrowsOnReturn() { try { try { return 1; } finally { throw new FormatException(); } } catch (FormatException) { Note("cancelled"); } return 2; }
    static int Retry() { int tries = 0; again: try { if (++tries < 4) throw new FormatException(); } catch (FormatException) { goto again; } return tries; }

    struct Guard(string name) : IDisposable { public void Dispose() => Note("~" + name); }

    static void Main()
    {
        for (int route = 0; route < 7; route++) Console.WriteLine(Routes(route));
        foreach (Action action in (Action[])[Replaced, Contained, () => Recursive(300), () => { using Guard a = new("a"), b = new("b"); throw new FormatException("using"); }])
            try { action(); } catch (Exception e) { Console.WriteLine(e.Message); }
        Console.WriteLine($"{ThrowsOnReturn()} {Retry()}");
        object gate = new();
        try { lock (gate) throw new FormatException(); } catch (FormatException) { Console.WriteLine(Monitor.IsEntered(gate)); }
    }
}
