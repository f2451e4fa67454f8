// What a handler, and the code after it, sees of values that the try block was changing.
using System.Runtime.CompilerServices;

struct Pair { public int A; public double B; }

static class Program
{
    const MethodImplOptions Apart = MethodImplOptions.NoInlining;

    // Uses every callee-saved register before it throws.
    [MethodImpl(Apart)]
    static long Clobber(long x, bool fail)
    {
        long a = Id(x + 1), b = Id(x + 2), c = Id(x + 3), d = Id(x + 4), e = Id(x + 5), f = Id(x + 6);
        Step(fail ? 0 : 1, 0);
        return a ^ b ^ c ^ d ^ e ^ f;
    }

    [MethodImpl(Apart)] static T Id<T>(T x) => x;
    [MethodImpl(Apart)] static void Step(int at, int now) { if (at == now) throw new FormatException(); }
    [MethodImpl(Apart)] static long Swallow(long x) { try { return Clobber(x, true); } catch (FormatException) { return 1; } }

    [MethodImpl(Apart)]
    static string Progress(int at, int[] items, Pair pair)
    {
        int stage = 0;
        double real = 0.5;
        string text = "start";
        long untouched = Id(77L);
        try
        {
            Step(at, 0); stage = 1; real *= 3; pair.A++;
            stage += items[at == 1 ? 5 : 0]; text = "indexed"; pair.B = real;
            stage += 10 / (at - 2); pair = new Pair { A = pair.A + 5, B = -1 };
            stage = checked(stage + (at == 3 ? int.MaxValue : 0)); real = 9;
            text = (string)(at == 4 ? (object)stage : "cast"); at = 50;
        }
        catch (Exception e) { text += ":" + e.GetType().Name; }
        return $"{at} {stage} {real} {text} {pair.A} {pair.B} {untouched}";
    }

    static int Inlinee(int[] items, int i) { try { return items[i]; } finally { items[0]++; } }

    static void Main()
    {
        for (int at = 0; at < 6; at++) Console.WriteLine(Progress(at, [4], new Pair { A = 1 }));

        long a = Id(1L), b = Id(20L), c = Id(300L), d = Id(4000L), e = Id(50000L), sum = 0;
        double f = Id(0.25);
        for (int i = 0; i < 6; i++)
        {
            sum += Swallow(i) + a + b;
            try { sum += Clobber(i, i % 2 == 0) + c; (a, b) = (b, a); }
            catch (FormatException) { (d, e) = (e, d + 1); f *= 2; continue; }
            c++;
        }
        Console.WriteLine($"{a} {b} {c} {d} {e} {f} {sum}");

        int[] items = [0, 5];
        int total = 0;
        for (int i = 0; i < 4; i++)
            try { total += 100 + Inlinee(items, i); } catch (IndexOutOfRangeException) { total = -total + items[0]; }
        Console.WriteLine(total);
    }
}
