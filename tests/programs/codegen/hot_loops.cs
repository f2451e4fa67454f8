// Loops that run long enough to be replaced while they run, with state of every kind alive around them.
using System.Runtime.CompilerServices;

struct Mixed { public long Sum; public double Mean; public string Name; public byte Tag; }
interface IStep { int Step(int x); }
sealed class Add : IStep { public int Step(int x) => x + 1; }
sealed class Flip : IStep { public int Step(int x) => ~x; }

static class Program
{
    const int Rounds = 60_000;

    [MethodImpl(MethodImplOptions.NoInlining)] static void Touch(ref int x) => x ^= 1;

    static unsafe Mixed Addresses(int argument, Mixed mixed)
    {
        int local = 0;
        int* pointer = &local;
        ref long sum = ref mixed.Sum;
        Span<int> stack = stackalloc int[8];
        fixed (char* pinned = mixed.Name)
            for (int i = 0; i < Rounds; i++)
            {
                *pointer += i; sum += local; stack[i & 7] += pinned[i & 1]; mixed.Mean += 0.5; mixed.Tag++;
                Touch(ref argument);
            }
        mixed.Name += $" {local} {stack[3]} {argument}";
        return mixed;
    }

    static string Handlers()
    {
        int i = 0, caught = 0, cleaned = 0;
        try
        {
            try
            {
                for (; ; i++)
                {
                    try { if (i % 9000 == 8999) throw new InvalidOperationException(); if (i == Rounds) throw new FormatException(); }
                    catch (InvalidOperationException) { caught++; }
                    finally { cleaned++; }
                }
            }
            finally { for (int j = 0; j < Rounds; j++) cleaned += j & 1; }
        }
        catch (FormatException) when (i == Rounds) { for (int j = 0; j < Rounds; j++) caught += j & 1; }
        return $"{i} {caught} {cleaned}";
    }

    static long Nested(int depth)
    {
        long total = 0;
        for (int a = 0; a < 30; a++)
            for (int b = a; b < 40; b++)
                for (int c = 0; c < 40; c++) total += a * b - c + (depth > 0 && a == 20 && b == 30 && c == 5 ? Nested(depth - 1) : 0);
        return total;
    }

    // The profile says one thing for a long time, and is then wrong.
    static int ChangeOfMind(IStep step, Func<int, int> function, object boxed)
    {
        int x = 0;
        for (int i = 0; i < Rounds; i++)
        {
            if (i == Rounds - 3) (step, function, boxed) = (new Flip(), y => y * 3, "text");
            x = function(step.Step(x)) + (boxed is int n ? n : 1000);
        }
        return x;
    }

    static void Main()
    {
        Mixed mixed = Addresses(4, new Mixed { Name = "ab" });
        Console.WriteLine($"{mixed.Sum} {mixed.Mean} {mixed.Name} {mixed.Tag}");
        Console.WriteLine(Handlers());
        Console.WriteLine($"{Nested(2)} {ChangeOfMind(new Add(), x => x + 2, 3)}");
    }
}
