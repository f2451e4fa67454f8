// What CreateType refuses, and what is left until the member is used.
using System.Reflection;
using System.Reflection.Emit;
using static System.Reflection.MethodAttributes;

const TypeAttributes Class = TypeAttributes.Public, Sealed = Class | TypeAttributes.Sealed, AbstractClass = Class | TypeAttributes.Abstract;
const TypeAttributes Interface = AbstractClass | TypeAttributes.Interface;
var module = AssemblyBuilder.DefineDynamicAssembly(new("Invalid"), AssemblyBuilderAccess.Run).DefineDynamicModule("Invalid");

void Case(string title, TypeAttributes attributes, Type? parent, Action<TypeBuilder>? define = null)
{
    string stage = "define";
    try
    {
        var builder = module.DefineType(title, attributes, parent);
        define?.Invoke(builder);
        stage = "create";
        Type type = builder.CreateType();
        stage = "call";
        type.GetMethod("Run", BindingFlags.Public | BindingFlags.Static)?.Invoke(null, BindingFlags.DoNotWrapExceptions, null, [], null);
        Console.WriteLine($"{title}: accepted");
    }
    catch (Exception error) { Console.WriteLine($"{title}: {error.GetType().Name} at {stage}"); }
}

static MethodBuilder Method(TypeBuilder type, string name, MethodAttributes attributes, Type? result = null, params Type[] parameters)
{
    var method = type.DefineMethod(name, attributes, result, parameters);
    method.GetILGenerator().ThrowException(typeof(TimeoutException));
    return method;
}
static void Override(TypeBuilder type, MethodInfo body, Type owner, string name) => type.DefineMethodOverride(body, owner.GetMethod(name)!);
static void Field(TypeBuilder type, Type of, FieldAttributes extra = 0) => type.DefineField("Field", of, FieldAttributes.Public | extra);
static void Value(TypeBuilder type, Type of) => type.DefineField("value__", of, FieldAttributes.Public);
static void NoBase(TypeBuilder type) => type.DefineConstructor(Public, CallingConventions.Standard, []).GetILGenerator().Emit(OpCodes.Ret);
static void Runtime(TypeBuilder type)
{
    type.DefineConstructor(Public, CallingConventions.Standard, [typeof(object), typeof(nint)]).SetImplementationFlags(MethodImplAttributes.Runtime);
    type.DefineMethod("Invoke", Public | Virtual).SetImplementationFlags(MethodImplAttributes.Runtime);
}

foreach (Type parent in new[] { typeof(string), typeof(int), typeof(Array), typeof(Delegate), typeof(Action), typeof(int[]), typeof(List<>), typeof(Secret) })
    Case($"derives from {parent.Name.Replace("[]", "s")}", Class, parent, NoBase);
Case("derives from itself", Class, null, t => { t.SetParent(t); NoBase(t); });
Case("interface with a base", Interface, typeof(Base));
Case("implements a class", Class, null, t => t.AddInterfaceImplementation(typeof(Base)));
Case("implements a hidden interface", Class, null, t => t.AddInterfaceImplementation(typeof(ISecret)));
Case("implements an open interface", Class, null, t => t.AddInterfaceImplementation(typeof(IComparable<>)));
Case("unsealed struct", Class, typeof(ValueType));
Case("abstract struct", AbstractClass, typeof(ValueType));
Case("delegate", Sealed, typeof(MulticastDelegate), Runtime);
Case("unsealed delegate", Class, typeof(MulticastDelegate), Runtime);
Case("delegate without Invoke", Sealed, typeof(MulticastDelegate), NoBase);
Case("delegate with an Invoke of its own", Sealed, typeof(MulticastDelegate), t => { NoBase(t); Method(t, "Invoke", Public | Virtual); });
Case("enum without a value", Sealed, typeof(Enum));
Case("enum of string", Sealed, typeof(Enum), t => Value(t, typeof(string)));
Case("enum of double", Sealed, typeof(Enum), t => Value(t, typeof(double)));
Case("unsealed enum", Class, typeof(Enum), t => Value(t, typeof(int)));
Case("enum of two values", Sealed, typeof(Enum), t => { Value(t, typeof(int)); Field(t, typeof(int)); });
Case("enum with a method", Sealed, typeof(Enum), t => { Value(t, typeof(int)); Method(t, "M", Public); });
Case("variant class", Class, null, t => t.DefineGenericParameters("T")[0].SetGenericParameterAttributes(GenericParameterAttributes.Covariant));
Case("circular constraint", Class, null, t => { var p = t.DefineGenericParameters("T")[0]; p.SetBaseTypeConstraint(p); });
Case("base violates a constraint", Class, null, t => { t.SetParent(typeof(Constrained<>).MakeGenericType(t.DefineGenericParameters("T"))); NoBase(t); });

Case("interface with a field", Interface, null, t => Field(t, typeof(int)));
Case("instance literal", Class, null, t => Field(t, typeof(int), FieldAttributes.Literal));
Case("span in a class", Class, null, t => Field(t, typeof(Span<int>)));
Case("static span", Class, null, t => Field(t, typeof(Span<int>), FieldAttributes.Static));
Case("byref field", Class, null, t => Field(t, typeof(int).MakeByRefType()));
Case("field without an offset", Sealed | TypeAttributes.ExplicitLayout, typeof(ValueType), t => Field(t, typeof(int)));
Case("misaligned reference", Sealed | TypeAttributes.ExplicitLayout, typeof(ValueType), t => t.DefineField("F", typeof(object), FieldAttributes.Public).SetOffset(2));
Case("offset of -1", Class, null, t => t.DefineField("F", typeof(int), FieldAttributes.Public).SetOffset(-1));
Case("two equal fields", Class, null, t => { Field(t, typeof(int)); Field(t, typeof(int)); });

