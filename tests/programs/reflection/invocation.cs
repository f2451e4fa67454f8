// Invoke, field access, Activator and CreateDelegate.
using System.Reflection;
using System.Runtime.CompilerServices;

const BindingFlags All = BindingFlags.Public | BindingFlags.NonPublic | BindingFlags.Instance | BindingFlags.Static;
MethodInfo Method(string name) => typeof(Target).GetMethod(name, All)!;
FieldInfo Field(string name) => typeof(Target).GetField(name, All)!;

Show(() => Method("Many").Invoke(null, [1, (byte)2, 3.5f, "s", new Pair { A = 4, B = "b" }, DayOfWeek.Monday, 7, null]));
Show(() => { object?[] a = [1, null, null]; Method("ByRef").Invoke(null, a); return string.Join(",", a); });
Show(() => Method("Name").Invoke(new Heir(), null));
Show(() => Method("Name").Invoke(null, null));
Show(() => Method("Name").Invoke("other", null));
Show(() => Method("Fail").Invoke(null, null));
Show(() => Method("Fail").Invoke(null, BindingFlags.DoNotWrapExceptions, null, null, null));
Show(() => Method("Slot").Invoke(null, [false]));
Show(() => Method("Slot").Invoke(null, [true]));
Show(() => { unsafe { return (nint)Pointer.Unbox(Method("Next").Invoke(null, [Pointer.Box((int*)8, typeof(int*))])!); } });
Show(() => Method("Twice").MakeGenericMethod(typeof(Pair)).Invoke(null, [new Pair { A = 1 }]));
Show(() => Method("Twice").Invoke(null, [1]));
Show(() => { object box = new Pair(); typeof(Pair).GetMethod("Grow")!.Invoke(box, null); return box; });
Show(() => typeof(IComparable).GetMethod("CompareTo")!.Invoke(3, [4]));
Show(() => typeof(int?).GetMethod("GetValueOrDefault", [])!.Invoke(5, null));
Show(() => typeof(Func<int>).GetMethod("Invoke")!.Invoke(() => 9, null));
Show(() => typeof(string).GetConstructor([typeof(char), typeof(int)])!.Invoke(['x', 3]));
Show(() => ((int[,])typeof(int[,]).GetConstructor([typeof(int), typeof(int)])!.Invoke([2, 3])).Length);
Show(() => typeof(int[]).GetMethod("Get")!.Invoke(new[] { 5, 6 }, [1]));
Show(() => typeof(Pair).GetConstructor([typeof(int)])!.Invoke([8]));
Show(() => MethodInvoker.Create(Method("Add")).Invoke(null, 2, 3));
Show(() => { int sum = 0; var add = Method("Add"); for (int i = 0; i < 3000; i++) sum = (int)add.Invoke(null, [sum, i])!; return sum; });

var target = new Target();
foreach (var (name, value) in new (string, object?)[] {
             ("number", (short)3), ("pair", new Pair(2)), ("maybe", 4), ("maybe", null), ("text", "t"), ("day", 2), ("shared", 5L),
             ("sharedPair", new Pair(6)), ("sharedText", "u"), ("perThread", 7), ("frozen", 8), ("number", "wrong") })
    for (int round = 0; round < 2; round++)  // The second access takes another path.
        Show(() => { Field(name).SetValue(target, value); return $"{name}={Field(name).GetValue(target)}"; });
Show(() => { var p = new Pair(); typeof(Pair).GetField("A")!.SetValueDirect(__makeref(p), 3); return typeof(Pair).GetField("A")!.GetValueDirect(__makeref(p)); });
Show(() => typeof(Broken).GetField("Value")!.GetValue(null));

