// Attribute objects, with every kind of argument, and inheritance.
using System.Collections;
using System.Reflection;

[assembly: Note("assembly")]
[module: Note("module")]

var method = typeof(Derived).GetMethod("Run")!;
ICustomAttributeProvider[] places = [
    typeof(Base), typeof(Derived), method, method.GetParameters()[0], method.ReturnParameter, method.GetGenericArguments()[0],
    typeof(Derived).GetProperty("Size")!, typeof(Derived).GetField("Field")!, typeof(Derived).Assembly, typeof(Derived).Module,
    typeof(int[]), typeof(int[]).GetMethod("Get")!,
];
foreach (var place in places)
    Console.WriteLine(string.Join("; ", place.GetCustomAttributes(inherit: true).Where(a => a.GetType().Namespace is null)));
foreach (var data in typeof(Base).GetCustomAttributesData().Where(d => d.AttributeType.Namespace is null)) Console.WriteLine(data);
Console.WriteLine($"{typeof(Derived).IsDefined(typeof(Local), true)} {typeof(Base).IsDefined(typeof(Local), true)}");
Console.WriteLine(typeof(Derived).GetField("Field")!.IsDefined(typeof(NonSerializedAttribute)));
try { typeof(Unlucky).GetCustomAttributes(false); } catch (Exception e) { Console.WriteLine(e.GetType().Name); }

[AttributeUsage(AttributeTargets.All, AllowMultiple = true)]
class Note(object? value) : Attribute
{
    public Note(bool a, char b, sbyte c, ulong d, float e, double f, Wide g, Type? h, string? i, int[]? j)
        : this(new object?[] { a, b, c, d, e, f, g, h, i, j }) { }

    public object? Extra;
    public Wide[]? Flags { get; set; }
    public Type? Kind { get; set; }

    static string Show(object? v) =>
        v is Array a ? $"[{string.Join(",", a.Cast<object?>().Select(Show))}]" : $"{v ?? "null"}:{v?.GetType().Name}";
    public override string ToString() => $"{Show(value)} {Show(Extra)} {Show(Flags)} {Kind}";
}

[AttributeUsage(AttributeTargets.Class, Inherited = false)] class Local : Attribute { }
class Typed<T>(T value) : Attribute { public override string ToString() => $"{typeof(T)} {value}"; }
class Throwing : Attribute { public Throwing(int n) => throw new FormatException(); }
enum Wide : long { Big = 1L << 40, Small = 1 }

[Note(true, 'é', -1, ulong.MaxValue, 1.5f, -2.25, Wide.Big, typeof(Dictionary<string, int[]>), "größe", [1, 2])]
[Note(false, 'a', 0, 0, 0, 0, 0, null, null, null)]
[Note(new object?[] { 1, "two", typeof(Uri), DayOfWeek.Monday, new[] { "x", null }, null })]
[Note("", Extra = Wide.Small, Flags = [Wide.Big, Wide.Small], Kind = typeof(List<>))]
[Local]
class Base
{
    [Note("inherited")] public virtual int Run<T>(int a) => 0;
}

[Typed<short>(3)]
class Derived : Base
{
    [Note("field"), NonSerialized] public int Field;
    [Note("property")] public int Size => 0;
    [return: Note("result")] public override int Run<[Note("generic")] T>([Note("parameter")] int a) => 1;
}

[Throwing(1)] class Unlucky { }
