// Static fields of every kind. Only a readonly field's own value is constant, not what it points to.
using System.Runtime.CompilerServices;

struct Mixed { public byte Tag; public string Text; public double Real; public void Grow() => Real += 1; }
class Shape { public int Sides = 3; public virtual string Name => "shape"; }
class Square : Shape { public override string Name => "square"; }

static class Program
{
    static readonly int[] Table = [1, 2, 3];
    static readonly Shape Shape = new Square();
    static readonly Mixed Frozen = new() { Tag = 200, Text = "frozen", Real = -0.0 };
    static readonly sbyte Small = -5;
    static readonly float Single = 0.1f;
    static readonly object? Nothing = null;
    static readonly Func<int, int> Twice = x => x * 2;
    static Mixed mixed;
    static decimal money = 1.10m;
    static volatile bool flag;
    static long? maybe;
    [ThreadStatic] static Mixed perThread;

    [MethodImpl(MethodImplOptions.NoInlining)] static int Read() => Table[1] + Table.Length + Shape.Sides + Small + Frozen.Tag + (Nothing == null ? 1 : 0) + Twice(Shape.Name.Length);

    static void Main()
    {
        long sum = 0;
        for (int i = 0; i < 5000; i++)
        {
            sum += Read();
            Table[1]++; Shape.Sides--; Shape.Sides--;
            mixed.Grow(); Frozen.Grow(); perThread.Grow();
            money += 0.01m; flag = !flag; maybe = (maybe ?? 0) + 1;
        }
        mixed.Text = new string('m', 2);
        perThread.Text = new string('t', 2);
        GC.Collect();
        for (int i = 0; i < 5000; i++) GC.KeepAlive(new string('x', 2));
        Console.WriteLine($"{sum} {mixed.Real} {mixed.Text} {Frozen.Real} {Frozen.Text} {perThread.Real} {perThread.Text} {money} {flag} {maybe} {(double)Single}");
        Console.WriteLine($"{(object)"frozen" == Frozen.Text} {(object)string.Empty == ""} {(object)string.Intern(new string("frozen".AsSpan())) == Frozen.Text} {string.IsInterned(mixed.Text + "?") == null}");
    }
}
