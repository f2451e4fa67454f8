// One-dimensional arrays: covariance, casts between element types, the generic interfaces, and bad sizes.
using System.Collections;
using System.Runtime.CompilerServices;

enum Colour { Red, Green }
interface IAnimal { }
class Animal : IAnimal { }
class Cat : Animal { }

static class Program
{
    static void Show(string name, Func<object?> action)
    {
        try { Console.WriteLine(name + ": " + action()); }
        catch (Exception e) { Console.WriteLine(name + ": " + e.GetType().Name); }
    }

    [MethodImpl(MethodImplOptions.NoInlining)] static T Id<T>(T x) => x;
    static void Touch<T>(ref T x) { }
    static string? ReadOnlyElement<T>(T[] items) => items[0]!.ToString();

    static void Main()
    {
        Animal[] cats = new Cat[] { new() };
        Show("store derived", () => cats[0] = new Cat());
        Show("store base", () => cats[0] = new Animal());
        Show("store past the end", () => cats[1] = new Animal());
        Show("store null", () => ((object?[])new string[1])[0] = null);
        Show("store interface", () => ((object[])new IAnimal[1])[0] = "no");
        Show("store array", () => ((object[])new Animal[1][])[0] = new Cat[0]);
        Show("address", () => { Touch(ref cats[0]); return "taken"; });
        Show("read-only address", () => ReadOnlyElement(cats));

        foreach (object o in (object[])[new int[0], new uint[0], new Colour[0], new float[0], new Cat[0], new IAnimal[0], new int[0][], new int[0, 0], new bool[0], new char[0]])
            Console.WriteLine(o.GetType() + " " + string.Concat(new[] { o is int[], o is Colour[], o is object[], o is IAnimal[], o is IList<uint>, o is IEnumerable<object>,
                o is IReadOnlyList<Animal>, o is uint[][], o is Array[], o is IList, o is byte[], o is ushort[] }.Select(b => b ? '1' : '0')));

        IList<Animal> list = cats;
        Show("list", () => $"{list.Count} {list[0]} {list.IndexOf(cats[0])} {list.IsReadOnly} {((IReadOnlyCollection<object>)cats).Count} {((IList<int>)new[] { 4, 5 }).Contains(5)}");
        Show("list store", () => list[0] = new Animal());
        Show("list index", () => list[1]);
        Show("list add", () => { list.Add(cats[0]); return null; });
        Show("negative", () => new int[Id(-1)]);
        Show("too long", () => new int[Id(1L << 40)].Length is var n ? "made" : "");
        Show("past the maximum", () => new byte[Id(int.MaxValue)]);
        Show("widen", () => { var to = new double[2]; Array.Copy(new[] { 1, 2 }, to, 2); return to[1]; });
        Show("box", () => { var to = new object[2]; Array.Copy(new[] { Colour.Red, Colour.Green }, to, 2); return to[1]; });
        Show("unbox", () => { Array.Copy(new object[] { 1, "x" }, new int[2], 2); return null; });
        Show("mismatch", () => { Array.Copy(new long[1], new int[1], 1); return null; });
        Show("initialisers", () => $"{new[] { 1.5, 2.5, 3.5, -0.0 }[3]} {new[] { 'a', 'b', 'c', 'é' }[3]} {new[] { Colour.Green, Colour.Red, Colour.Green }[2]} {((long[])new long[] { 1, 2, -3 }.Clone())[2]}");
        Show("sort", () => { string[] keys = ["b", "c", "a"]; int[] items = [1, 2, 3]; Array.Sort(keys, items, StringComparer.Ordinal); Array.Resize(ref items, 4); return string.Concat(items); });
    }
}
