// Run on dotnet, this prints what CoreCLR thinks of every type in the shared framework and of the samples below.
// A type is written in prefix form: "D assembly token count arguments...", "V element" or "M rank element".
using System;
using System.Collections;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Numerics;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Runtime.Intrinsics;

static unsafe class Oracle
{
    const BindingFlags Instance = BindingFlags.Instance | BindingFlags.Public | BindingFlags.NonPublic;
    static readonly StreamWriter Out = new(Console.OpenStandardOutput(), null, 1 << 16);
    static readonly Dictionary<Type, string> Names = new();

    static string Name(Type t)
    {
        if (Names.TryGetValue(t, out string name)) return name;
        return Names[t] = t.IsSZArray ? $"V {Name(t.GetElementType())}"
            : t.IsArray ? $"M {t.GetArrayRank()} {Name(t.GetElementType())}"
            : $"D {t.Assembly.GetName().Name} {t.MetadataToken} {t.GenericTypeArguments.Length} " +
              string.Join(" ", t.GenericTypeArguments.Select(Name));
    }

    static string Name(MethodInfo m) => $"{Name(m.DeclaringType)} {m.MetadataToken}";

    // CoreCLR's FieldDesc keeps the offset in the low 27 bits of its fourth 32-bit word.
    static int Offset(FieldInfo f) => ((int*)f.FieldHandle.Value)[3] & 0x7FFFFFF;

    static void Describe(Type t)
    {
        if (t == typeof(void) || t.IsInterface) return;
        uint* table = (uint*)t.TypeHandle.Value;
        int size = t.IsValueType ? RuntimeHelpers.SizeOf(t.TypeHandle) : 8;
        var offsets = t.GetFields(Instance | BindingFlags.DeclaredOnly).OrderBy(f => f.MetadataToken).Select(Offset);
        Out.WriteLine($"layout {Name(t)} {size} {table[0]} {table[1]} {string.Join(" ", offsets)}");
        if (t.IsAbstract || t.IsArray) return;
        foreach (var map in t.GetInterfaces().Select(t.GetInterfaceMap))
            foreach (var (declaration, target) in map.InterfaceMethods.Zip(map.TargetMethods))
                if (target != null && !declaration.IsFinal) Out.WriteLine($"call {Name(t)} {Name(declaration)} {Name(target)}");
        foreach (var method in t.GetMethods(Instance).Where(m => m.IsVirtual && m.GetBaseDefinition().DeclaringType != m.DeclaringType))
            Out.WriteLine($"call {Name(t)} {Name(method.GetBaseDefinition())} {Name(method)}");
    }

    static IEnumerable<Type> Closed(Type t)
    {
        if (!t.IsGenericTypeDefinition) return [t];
        Type With(Type argument)
        {
            try { return t.MakeGenericType(t.GetGenericArguments().Select(_ => argument).ToArray()); }
            catch (Exception e) when (e is ArgumentException or TypeLoadException) { return null; }
        }
        return new[] { typeof(byte), typeof(string), typeof(Guid) }.Select(With).Where(closed => closed != null);
    }

    static readonly Type[] CastPool = [
        typeof(object), typeof(string), typeof(int), typeof(uint), typeof(bool), typeof(byte), typeof(char), typeof(ushort),
        typeof(nint), typeof(nuint), typeof(long), typeof(DayOfWeek), typeof(int?), typeof(ValueType), typeof(Enum),
        typeof(Array), typeof(Delegate), typeof(IComparable), typeof(IEnumerable), typeof(IList), typeof(ICloneable),
        typeof(IComparable<string>), typeof(IComparable<int>), typeof(IEquatable<string>), typeof(IComparer<object>),
        typeof(IComparer<string>), typeof(IEnumerable<object>), typeof(IEnumerable<string>), typeof(IEnumerable<uint>),
        typeof(IEnumerable<char>), typeof(IEnumerable<IEnumerable<char>>), typeof(IList<object>), typeof(IList<DayOfWeek>),
        typeof(ICollection<IComparable>), typeof(IReadOnlyList<object>), typeof(IReadOnlyCollection<int>),
        typeof(IEnumerable<int[]>), typeof(IEnumerable<uint[]>), typeof(List<string>), typeof(List<object>), typeof(List<int>),
        typeof(Func<object>), typeof(Func<string>), typeof(Func<int>), typeof(Action<object>), typeof(Action<string>),
        typeof(Func<object, string>), typeof(Func<string, object>), typeof(Action<Action<object>>),
        typeof(Action<Action<string>>), typeof(Exception), typeof(IOException), typeof(Circular), typeof(IIn<Circular>),
    ];

