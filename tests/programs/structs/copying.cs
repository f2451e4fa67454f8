// Structs are values: assignment, calls and returns copy, even when source and destination overlap.
using System.Runtime.CompilerServices;

struct Pair(int a, int b) { public int A = a, B = b; public void Swap() => this = new Pair(B, A); public int Bump() => ++A; public override string ToString() => A + "," + B; }
struct Big { public long A, B, C, D, E, F; public string? S; public override string ToString() => $"{A},{B},{F},{S}"; }
struct Nest { public Pair First; public byte Tag; public Pair Second; }
struct Slow { public int A, B; public Slow(ref Slow old) { A = 1; B = old.A; } public Slow(int fail) { A = 9; throw new FormatException(); } }
class Owner { public readonly Pair Fixed = new(1, 2); public Pair Field = new(1, 2); public Pair Property { get; set; } = new(1, 2); }

static class Program
{
    static Big global;

    [MethodImpl(MethodImplOptions.NoInlining)] static Big Reverse(in Big x) { Big r = default; r.A = x.F; r.F = x.A; r.B = x.B + x.A; r.S = x.S + "r"; return r; }
    [MethodImpl(MethodImplOptions.NoInlining)] static long Spoil(Big x, Big y) { x.A = 100; global.A = 200; return x.A + y.A; }
    [MethodImpl(MethodImplOptions.NoInlining)] static Big Half(bool fail) { Big r = default; r.A = -1; if (fail) throw new FormatException(); return r; }
    static long Inlined(Big x) { global.B++; x.B += 10; return x.B; }
    static string Show(Pair x, int _, Pair y) => x + " " + y;
    static int Defensive(in Pair p) { p.Bump(); return p.A; }

    static void Main()
    {
        Pair p = new(1, 2), q = p;
        q.Swap();
        p = new Pair(p.B, p.A + p.B);
        Console.WriteLine($"{p} {q} {Show(p, p.Bump(), p)} {Defensive(in p)}");

        Big big = new() { A = 1, B = 2, F = 6, S = "s" };
        big = Reverse(in big);
        global = big;
        global = Reverse(in global);
        Console.WriteLine($"{big} {global} {Spoil(big, big)} {Spoil(global, global)} {Inlined(global)} {big} {global}");
        try { big = Half(true); } catch (FormatException) { Console.WriteLine(big); }

        Slow slow = new() { A = 5 };
        slow = new Slow(ref slow);
        try { slow = new Slow(0); } catch (FormatException) { Console.WriteLine($"{slow.A} {slow.B}"); }

        var owner = new Owner();
        owner.Fixed.Bump(); owner.Field.Bump(); owner.Property.Bump();
        Console.WriteLine($"{owner.Fixed} {owner.Field} {owner.Property}");

        var nests = new Nest[2];
        nests[0].Second = new Pair(3, 4);
        nests[0].Tag = 7;
        nests[1] = nests[0];
        (nests[1].First, nests[1].Second) = (nests[1].Second, nests[1].First);
        nests[1].First.Swap();
        Nest chosen = nests[0].Tag > 9 ? nests[0] : nests[1];
        nests[1] = default;
        Console.WriteLine($"{nests[0].Second} {chosen.First} {chosen.Tag} {chosen.Second} {nests[1].First}");

        for (int i = 0; i < 3; i++) { Pair fresh = default; fresh.A += i; (p, q) = (q, p); Console.Write($"{fresh};{p};"); }
        Console.WriteLine();
    }
}
