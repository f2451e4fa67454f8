using System;
using System.Runtime.InteropServices;
using Engine;

public static class Imports
{
    public record struct Pair(int First, int Second);

    [DllImport("host")] static extern double Scale(int value, float by);
    [DllImport("host")] static extern string Greet(string name);
    [DllImport("host")] static extern Pair Flip(Pair pair, ref long calls);
    [DllImport("host")] static extern int[] Fill(Span<int> to, int[] from);
    [DllImport("host")] static extern int? Successor(int? value);
    [DllImport("host")] static extern object Echo(object value);
    [DllImport("host")] static extern int Apply(Func<int, int> function);
    [DllImport("host")] static extern void Throw(Exception exception);
    [DllImport("host")] public static extern byte TooLarge();
    [DllImport("host", EntryPoint = "Scale")] public static extern double Mismatched(long value, float by);

    public static string All()
    {
        long calls = 4;
        Span<int> filled = stackalloc int[2];
        return string.Join(' ', Scale(-3, 2), Greet("Ada"), Greet(null) is null, Flip(new(1, 2), ref calls).First, calls,
            Fill(filled, [7, 8]).Length, filled[1], Successor(1), Successor(null) is null, Echo("a"), Echo(1.0).GetType().Name,
            Echo(new Version(1, 2)), Apply(x => 2 * x));
    }

    public static string Catches(bool own)
    {
        try { Throw(own ? new FormatException("own") : null); }
        catch (Exception e) { return $"{e.GetType().Name} {e.Message}"; }
        return "nothing";
    }

    public static void Uncaught() => Throw(null);
    public static int Twice(Func<int, int> function) => function(function(1));
}

public static class Rules
{
    static Entity kept;
    public static string Log = "";

    public static string Hit(Entity entity)
    {
        entity.Died += (who, cause) => Log += $"{who.Name} of {cause}";
        entity.Damage(amount: 3);
        entity.Team = Team.Blue;
        entity.Position = new Vector { X = entity.Position.X + 1, Y = Entity.Count };
        entity.Name += "!";
        kept = entity;
        return $"{entity.Health} {entity.Team} {entity.Position.Sum()}";
    }

    public static int Kept() => kept.Health;
    public static Entity Make() => new(health: 30);
    public static int Spawn() { Entity boss = Boss.Spawn(); int health = boss.Health; Entity.Remove(boss); return health; }
}
