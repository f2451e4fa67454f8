// Code that is compiled before it reaches a breakpoint. The tests find lines by the names in their comments.

using System.Diagnostics;
using System.Runtime.CompilerServices;

static class Program
{
    static volatile bool isRare;
    static int rounds;

    static void Main(string[] args)
    {
        Console.WriteLine(Environment.ProcessId);
        if (args[0] == "long") Long();
        if (args[0] == "uncounted") Endless();
        var unit = new Unit("scout");
        for (int round = 1; round <= 5000 || args[0] == "endless"; round++)
        {
            if (round == 5000) Console.WriteLine("ready");
            if (args[0] == "endless") isRare = Debugger.IsAttached && round % 3000 == 0;
            else isRare = round == 5000;
            rounds = round;
            if (args[0] == "throws") Checked(round);
            else Outer(unit, round);
        }
        Console.WriteLine("done");
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Outer(Unit unit, int round)
    {
        string label = unit.Name;
        var place = (X: round, Y: 2.5);
        int counted = 1;
        int result = Middle(round * 2, ref counted); // outer
        return result + counted + label.Length + place.X; // after middle
    }

    static int Middle(int doubled, ref int counted)
    {
        int next = doubled + 1;
        if (isRare) Rare(ref counted); // middle
        return next; // after rare
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Rare(ref int counted)
    {
        counted = 40;
        GC.KeepAlive(null); // rare
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Checked(int round)
    {
        int excess = round - 4999;
        if (excess > 0) throw new InvalidOperationException(); // throws
    }

    static void Long()
    {
        for (int i = 0; i < 3; i++) Sum(10_000);
        Task.Delay(300).ContinueWith(_ => Console.WriteLine("ready"));
        Console.WriteLine(Sum(int.MaxValue));
        Environment.Exit(0);
    }

    static void Endless()
    {
        for (int i = 0; i < 1000; i++) Uncounted(400);
        Task.Delay(300).ContinueWith(_ => Console.WriteLine("ready"));
        Console.WriteLine(Uncounted(-1));
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Uncounted(long goal)
    {
        long sum = 0;
        while (sum != goal) sum = Step(sum);
        return sum;
    }

    static long Step(long value) => (value + 2) % (value + 3); // step

    [MethodImpl(MethodImplOptions.NoInlining)]
    static bool Sum(int limit)
    {
        long sum = 0;
        int i = 0;
        for (; i < limit; i++) sum = Step(sum);
        return sum == 2L * i;
    }
}

record Unit(string Name);
