// Listing members, and what each says about itself.
using System.Reflection;
using System.Runtime.InteropServices;

const BindingFlags All = BindingFlags.Public | BindingFlags.NonPublic | BindingFlags.Instance | BindingFlags.Static;
foreach (var type in new[] { typeof(Derived), typeof(Base<>), typeof(IShape), typeof(Point), typeof(int[,]), typeof(int[][]) })
{
    Console.WriteLine(type);
    foreach (var member in type.GetMembers(All).Where(m => m.DeclaringType != typeof(Array)))
        Console.WriteLine($"  {member.MemberType} {member.DeclaringType!.Name}: {member}");
}

foreach (var method in typeof(Derived).GetMethods(All).Where(m => m.IsVirtual))
    Console.WriteLine($"{method.Name} comes from {method.GetBaseDefinition().DeclaringType}");
var map = typeof(Derived).GetInterfaceMap(typeof(IShape));
foreach (var line in map.InterfaceMethods.Zip(map.TargetMethods, (i, t) => $"{i.Name} -> {t.DeclaringType!.Name}.{t.Name}").Order())
    Console.WriteLine(line);

foreach (var p in typeof(Derived).GetMethod("Defaults")!.GetParameters())
    Console.WriteLine($"{p} {p.Attributes} {p.HasDefaultValue} {p.DefaultValue ?? "null"} {p.GetRequiredCustomModifiers().Length}");
Console.WriteLine(typeof(Derived).GetField("flag", All)!.GetRequiredCustomModifiers()[0]);
Console.WriteLine(typeof(Derived).GetProperty("Fixed")!.SetMethod!.ReturnParameter.GetRequiredCustomModifiers()[0]);
Console.WriteLine(typeof(Derived).GetField("callback", All)!.GetModifiedFieldType().GetFunctionPointerCallingConventions()[0]);
Console.WriteLine($"{typeof(Derived).GetField("Greeting")!.GetValue(null)} {typeof(Derived).GetField("Day")!.GetRawConstantValue()}");
Console.WriteLine(typeof(Derived).GetProperty("Size")!.SetMethod?.DeclaringType + " " + typeof(Derived).GetEvent("Changed")!.AddMethod);

var import = typeof(Derived).GetMethod("Length", All)!;
Console.WriteLine($"{import.GetCustomAttribute<DllImportAttribute>()!.EntryPoint} {import.GetParameters()[0].GetCustomAttribute<MarshalAsAttribute>()!.SizeConst}");

var body = typeof(Derived).GetMethod("Guarded")!.GetMethodBody()!;
Console.WriteLine($"{body.GetILAsByteArray()!.Length > 10} {body.InitLocals} {string.Join(",", body.LocalVariables)}");
foreach (var clause in body.ExceptionHandlingClauses)
    Console.WriteLine($"{clause.Flags} {(clause.Flags == ExceptionHandlingClauseOptions.Clause ? clause.CatchType : null)}");

var convert = typeof(Base<int>).GetMethod("Convert")!;
var closed = convert.MakeGenericMethod(typeof(long));
Console.WriteLine($"{closed} {closed.GetGenericMethodDefinition() == convert} {convert.ContainsGenericParameters}");
Console.WriteLine(MethodBase.GetMethodFromHandle(closed.MethodHandle, typeof(Base<int>).TypeHandle) == closed);
Console.WriteLine(typeof(Derived).Module.ResolveMethod(closed.MetadataToken));
Console.WriteLine(typeof(Derived).Module.ResolveField(typeof(Point).GetField("X")!.MetadataToken));
Console.WriteLine(new Derived().Where());
try { convert.MakeGenericMethod(typeof(string)); } catch (ArgumentException e) { Console.WriteLine(e.Message); }

#pragma warning disable CS0067, CS0169, CS0649
interface IShape
{
    int Area();
    string Name => "shape";
    static abstract int Sides();
}

abstract class Base<T>
{
    public T? Value;
    private int secret;
    protected static int count;
    public event Action? Changed;
    public virtual int Size { get; set; }
    public abstract T Make();
    public virtual void Hidden() { }
    public virtual U Convert<U>(T value) where U : struct => default;
    public int this[string key] => 0;
    public MethodBase? Where() => MethodBase.GetCurrentMethod();
    private void Private() { }
}

unsafe class Derived : Base<int>, IShape
{
    public const string Greeting = "héllo";
    public const DayOfWeek Day = DayOfWeek.Friday;
    volatile bool flag;
    delegate* unmanaged[Stdcall]<int> callback;
    static Derived() { }
    public int Fixed { get; init; }
    public override int Size => 1;
    public override int Make() => 0;
    public new virtual void Hidden() { }
    public override U Convert<U>(int value) => default;
    public override string ToString() => "";
    int IShape.Area() => 0;
    public static int Sides() => 3;
    public virtual void Defaults(in int a, out int b, string c = "x", string? d = null, double e = 1.5, DayOfWeek f = Day,
                                 decimal g = 2.5m, params int[] h) => b = 0;
    public static int Guarded(string text)
    {
        try { return int.Parse(text); }
        catch (FormatException) { return -1; }
        catch (Exception e) when (e.Message == "") { return -2; }
        finally { count++; }
    }
    [DllImport("libc", EntryPoint = "strlen")] static extern nint Length([MarshalAs(UnmanagedType.LPArray, SizeConst = 7)] byte[] text);
}

struct Point : IEquatable<Point>
{
    public int X;
    public bool Equals(Point other) => true;
}
