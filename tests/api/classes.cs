// The scripts of classes_test.cpp. The namespace Engine is bound in engine.hpp.
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using Engine;

class Goblin() : Entity("Goblin")
{
    public int Teeth = 2;
    public void Bite() => Damage(Teeth);
}

static class Late
{
    static int Sides(Shape shape) => shape.Sides;
    static double Radius(Circle circle) => circle.Radius;
}

static class Scripts
{
    static Entity? kept;
    static Shape? keptPart;
    static string trail = "";

    static string Try(Func<object> action)
    {
        try { return $"{action()}"; }
        catch (ObjectDisposedException) { return "disposed"; }
        catch (InvalidOperationException e) { return e.GetType().Name; }
        catch (Exception e) { return $"{e.GetType().Name}: {e.Message}"; }
    }

    static void Collect()
    {
        GC.Collect();
        GC.WaitForPendingFinalizers();
        GC.Collect();
    }

    static int Hit(Entity e) { e.Damage(3); return e.Health; }
    static void Damage(Entity e, int amount) => e.Damage(amount: amount);

    static string Members(Entity e)
    {
        e.Name += "!";
        e.Mood = Mood.Angry;
        e.Elements = Element.Fire | Element.Ice;
        e.Position *= 2;
        e.Speed += 4.5;
        e.Target = e;
        e.Items = [1, 0];
        e[1] = e[0] + 1;
        e.Health -= 2;
        using (var attacker = new Entity(name: "Bo")) e.Damage(attacker, 0.8f);
        var p = e.Position;
        return $"{e.Name} {e.Id} {e.Mood} {e.Elements} ({p.X}, {p.Y}, {p.Z}) {e.Speed} {e.Target == e} [{string.Join(',', e.Items)}] {(object)e}";
    }

    static string Statics()
    {
        int before = Entity.Limit;
        Entity.Limit = 7;
        Entity.Difficulty = "hard";
        return $"{before} {Entity.Limit} {Entity.Difficulty} {Entity.Sum([1, 2])}";
    }

    static string Callbacks()
    {
        using var e = new Entity("Ada") { Bonus = x => x * 2 };
        return $"{e.Apply(self => self == e ? self.Health + 4 : 0)} {e.Bonus(3)} {e.Find(3)} {e.Find(30)?.ToString() ?? "null"}";
    }

    static string Structs()
    {
        Vec2 a = new(3, 4), b = a;
        b.Scale(2);
        Vec2 c = a + new Vec2(x: 3, y: 0);
        Vec2.Swap(ref c);
        return $"{a.Length} ({b.X}, {b.Y}) ({c.X}, {c.Y}) {a.X} {Vec2.Total([a, c])} {Unsafe.SizeOf<Stats>() + Unsafe.SizeOf<Vec2>()}";
    }

    static Stats Promote(Stats stats)
    {
        stats.Level++;
        stats.Range.Y++;
        return stats;
    }

    static bool Same(Entity a, Entity b) => ReferenceEquals(a, b);
    static string Kind(Entity e) => $"{e.GetType()} {e.Kind}" + (e is Player p ? $" {p.Doubled() - p.Score}" : "");
    static Entity? Identity(Entity? e) => e;
    static object AsObject(Shape shape) => shape;
    static string Pick(object e) => "object";
    static string Pick(Entity e) => "entity";
    static string Pick(Player e) => "player";
    static int Count(Entity[] all) => all.Length;
    static int Count(Span<Entity> all) => all.Length;

    static void Keep(Entity e) => (kept, keptPart) = (e, e.Shape);
    static Entity? Kept() => kept;

    static string UseKept() => string.Join(' ', Try(() => kept!.Health), Try(() => kept!.Name), Try(() => keptPart!.Sides),
        Try(() => { using var other = new Entity("other"); other.Damage(kept, 1); return "ok"; }), kept!.IsDisposed);

    static string PassNull() => Try(() => { new Entity("Ada").Damage(null, 1); return ""; });

