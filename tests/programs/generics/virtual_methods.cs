// Generic virtual and generic interface methods, on classes, generic classes and structs.
interface IVisitor { string Visit<T>(T item); string Other<T>() => "default " + typeof(T).Name; }
interface IMapper<out R> { R Map<T>(T item) where T : struct; }
abstract class Root : IVisitor
{
    public virtual string Visit<T>(T item) => $"Root<{typeof(T).Name}>({item})";
    public abstract (U, T) Swap<T, U>(T a, U b);
    public virtual int Depth<T>(int n) => n == 0 ? typeof(T).ToString().Length : Depth<List<T>>(n - 1);
}
class Middle<X> : Root
{
    public override string Visit<T>(T item) => $"Middle<{typeof(X).Name}>" + base.Visit(new[] { item }.Length);
    public override (U, T) Swap<T, U>(T a, U b) => (b, a);
}
class Quiet : Middle<byte> { }
class Hider : Middle<string> { public new virtual string Visit<T>(T item) => "Hider"; }
class Again : Hider, IVisitor { public override string Visit<T>(T item) => "Again"; string IVisitor.Other<T>() => "explicit"; }
struct Tally : IVisitor, IMapper<string> { int n; public string Visit<T>(T item) => $"Tally {++n} {item}"; public string Map<T>(T item) where T : struct => "mapped " + item; }

static class Program
{
    static string Twice<V>(V visitor) where V : IVisitor => visitor.Visit(1) + ", " + visitor.Visit("two") + ", " + visitor.Other<V>();

    static void Main()
    {
        foreach (Root root in (Root[])[new Middle<int>(), new Quiet(), new Hider(), new Again()])
        {
            Func<double, string> bound = root.Visit;
            Console.WriteLine($"{root.Visit("s")} {((IVisitor)root).Visit(2L)} {((IVisitor)root).Other<char>()} {bound(0.5)} {root.Swap(1.5m, "x")} {root.Depth<int>(3)}");
        }
        IVisitor boxed = new Tally();
        Func<char, string> viaInterface = boxed.Visit;
        Console.WriteLine($"{Twice(new Tally())}\n{Twice(boxed)}\n{viaInterface('c')}\n{Twice(new Again())}\n{((IMapper<object>)boxed).Map((1, 2))}");
    }
}
