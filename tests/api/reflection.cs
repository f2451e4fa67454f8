using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;
using System.Threading;
using System.Threading.Tasks;

[assembly: Editor.Tag("whole")]

namespace Editor;

public class RangeAttribute(float min, float max) : Attribute
{
    public static int Made;
    public float Min = min, Max = max;
    public int Serial = ++Made;
    public string Unit { get; set; }
    public Team Side;
}

public class PercentAttribute() : RangeAttribute(0, 100);

[AttributeUsage(AttributeTargets.All, AllowMultiple = true)]
public class TagAttribute(object value) : Attribute
{
    public object Value = value;
}

public enum Team : byte { Red = 1, Blue = 200 }

public struct Vector(float x, float y)
{
    public float X = x, Y = y;
    public void Scale(float by) { X *= by; Y *= by; }
    public override string ToString() => FormattableString.Invariant($"({X}, {Y})");
}

public struct Labelled
{
    public string Label;
    public int Number;
}

public interface INamed
{
    string Title { get; }
    string Describe();
}

public abstract class Actor
{
    protected long id = 7;
    public virtual int Level { get; set; } = 1;
    public virtual string Speak() => "...";
    public abstract int Weight();
    public int Twice(int value) => 2 * value;
    public string Hidden = "field";
}

[Serializable, Tag(Team.Blue), Tag(typeof(Vector)), Tag(new[] { 1, 2 }), Tag(null)]
public class Player : Actor, INamed
{
    public const int MaxHealth = 100;
    public const string Kind = "héro";
    public static int Count = 3;

    [Range(0, 100, Unit = "hp", Side = Team.Blue)] public int Health = 10;
    [Percent] public float Luck = 0.5f;
    [NonSerialized] public string Name;
    public Team Team = Team.Red;
    public Vector Position = new(1, 2);
    public Labelled Badge;
    public int? Ammo;
    public int[] Scores = [3, 4];
    public List<string> Items = ["sword"];
    public object Anything;
    public readonly int Born = 1999;
    private double secret = 0.25;

    public event Action Died;

    public Player() => Name = "nobody";
    public Player(string name, int health = 50) { Name = name; Health = health; }

    public override int Level => base.Level + 10;
    public bool IsAlive => Health > 0;
    public new string Hidden => "property";
    public static string Motto { get; set; } = "onward";
    public int this[int index] => Scores[index];
    string INamed.Title => "Sir " + Name;
    string INamed.Describe() => Name + secret;

    [Tag("button")] public void Damage([Tag(1)] int amount = 1) { Health -= amount; Func<int> f = () => amount; Died?.Invoke(); }
    public override string Speak() => "hello";
    public override int Weight() => 70;
    public T Same<T>(T value) => value;

    class Nested;
}

public static class Calls
{
    public static int Add(int left, int right) => left + right;
    public static byte Small(byte value) => value;
    public static ulong Huge(ulong value) => value;
    public static float Single(float value) => value;
    public static Team Other(Team team) => team == Team.Red ? Team.Blue : Team.Red;
    public static int? Next(int? value) => value + 1;
    public static object Echo(object value) => value;
    public static string TypeOf(object value) => value?.GetType().Name;
    public static float Length(Vector v) => MathF.Sqrt(v.X * v.X + v.Y * v.Y);
    public static int Sum(ReadOnlySpan<int> values) { int sum = 0; foreach (int v in values) sum += v; return sum; }
    public static void Clear(Span<byte> bytes) => bytes.Clear();
    public static ReadOnlySpan<char> Tail(ReadOnlySpan<char> text) => text[1..];
    public static ReadOnlySpan<byte> Utf8(ReadOnlySpan<byte> text) => text;
    public static void Swap(ref string a, ref string b) => (a, b) = (b, a);
    public static string Defaults(int a, string b = "b", Team c = Team.Blue, Vector d = default, double? e = 1.5) => $"{a}{b}{c}{d}{e}";
    public static ref int Counter() => ref Player.Count;
    public static Span<string> Strings() => new string[1];
    public static void Fail() => throw new InvalidOperationException("no");
    public static string Collect(string a, Labelled b, int[] c) { GC.Collect(); return a + b.Label + c[0]; }

    public static string Pick(int value) => "int";
    public static string Pick(long value) => "long";
    public static string Pick(double value) => "double";
    public static string Pick(string value) => "string";
    public static string Pick(Actor value) => "Actor";
    public static string Pick(Team value) => "Team";
    public static string Pick(object value) => "object";
    public static string Tie(int a, long b) => "first";
    public static string Tie(long a, int b) => "second";
}

public static class Waits
{
    static TaskCompletionSource<int> gate = new();
    public static int Steps;

    [DllImport("host")] static extern void Interrupt();

    public static Task<int> Gated() => gate.Task;
    public static void Open(int value) => gate.SetResult(value);
    public static async Task<string> Later(string text) { await Task.Delay(1); return text + "!"; }
    public static async Task Nothing() => await Task.Yield();
    public static async ValueTask<long> Valued(bool waits) { if (waits) await Task.Yield(); return 42; }
    public static ValueTask Plain() => default;
    public static async Task Throws() { await Task.Yield(); throw new FormatException("late"); }
    public static Task Cancelled() => Task.FromCanceled(new CancellationToken(true));
    public static int ResultOf(Task<int> task) => task.Result;

    public static async Task<bool> StaysOnItsThread()
    {
        int thread = Environment.CurrentManagedThreadId;
        await Task.Delay(1);
        bool same = thread == Environment.CurrentManagedThreadId;
        await Task.Run(GC.Collect);
        return same && thread == Environment.CurrentManagedThreadId;
    }

    public static async Task Frames(int count)
    {
        for (; count > 0; --count) { await Task.Yield(); ++Steps; }
    }

    public static async void Forgotten() { await Task.Yield(); throw new FormatException("forgotten"); }

    public static Task<string> Sends()
    {
        var context = SynchronizationContext.Current.CreateCopy();
        int thread = Environment.CurrentManagedThreadId;
        string log = "";
        context.Send(state => log += state, "inline ");
        return Task.Run(() =>
        {
            context.Send(_ => log += thread == Environment.CurrentManagedThreadId, null);
            try { context.Send(_ => throw new FormatException(" thrown"), null); }
            catch (FormatException e) { log += e.Message; }
            return log;
        });
    }

    public static Task<string> SendsEndlessWork()
    {
        var context = SynchronizationContext.Current;
        return Task.Run(() =>
        {
            try { context.Send(_ => { while (true) Interrupt(); }, null); }
            catch (OperationCanceledException) { return "cancelled"; }
            return "returned";
        });
    }
}

public static unsafe class Scalars
{
    public static double Mixed(sbyte a, float b, bool c, double d, ushort e) => a + b + (c ? 1 : 0) + d + e;
    public static long Four(int a, long b, byte c, short d) => a * 1000 + b * 100 + c * 10 + d;
    public static long Five(int a, long b, byte c, short d, uint e) => Four(a, b, c, d) * 10 + e;
    public static bool Not(bool value) => !value;
    public static int* Next(int* pointer) => pointer + 1;
}