    static void Main()
    {
        string framework = Path.GetDirectoryName(typeof(object).Assembly.Location);
        var names = Directory.GetFiles(framework, "*.dll").Order().Select(Path.GetFileNameWithoutExtension);
        foreach (var assembly in names.Select(Assembly.Load).Append(typeof(Oracle).Assembly))
            foreach (var type in assembly.GetTypes().SelectMany(Closed)) Describe(type);

        Type[] pool = [.. CastPool, .. CastPool.Select(t => t.MakeArrayType()), typeof(int[,]), typeof(uint[,]),
                       typeof(string[,]), typeof(object[,]), typeof(int[][]), typeof(uint[][]), typeof(int).MakeArrayType(1)];
        foreach (var array in pool.Where(t => t.IsArray)) Describe(array);
        foreach (var from in pool)
            foreach (var to in pool) Out.WriteLine($"cast {Name(from)} {Name(to)} {(to.IsAssignableFrom(from) ? 1 : 0)}");
        Out.Flush();
    }
}

#pragma warning disable CS0169, CS0649
interface IIn<in T> { }
class Circular : IIn<IIn<Circular>> { }

struct Empty { }
struct Ordered { byte a; long b; short c; }
struct WithReference { byte a; object b; byte c; Guid d; short e; }
struct WithAuto { byte a; DateTime b; (byte, long) c; byte d; }
struct WithWide { byte a; Int128 b; byte c; Vector256<int> d; byte e; Vector<int> f; byte g; Vector512<byte> h; }
struct WideAndReference { string a; Vector128<int> b; byte c; }
class WideClass { byte a; Int128 b; Vector256<byte> c; }
ref struct WithByref { byte a; ref int b; byte c; }
ref struct WithSpan { byte a; Span<int> b; string c; ref int d; }
[StructLayout(LayoutKind.Sequential, Pack = 1)] struct Packed { byte a; long b; Ordered c; }
[StructLayout(LayoutKind.Sequential, Pack = 2)] struct PackedReference { byte a; string b; }
[StructLayout(LayoutKind.Sequential, Size = 13)] struct Sized { int a; }
[StructLayout(LayoutKind.Sequential, Size = 2)] struct Undersized { long a; byte b; }
[StructLayout(LayoutKind.Auto)] struct AutoSmall { byte a, b, c; }
[StructLayout(LayoutKind.Auto)] struct AutoInts { int a, b, c; }
[StructLayout(LayoutKind.Auto)] struct AutoOfStructs { Sized a; AutoSmall b; }
[StructLayout(LayoutKind.Explicit)] struct Union { [FieldOffset(0)] long a; [FieldOffset(1)] int b; [FieldOffset(9)] byte c; }
[StructLayout(LayoutKind.Explicit, Size = 20)] struct ExplicitReference { [FieldOffset(8)] string a; [FieldOffset(0)] int b; }
[StructLayout(LayoutKind.Explicit)] class ExplicitClass { [FieldOffset(3)] byte a; [FieldOffset(8)] object b; }
[StructLayout(LayoutKind.Sequential)] class OrderedClass { byte a; int b; byte c; }
[StructLayout(LayoutKind.Sequential)] class OrderedHeir : OrderedClass { byte d; long e; }
[StructLayout(LayoutKind.Sequential)] class OrderedEmpty { }
class AfterOrderedEmpty : OrderedEmpty { byte a; }
class AfterOrdered : OrderedClass { byte d; long e; }
class OneByte { byte a; }
class FillsGap : OneByte { long b; byte c; short d; int e; string f; byte g; }
class FillsGapWithBytes : OneByte { long b; byte c, d, e, f; }
[InlineArray(5)] struct InlineBytes { byte a; }
[InlineArray(3)] struct InlineOdd { Sized a; }
[InlineArray(70)] struct InlinePairs { KeyValuePair<int, string> a; }
struct Nests { byte a; Union b; byte c; Packed d; AutoSmall e; byte f; AutoInts g; InlineBytes h; Empty i; int? j; }

interface IShape<T> { string Name(T value); string Describe() => "default"; static virtual int Sides => 0; }
interface IRound<T> : IShape<T> { string IShape<T>.Describe() => "round"; }
class Plain { public virtual string Name(int value) => "plain"; }
class Inherits : Plain, IShape<int>, IRound<int> { }
class Overrides : Inherits { public override string Name(int value) => "overrides"; }
class Hides : Overrides { public new virtual string Name(int value) => "hides"; }
class Reimplements : Hides, IShape<int> { public static int Sides => 4; }
class Twins<T> : IShape<T> { public virtual string Name(byte value) => "byte"; public virtual string Name(T value) => "T"; }
class TwinsHeir<T> : Twins<T> { public override string Name(T value) => "heir"; }
