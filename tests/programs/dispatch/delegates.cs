// Delegates of every binding, multicast lists, equality and closures.
record struct Big(long A, long B, long C, long D, long E) { public Big Plus(long n) => this with { E = E + n }; }
delegate ref int Select(ref int a, out double half, in Big big);
delegate Big OpenOnStruct(ref Big self, long n);
class Base { public virtual string Name(int n) => "base" + n; }
class Derived : Base { public override string Name(int n) => "derived" + n; public Func<int, string> Inherited() => base.Name; }

static class Program
{
    static string log = "";
    static event Action<int>? Changed;

    static void First(int n) => log += "a" + n;
    static void Second(int n) => log += "b" + n;
    static string Repeat(this string? text, int n) => text == null ? "null" : string.Concat(Enumerable.Repeat(text, n));
    static Big Spread(long a, double b, long c, long d, long e, long f, long g, Big h) => new(a + c, (long)b, d + e, f + g, h.E);
    static ref int Choose(ref int a, out double half, in Big big) { half = big.E / 2.0; return ref a; }

    static void Main()
    {
        Base derived = new Derived();
        var big = new Big(1, 2, 3, 4, 5);
        Func<int, string> late = derived.Name, extension = "ab".Repeat, onNull = ((string?)null).Repeat, wrapped = new(late);
        Func<long, Big> boxed = big.Plus;
        var spread = Spread;
        Select select = Choose;
        int x = 1;
        select(ref x, out double half, big) += 5;
        Console.WriteLine($"{late(1)} {((Derived)derived).Inherited()(2)} {extension(2)} {onNull(2)} {wrapped(3)} {boxed(10)} {spread(1, 2, 3, 4, 5, 6, 7, big)} {x} {half}");

        var open = typeof(Base).GetMethod("Name")!.CreateDelegate<Func<Base, int, string>>();
        var openOnStruct = typeof(Big).GetMethod("Plus")!.CreateDelegate<OpenOnStruct>();
        Console.WriteLine($"{open(derived, 4)} {open(new Base(), 5)} {openOnStruct(ref big, 1).E} {late.Method.DeclaringType} {late.Target == derived} {spread.Target == null} {spread.Method.Name} {extension.Target}");

        Changed += First; Changed += Second; Changed += First; Changed += n => { Changed = null; throw new FormatException(); }; Changed += Second;
        Changed -= First;
        Console.WriteLine(Changed!.GetInvocationList().Length);
        try { Changed(1); } catch (FormatException) { Console.WriteLine($"{log} {Changed == null}"); }
        Func<long, Big> chain = boxed + (n => default) + new Big(0, 0, 0, 0, 9).Plus;
        Action<int> a = First, b = Second;
        Console.WriteLine($"{chain(1).E} {a == new Action<int>(First)} {a == b} {a + b == a + b} {a + b == b + a} {a + b - a == b} {late == derived.Name} {late == new Derived().Name} {a.GetHashCode() == new Action<int>(First).GetHashCode()}");

        var closures = new List<Func<int>>();
        for (int i = 0; i < 3; i++) { int own = i; closures.Add(() => i * 10 + own++); }
        Func<int, int> factorial = null!;
        factorial = n => n < 2 ? 1 : n * factorial(n - 1);
        int Local(int n) => x += n;
        Console.WriteLine($"{closures[0]()} {closures[0]()} {closures[2]()} {factorial(10)} {Local(1) + Local(2)} {x}");
    }
}
