// What a Type says about itself: names, kinds, generics and constraints.
using System.Reflection;
using System.Runtime.InteropServices;

Type[] all = [
    typeof(int), typeof(void), typeof(string), typeof(DayOfWeek), typeof(int?), typeof(Outer<>), typeof(Outer<>.Inner<>),
    typeof(Outer<int>.Inner<string>), typeof(Outer<>).GetGenericArguments()[0], typeof(Outer<>).BaseType!,
    typeof(Outer<>).GetMethod("Map")!.GetGenericArguments()[0], typeof(int[]), typeof(int[,]), typeof(int).MakeArrayType(1),
    typeof(List<int[]>[][]), typeof(int*), typeof(int).MakeByRefType(), typeof(delegate*<int, string>),
    typeof(delegate* unmanaged[Cdecl]<void>), typeof(IComparer<>), typeof(Action), typeof(Span<byte>), typeof(Hidden),
    typeof(List<Hidden>), typeof(TypedReference),
];
foreach (var t in all)
{
    Console.WriteLine($"{t} | {t.Name} | {t.Namespace} | {t.FullName} | {t.BaseType} | {t.DeclaringType} | {t.GetElementType()}");
    var traits = typeof(Type).GetProperties().Where(p => p.PropertyType == typeof(bool) && !p.Name.Contains("Security"));
    Console.WriteLine($"  {t.Attributes}: " + string.Join(" ", traits.Where(p => (bool)p.GetValue(t)!).Select(p => p.Name).Order()));
    if (t.AssemblyQualifiedName is { } name && Type.GetType(name) != t) Console.WriteLine("  does not round-trip");
}

Console.WriteLine(string.Join(", ", typeof(List<int>).GetInterfaces().Select(t => t.Name).Order()));
Console.WriteLine(string.Join(", ", typeof(string[]).GetInterfaces().Select(t => t.Name).Order()));
Console.WriteLine(string.Join(", ", typeof(Outer<>).GetNestedTypes().Select(t => t.FullName)));
Console.WriteLine(string.Join(", ", typeof(delegate*<int, long, string>).GetFunctionPointerParameterTypes().AsEnumerable()));
var parameter = typeof(Outer<>).GetMethod("Map")!.GetGenericArguments()[0];
Console.WriteLine($"{parameter.DeclaringMethod} {parameter.GenericParameterAttributes} {parameter.GetGenericParameterConstraints()[0]}");
Console.WriteLine($"{typeof(Hidden).GUID} {typeof(Hidden).StructLayoutAttribute!.Pack} {typeof(Hidden).StructLayoutAttribute!.Size}");

Show(() => typeof(Dictionary<,>).MakeGenericType(typeof(string), typeof(int[])));
Show(() => typeof(Nullable<>).MakeGenericType(typeof(string)));
Show(() => typeof(List<>).MakeGenericType(typeof(Span<int>)));
Show(() => typeof(List<>).MakeGenericType(typeof(int*)));
Show(() => typeof(Outer<>).MakeGenericType(typeof(Outer<>).GetGenericArguments()) == typeof(Outer<>));
Show(() => typeof(Span<int>).MakeArrayType());
Show(() => typeof(int).MakeByRefType().MakeByRefType());
Show(() => typeof(int).MakeArrayType(33));
Show(() => Type.GetType("Outer`1+Inner`1[[System.Int32],[System.Uri, System.Runtime]][]"));
Show(() => Type.GetType("system.collections.generic.LIST`1+enumerator", true, true));
Show(() => Type.GetType("Größe", true));
Show(() => Type.GetType("GRÖßE", true, true));
Show(() => Type.GetType("No.Such") is null);
Show(() => Type.GetType("No.Such", true));
Show(() => Type.GetType("No.Such, NoAssembly", true));
Show(() => typeof(IEnumerable<object>).IsAssignableFrom(typeof(string[])) && typeof(int?).IsAssignableFrom(typeof(int)));
Show(() => string.Join(",", Enum.GetNames<Signed>()) + string.Join(",", Enum.GetValuesAsUnderlyingType<Signed>().Cast<object>()));
Show(() => Enum.Parse(typeof(Signed), "low", true));

static void Show(Func<object?> compute)
{
    try { Console.WriteLine(compute()); }
    catch (Exception e) { Console.WriteLine(e.GetType().Name); }
}

public class Outer<T> : List<T>
{
    public class Inner<U> { }
    public U Map<U>(T value) where U : class, IComparable<T>, new() => new();
}

[Guid("0f8fad5b-d9cb-469f-a165-70867728950e"), StructLayout(LayoutKind.Sequential, Pack = 2, Size = 12)] struct Hidden { }
class Größe { }
enum Signed : sbyte { High = 5, Low = -3, Zero = 0 }
