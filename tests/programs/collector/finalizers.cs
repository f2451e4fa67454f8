// stack-sensitive
// Finalizers, with suppression, resurrection and order. Garbage is made on threads that have gone, since a stale word
// on a stack may keep an object.
using System.Runtime.ConstrainedExecution;

class Noisy(string name, Noisy? other = null) { public string Name = name; ~Noisy() => Program.Log.Add(Name + other?.Name); }
class Critical : CriticalFinalizerObject { ~Critical() => Program.Log.Add("critical"); }
class Derived() : Noisy("base") { ~Derived() => Program.Log.Add("derived"); }
class Throwing { public Throwing() => throw new FormatException(); ~Throwing() => Program.Log.Add("unconstructed"); }

class Phoenix
{
    public static Phoenix? Risen;
    public string Text = new('p', 3);
    int lives = 2;
    ~Phoenix() { Program.Log.Add(Text); if (--lives > 0) { Risen = this; GC.ReRegisterForFinalize(this); } }
}

static class Program
{
    public static readonly List<string> Log = [];

    static void Elsewhere(Action action)
    {
        var thread = new Thread(() => action());
        thread.Start();
        thread.Join();
    }

    static void Check(Action action, bool sort = false)
    {
        Elsewhere(action);
        GC.Collect();
        GC.WaitForPendingFinalizers();
        if (sort) Log.Sort(StringComparer.Ordinal);
        Console.WriteLine($"[{string.Join(' ', Log)}]");
        Log.Clear();
    }

    static void Main()
    {
        Check(() => new Noisy("outer", new Noisy("inner")), sort: true);
        Check(() => new Derived());
        Check(() => GC.SuppressFinalize(new Noisy("suppressed")));
        Check(() => { var again = new Noisy("again"); GC.SuppressFinalize(again); GC.ReRegisterForFinalize(again); });
        Check(() => { object[] together = [new Noisy("normal"), new Critical(), new Noisy("normal")]; GC.KeepAlive(together); });
        Check(() => { try { new Throwing(); } catch (FormatException) { } });

        WeakReference weak = null!, tracking = null!;
        Check(() => { var phoenix = new Phoenix(); weak = new(phoenix); tracking = new(phoenix, trackResurrection: true); });
        Elsewhere(() => Console.WriteLine($"{weak.IsAlive} {tracking.Target == Phoenix.Risen} {Phoenix.Risen!.Text}"));
        Check(() => Phoenix.Risen = null);
        Check(() => { });
        Console.WriteLine(tracking.IsAlive);

        Elsewhere(() => { for (int i = 0; i < 5000; i++) new Noisy("many"); });
        GC.Collect();
        GC.WaitForPendingFinalizers();
        Console.WriteLine(Log.Count);
    }
}
