using System;
using System.Linq;
using System.Runtime.InteropServices;
using System.Threading;
using System.Threading.Tasks;

[AttributeUsage(AttributeTargets.All)]
public sealed class RangeAttribute(int low) : Attribute
{
    public int Low => low;
    public string Unit { get; set; } = "";
}

public struct Point
{
    public float X, Y, Z;
}

public class Player(string name)
{
    [Range(1, Unit = "hp")]
    public int Health = 10;
    public string Name { get; set; } = name;

    public int Hit(int amount = 3) => Health -= amount;
}

public static class Rules
{
    [DllImport("host")]
    static extern string Host(string text);

    public static int Add(int left, int right) => left + right;
    public static double Scale(int by, double value, float more) => by * value + more;
    public static Point Twice(Point p) => new() { X = 2 * p.X, Y = 2 * p.Y, Z = 2 * p.Z };
    public static string[] Reversed(string[] words) => words.Reverse().ToArray();
    public static int? Half(int? value) => value / 2;
    public static int Apply(Func<int, int> function) => function(20);
    public static void Double(ref int value) => value *= 2;
    public static string CallHost(string text) => Host(text);
    public static void Print(string text) => Console.Write(text);
    public static void Throw() => throw new FormatException("bad");
    public static void Exit() => Environment.Exit(3);
    public static int Recurse(int depth) => Recurse(depth + 1) + Recurse(depth + 2);
    public static int Allocate() => new long[100_000_000].Length;
    public static void Collect() => GC.Collect();

    public static string Catch()
    {
        try { return Host(""); }
        catch (Exception e) { return $"{e.GetType().Name}: {e.Message}"; }
    }

    public static void Spin()
    {
        while (true) { }
    }

    public static void ThrowOnThread()
    {
        var thread = new Thread(Throw);
        thread.Start();
        thread.Join();
    }

    public static async Task<int> Later(int value)
    {
        await Task.Yield();
        return value + 1;
    }
}
