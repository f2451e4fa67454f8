// Overriding, hiding, covariant returns, reimplemented interfaces, and casts down a deep hierarchy.
interface IName { string Name(); }
interface ITake<T> { string Take(T item); }
class A : IName
{
    public string Log = "";
    public A() => Log += Who();
    public virtual string Who() => "A";
    public virtual A Copy() => new A();
    public string Name() => "A.Name";
}
class B : A { readonly string early = "B"; public override string Who() => early + base.Who(); public override B Copy() => new B(); public new string Name() => "B.Name"; }
class C : B, IName { public new virtual string Who() => "C"; }
class D : C { public override string Who() => "D" + base.Who(); public override D Copy() => new D(); }
abstract class E : D, IName { public abstract override string Who(); string IName.Name() => "E.Name"; }
sealed class F : E { public sealed override string Who() => "F"; public override F Copy() => this; public override string ToString() => "an F"; }

class Plain { public virtual string Name() => "inherited"; }
class Adopts : Plain, IName { }
class Overrides : Adopts { public override string Name() => "overridden"; }
class Overloads<T> : ITake<T> { public virtual string Take(T item) => "T"; public virtual string Pick(T item) => "generic"; public virtual string Pick(long item) => "long"; }
class Both : Overloads<int>, ITake<string> { public override string Take(int item) => "int"; public string Take(string item) => "string"; public override string Pick(long item) => "own long"; }
class Level<T> : Plain { }
class L1 : Level<L1> { } class L2 : L1 { } class L3 : L2 { } class L4 : L3 { } class L5 : L4 { } class L6 : L5 { } class L7 : L6 { } class L8 : L7 { } class L9 : L8 { }

static class Program
{
    static void Main()
    {
        foreach (A a in (A[])[new A(), new B(), new C(), new D(), new F()])
            Console.WriteLine($"{a.Log} {a.Who()} {(a as C)?.Who()} {a.Copy()} {(a as B)?.Copy()} {(a as D)?.Copy()} {((IName)a).Name()} {a is E} {a is F} {a.GetType() == typeof(B)}");
        Console.WriteLine($"{((IName)new Adopts()).Name()} {((IName)new Overrides()).Name()}");
        var both = new Both();
        Console.WriteLine($"{((ITake<int>)both).Take(1)} {((ITake<string>)both).Take("")} {((Overloads<int>)both).Pick(1)} {((Overloads<int>)both).Pick(1L)}");
        foreach (object? o in (object?[])[new L9(), new L8(), new L1(), new Level<L2>(), "text", null])
            Console.WriteLine($"{o is L9} {o is L8} {o is L2} {o is Level<L1>} {o is Plain} {o is IName} {o is string}");
        try { Console.WriteLine((L9)(object)new L8()); } catch (InvalidCastException e) { Console.WriteLine(e.Message); }
        Console.WriteLine((L9?)(object?)null == null);
    }
}