Case("two equal methods", Class, null, t => { Method(t, "M", Public); Method(t, "M", Public); });
Case("no body", Class, null, t => _ = t.DefineMethod("Run", Public | Static).MetadataToken);
Case("empty body", Class, null, t => t.DefineMethod("Run", Public | Static).GetILGenerator());
Case("abstract and not virtual", AbstractClass, null, t => t.DefineMethod("M", Public | Abstract));
Case("static and virtual", Class, null, t => Method(t, "M", Public | Static | Virtual));
Case("static and abstract", AbstractClass, null, t => t.DefineMethod("M", Public | Static | Virtual | Abstract));
Case("synchronised in a struct", Sealed, typeof(ValueType), t => Method(t, "M", Public).SetImplementationFlags(MethodImplAttributes.Synchronized));
Case("runtime method", Class, null, t => t.DefineMethod("Run", Public | Static).SetImplementationFlags(MethodImplAttributes.Runtime));
Case("internal call", Class, null, t => t.DefineMethod("Run", Public | Static).SetImplementationFlags(MethodImplAttributes.InternalCall));
Case("native method", Class, null, t => t.DefineMethod("Run", Public | Static).SetImplementationFlags(MethodImplAttributes.Native));
Case("import without a library", Class, null, t => _ = t.DefineMethod("Run", Public | Static | PinvokeImpl).MetadataToken);
Case("constructor with a result", Class, null, t => Method(t, ".ctor", Public, typeof(int)));
Case("virtual constructor", Class, null, t => Method(t, ".ctor", Public | Virtual));
Case("class constructor with a parameter", Class, null, t => Method(t, ".cctor", Public | Static, null, typeof(int)));
Case("constructor in an interface", Interface, null, t => Method(t, ".ctor", Public));

Case("missing interface method", Class, null, t => t.AddInterfaceImplementation(typeof(IDisposable)));
Case("missing in an abstract class", AbstractClass, null, t => t.AddInterfaceImplementation(typeof(IDisposable)));
Case("only an overload", Class, null, t => { t.AddInterfaceImplementation(typeof(IDisposable)); Method(t, "Dispose", Public | Virtual, null, typeof(int)); });
Case("not virtual", Class, null, t => { t.AddInterfaceImplementation(typeof(IDisposable)); Method(t, "Dispose", Public); });
Case("not public", Class, null, t => { t.AddInterfaceImplementation(typeof(IDisposable)); Method(t, "Dispose", Family | Virtual); });
Case("missing abstract method", Class, typeof(Unfinished), t => Method(t, "Todo", Public | Virtual, typeof(int)));
Case("overrides a final method", Class, typeof(Base), t => Method(t, "ToString", Public | Virtual, typeof(string)));
Case("reduces access", Class, typeof(Base), t => Method(t, "Open", Family | Virtual, typeof(object)));
Case("explicit override", Class, typeof(Base), t => Override(t, Method(t, "M", Private | Virtual, typeof(object)), typeof(Base), "Open"));
Case("covariant result", Class, typeof(Base), t => Override(t, Method(t, "M", Public | Virtual | NewSlot, typeof(string)), typeof(Base), "Open"));
Case("unrelated result", Class, typeof(Base), t => Override(t, Method(t, "M", Public | Virtual, typeof(int)), typeof(Base), "Open"));
Case("other parameters", Class, typeof(Base), t => Override(t, Method(t, "M", Public | Virtual, typeof(object), typeof(int)), typeof(Base), "Open"));
Case("override is not virtual", Class, typeof(Base), t => Override(t, Method(t, "M", Public, typeof(object)), typeof(Base), "Open"));
Case("override is static", Class, typeof(Base), t => Override(t, Method(t, "M", Public | Static, typeof(object)), typeof(Base), "Open"));
Case("overridden is not virtual", Class, typeof(Base), t => Override(t, Method(t, "M", Public | Virtual), typeof(Base), "Fixed"));
Case("overridden is final", Class, typeof(Base), t => Override(t, Method(t, "M", Public | Virtual, typeof(string)), typeof(Base), "ToString"));
Case("overridden is unrelated", Class, null, t => Override(t, Method(t, "M", Public | Virtual, typeof(object)), typeof(Base), "Open"));
Case("interface is not listed", Class, null, t => Override(t, Method(t, "M", Public | Virtual), typeof(IDisposable), "Dispose"));
Case("overrides itself", Class, null, t => { var method = Method(t, "M", Public | Virtual); t.DefineMethodOverride(method, method); });
Case("overridden twice", Class, null, t =>
{
    t.AddInterfaceImplementation(typeof(IDisposable));
    foreach (string name in new[] { "A", "B" }) Override(t, Method(t, name, Public | Virtual), typeof(IDisposable), "Dispose");
});

foreach (string? name in new[] { null, " space", "a/b" })
{
    try { Console.WriteLine(AssemblyBuilder.DefineDynamicAssembly(new() { Name = name }, AssemblyBuilderAccess.Run).FullName); }
    catch (Exception error) { Console.WriteLine(error.GetType().Name); }
}

public class Base
{
    public virtual object? Open() => null;
    public void Fixed() { }
    public sealed override string ToString() => "";
}
public abstract class Unfinished { public abstract void Todo(); }
public class Constrained<T> where T : struct;
class Secret;
interface ISecret;
