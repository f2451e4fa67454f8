// Emitted code may use only what it can see, unless IgnoresAccessChecksTo says otherwise or it is a DynamicMethod.
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using static System.Reflection.Emit.OpCodes;

[assembly: InternalsVisibleTo("Friend")]

const BindingFlags All = BindingFlags.Public | BindingFlags.NonPublic | BindingFlags.Static | BindingFlags.Instance;
Action<ILGenerator> Calls(Type type, string name) => il => il.Emit(Call, type.GetMethod(name, All)!);
Action<ILGenerator> Pops(Action<ILGenerator> push) => il => { push(il); il.Emit(Pop); };
Type hidden = typeof(Host).GetNestedType("Hidden", All)!;
Action<ILGenerator>[] uses =
[
    Calls(typeof(Host), "Public"), Calls(typeof(Host), "Internal"), Calls(typeof(Host), "Protected"), Calls(typeof(Host), "Either"),
    Calls(typeof(Host), "Both"), Calls(typeof(Host), "Private"), Calls(typeof(Inner), "Public"), Calls(hidden, "Public"),
    Pops(il => il.Emit(Ldsfld, typeof(Host).GetField("field", All)!)),
    Pops(il => { il.Emit(Ldc_I4_1); il.Emit(Newobj, typeof(Host).GetConstructor(All, [typeof(int)])!); }),
    Pops(il => il.Emit(Ldftn, typeof(Host).GetMethod("Private", All)!)),
    Pops(il => { il.Emit(Ldnull); il.Emit(Castclass, typeof(Inner)); }),
    Pops(il => { il.Emit(Ldc_I4_1); il.Emit(Newarr, hidden); }),
    Pops(il => { il.Emit(Ldnull); il.Emit(Isinst, typeof(Inner[])); }),
    Pops(il => { il.Emit(Ldnull); il.Emit(Unbox_Any, typeof(Inner)); }),
    Pops(il => { il.Emit(Ldc_I4_1); il.Emit(Box, typeof(Mood)); }),
    Pops(il => il.Emit(Sizeof, typeof(Mood))),
    Pops(il => il.Emit(Ldtoken, typeof(Inner))),
    Pops(il => il.Emit(Ldtoken, typeof(Host).GetMethod("Private", All)!)),
    Pops(il => il.Emit(Newobj, typeof(List<Inner>).GetConstructor([])!)),
    Pops(il => il.Emit(Call, typeof(Array).GetMethod("Empty")!.MakeGenericMethod(typeof(Inner)))),
    il => il.DeclareLocal(typeof(Inner)),
];

void Try(string title, Func<Action<ILGenerator>, MethodInfo> make)
{
    string Outcome(Action<ILGenerator> use)
    {
        try { make(il => { use(il); il.Emit(Ret); }).Invoke(null, BindingFlags.DoNotWrapExceptions, null, [], null); return "ok"; }
        catch (Exception error) { return error.GetType().Name.Replace("AccessException", ""); }
    }
    Console.WriteLine($"{title}: {string.Join(" ", uses.Select(Outcome))}");
}

void InAssembly(string name, Type? parent, bool ignores = false)
{
    var assembly = AssemblyBuilder.DefineDynamicAssembly(new(name), AssemblyBuilderAccess.Run);
    if (ignores) assembly.SetCustomAttribute(new(typeof(IgnoresAccessChecksToAttribute).GetConstructors()[0], [typeof(Host).Assembly.GetName().Name]));
    var module = assembly.DefineDynamicModule(name);
    int count = 0;
    Try(name, write =>
    {
        var type = module.DefineType($"T{count++}", TypeAttributes.Public, parent);
        write(type.DefineMethod("Run", MethodAttributes.Public | MethodAttributes.Static).GetILGenerator());
        return type.CreateType().GetMethod("Run")!;
    });

    // Generic code may be given arguments that it cannot see, and a nested type sees what the type around it does.
    var outer = module.DefineType("Outer", TypeAttributes.Public, parent);
    outer.SetCustomAttribute(new(typeof(NoteAttribute).GetConstructors()[0], []));
    var secret = outer.DefineField("secret", typeof(int), FieldAttributes.Private | FieldAttributes.Static);
    var nested = outer.DefineNestedType("Nested", TypeAttributes.NestedPrivate);
    var make = nested.DefineMethod("Make", MethodAttributes.Public | MethodAttributes.Static, typeof(object), []);
    var il = make.GetILGenerator();
    if (parent == typeof(Host)) Calls(typeof(Host), "Protected")(il);
    il.Emit(Ldsfld, secret);
    il.Emit(Newarr, make.DefineGenericParameters("T")[0]);
    il.Emit(Ret);
    int attributes = outer.CreateType().GetCustomAttributes(false).Length;
    Console.WriteLine($"  {attributes} {nested.CreateType().GetMethod("Make")!.MakeGenericMethod(hidden).Invoke(null, [])}");
}

void InMethod(string title, Func<DynamicMethod> make) => Try(title, write => { var method = make(); write(method.GetILGenerator()); return method; });

InAssembly("Stranger", null);
InAssembly("Heir", typeof(Host));
InAssembly("Friend", typeof(Inner));
InAssembly("Ignorer", typeof(Inner), ignores: true);
InMethod("anonymous", () => new("M", null, []));
InMethod("in another type", () => new("M", null, [], typeof(Uri)));

public class Host
{
    static int field = 1;
    public Host() { }
    Host(int value) => field = value + field;
    public static void Public() { }
    internal static void Internal() { }
    protected static void Protected() { }
    protected internal static void Either() { }
    private protected static void Both() { }
    static void Private() { }
    class Hidden { public static new void Public() { } }
}

enum Mood { }
class NoteAttribute : Attribute;
class Inner { public static void Public() { } }

namespace System.Runtime.CompilerServices
{
    public class IgnoresAccessChecksToAttribute(string name) : Attribute { public string Name => name; }
}