    static string Disposing()
    {
        var e = new Entity("Ada");
        int during = Entity.Alive;
        e.Dispose();
        int after = Entity.Alive;
        e.Dispose();
        return $"{during} {after} {Try(() => e.Health)} {Entity.Alive}";
    }

    static string Subclass()
    {
        using var goblin = new Goblin();
        goblin.Bite();
        goblin.Target = goblin;
        return $"{goblin.Name} {goblin.Health} {goblin.Target is Goblin}";
    }

    static void Litter(int count)
    {
        for (int i = 0; i < count; i++) _ = i % 2 == 0 ? new Entity("litter") : new Player();
    }

    static void Capture(Entity e) => e.Damaged += (_, amount) => e.Health += amount;

    static void LitterWithHandlers(int count)
    {
        for (int i = 0; i < count; i++) Capture(i % 2 == 0 ? new Entity("litter") : new World().Spawn());
    }

    static string Transfer(World world)
    {
        var e = new Entity("Bo");
        world.Add(e);
        Entity borrowed = world.Last;
        borrowed.Dispose();
        string before = $"{e.IsDisposed} {world.Count} {borrowed.Name} {Try(() => { world.Add(borrowed); return ""; })}";
        using Entity taken = world.Take();
        return $"{before} {world.Count} {(taken == borrowed ? taken.Name : "another")}";
    }

    static string Share(World world)
    {
        var e = new Entity("Cy");
        world.Share(e);
        world.Share(e);
        string text = $"{world.Shared[0] == e} {world.Shared[1] == e} {string.Join(',', world.Shared.Select(x => x.Name))}";
        e.Dispose();
        return text;
    }

    static void ShareThis(World world, Entity e) => world.Share(e);
    static Entity Make() => new("made");

    static string Copies()
    {
        using var e = new Entity("Ada");
        using var clone = e.Clone();
        e.Health = 1;
        using var shape = e.Shape.Copy();
        e.Shape.Sides = 9;
        return $"{clone.Name} {clone.Health} {e.Health} {shape.Sides} {Shape.SidesOf(e.Shape)}";
    }

    static string Parts()
    {
        var world = new World();
        Entity e = world.Spawn();
        Shape shape = e.Shape;
        shape.Sides++;
        string before = $"{shape == e.Shape} {e.Shape.Sides}";
        world.Dispose();
        return $"{before} {Try(() => e.Health)} {Try(() => shape.Sides)}";
    }

    static void KeepOnlyAPart() => Keep(new World().Spawn());

    static string DisposeInsideCall()
    {
        int before = Entity.Alive, during = 0;
        var e = new Entity("doomed");
        e.Damaged += (self, _) => { self.Dispose(); during = Entity.Alive - before; };
        e.Damage(1);
        return $"{during} {e.IsDisposed}";
    }

    static void OnDamaged(Entity e, int amount) => trail += $"{e.Name}-{amount};";
    static void OnTicked(float seconds) => trail += $"tick {seconds};";
    static string Trail() => trail;

    static void Subscribe(Entity e)
    {
        e.Damaged += OnDamaged;
        e.Damaged += (_, _) => trail += "again;";
        World.Ticked += OnTicked;
    }

    static void Unsubscribe(Entity e)
    {
        e.Damaged -= OnDamaged;
        World.Ticked -= OnTicked;
    }

    static void SubscribeThrower(Entity e) => e.Damaged += (_, _) => throw new Exception("from a handler");

    static string Failures() =>
        $"{Try(() => new Entity(""))}; {Try(() => { using var e = new Entity("Ada"); e.Damage(-1); return ""; })}";

    static string Location() => typeof(Scripts).Assembly.Location;
    static object NewObject() => new();

    [DllImport("host")] static extern int Play();
    static string PlayAll() => $"{Media.Audio.Play()} {Media.Video.Play()} {Play()}";

    [DllImport("host")] static extern void Take(object copied, object moved);
    static void GiveObjects() => Take(new string('a', 3), new string('b', 2));
}

namespace Media
{
    static class Audio { [DllImport("host")] public static extern int Play(); }
    static class Video { [DllImport("host")] public static extern int Play(); }
}