foreach (var type in new[] { typeof(Heir), typeof(Pair), typeof(Counted), typeof(int?), typeof(Secretive), typeof(Throws), typeof(Stream),
                             typeof(IDisposable), typeof(string), typeof(int[]), typeof(List<>), typeof(Span<int>), typeof(Action), typeof(Broken) })
{
    Show(() => Activator.CreateInstance(type));
    Show(() => RuntimeHelpers.GetUninitializedObject(type).GetType());
}
Show(() => Activator.CreateInstance(typeof(Secretive), nonPublic: true));
Show(() => Activator.CreateInstance(typeof(Pair), 3));
Show(() => $"{New<Heir>()} {New<Counted>()} {New<int>()}");
Show(() => New<Throws>());
Show(() => Activator.CreateInstance<Secretive>());

Show(() => Method("Add").CreateDelegate<Func<int, int, int>>()(1, 2));
Show(() => Method("Name").CreateDelegate<Func<Target, object>>()(new Heir()));
Show(() => Method("Name").CreateDelegate<Func<string>>(new Heir()) is var f ? f() + " " + f.Method.DeclaringType : "");
Show(() => Method("Shout").CreateDelegate<Func<string>>("closed")());
Show(() => Method("Shout").CreateDelegate<Func<string>>(null)());
Show(() => typeof(Pair).GetMethod("ToString")!.CreateDelegate<Func<string>>(new Pair(4))());
Show(() => { var p = new Pair(); typeof(Pair).GetMethod("Grow")!.CreateDelegate<OnPair>()(ref p); return p; });
Show(() => typeof(IComparable).GetMethod("CompareTo")!.CreateDelegate<Func<IComparable, object, int>>()(2, 1));
Show(() => Method("Add").CreateDelegate<Func<long, int, int>>());
Show(() => Delegate.CreateDelegate(typeof(Func<string>), new Heir(), "NAME", true).DynamicInvoke());
Show(() => new Func<int, int, int>(Target.Add).Method);
Show(() => { unsafe { return ((delegate*<int, int, int>)Method("Add").MethodHandle.GetFunctionPointer())(4, 5); } });
Show(() => { unsafe { return ((delegate* unmanaged<int, int>)Method("Native").MethodHandle.GetFunctionPointer())(4); } });

static T New<T>() where T : new() => new();

static void Show(Func<object?> compute)
{
    try { Console.WriteLine(compute() ?? "null"); }
    catch (Exception e) { Console.WriteLine($"{e.GetType().Name} {e.InnerException?.GetType().Name}"); }
}

#pragma warning disable CS0169, CS0414, CS0649
unsafe class Target
{
    int number; Pair pair; int? maybe; string? text; DayOfWeek day;
    static long shared = 1; static Pair sharedPair; static string? sharedText; static readonly int frozen = 2;
    [ThreadStatic] static int perThread;

    public static int Add(int a, int b) => a + b;
    public virtual string Name() => "target";
    static string Many(int a, long b, double c, string d, Pair e, DayOfWeek f, int? g, int? h) => $"{a} {b} {c} {d} {e} {f} {g} {h}";
    static void ByRef(ref int a, out string b, ref int? c) => (a, b, c) = (a + 1, "set", 3);
    [System.Runtime.InteropServices.UnmanagedCallersOnly] static int Native(int a) => -a;
    static void Fail() => throw new FormatException();
    static ref long Slot(bool none) => ref none ? ref Unsafe.NullRef<long>() : ref shared;
    static int* Next(int* p) => p + 1;
    static (T, T) Twice<T>(T value) => (value, value);
    static string Shout(string? text) => text + "!";
}

class Heir : Target { public override string Name() => "heir"; }
class Secretive { Secretive() { } }
class Throws { public Throws() => throw new FormatException(); }
class Broken { public static int Value; static Broken() => throw new FormatException(); }
struct Counted() { int n = 7; public override string ToString() => $"counted {n}"; }
delegate void OnPair(ref Pair pair);

struct Pair(int a)
{
    public int A = a;
    public string? B;
    public void Grow() => A++;
    public override string ToString() => $"({A},{B})";
}
