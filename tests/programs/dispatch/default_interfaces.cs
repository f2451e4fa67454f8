// Default interface methods: the most specific wins, a class beats them all, and a struct is boxed to run one.
interface IRoot
{
    static int Calls;
    string Who() => "root" + Secret();
    int Count { get; set; }
    void Bump() { Count++; Calls++; }
    private string Secret() => "!";
    sealed string Shout() => Who().ToUpperInvariant();
}
interface ILeft : IRoot { string IRoot.Who() => "left"; }
interface IRight : IRoot { }
interface IDeeper : ILeft, IRight { string IRoot.Who() => "deeper"; }
interface IAbstractAgain : ILeft { abstract string IRoot.Who(); }
interface IGeneric<T> { string Kind() => typeof(T).Name; string Pair<U>() => Kind() + typeof(U).Name; }
interface ISpecial : IGeneric<int> { string IGeneric<int>.Kind() => "special"; }
interface IVariant<out T> { string Kind() => typeof(T).Name; }

class Counted { public int Count { get; set; } }
class Bare : Counted, IRoot { }
class Diamond : Counted, IRight, ILeft { }
class Later : Diamond, IDeeper { }
class Own : Counted, IAbstractAgain { public string Who() => "own"; }
class OwnFirst : Own, IDeeper { }
class Unrelated : Bare { public string Who() => "not an implementation"; }
class Generics : ISpecial, IGeneric<string>, IVariant<string> { }
struct Value : ILeft { public int Count { get; set; } }

static class Program
{
    static int Bumped<T>(T item) where T : IRoot { item.Bump(); item.Count += 10; return item.Count; }

    static void Main()
    {
        foreach (IRoot item in (IRoot[])[new Bare(), new Diamond(), new Later(), new Own(), new OwnFirst(), new Unrelated(), new Value()])
        {
            Func<string> bound = item.Who;
            Console.WriteLine($"{item.Who()} {item.Shout()} {bound()} {Bumped(item)}");
        }
        Console.WriteLine($"{Bumped(new Value())} {IRoot.Calls}");
        var generics = new Generics();
        Console.WriteLine($"{((IGeneric<int>)generics).Pair<byte>()} {((IGeneric<string>)generics).Pair<byte>()} {((IVariant<object>)generics).Kind()}");
    }
}
