// Emitted generic types and methods, with constraints, variance, and references to other dynamic assemblies.
using System.Reflection;
using System.Reflection.Emit;
using static System.Reflection.Emit.OpCodes;
using static System.Reflection.MethodAttributes;

static ModuleBuilder NewModule() => AssemblyBuilder.DefineDynamicAssembly(new("Same"), AssemblyBuilderAccess.Run).DefineDynamicModule("Same");
static void Try(Func<object?> action)
{
    try { Console.WriteLine(action()); }
    catch (Exception error) { Console.WriteLine(error.GetType().Name); }
}

// class Box<T> : IComparable<Box<T>> where T : struct, IComparable<T>
var module = NewModule();
var box = module.DefineType("Box`1", TypeAttributes.Public);
var t = box.DefineGenericParameters("T")[0];
t.SetGenericParameterAttributes(GenericParameterAttributes.NotNullableValueTypeConstraint);
t.SetInterfaceConstraints(typeof(IComparable<>).MakeGenericType(t));
Type self = box.MakeGenericType(t);
box.AddInterfaceImplementation(typeof(IComparable<>).MakeGenericType(self));
var value = box.DefineField("Value", t, FieldAttributes.Public);
var boxConstructor = box.DefineDefaultConstructor(Public);
var il = box.DefineMethod("CompareTo", Public | Virtual, typeof(int), [self]).GetILGenerator();
il.Emit(Ldarg_0);
il.Emit(Ldflda, TypeBuilder.GetField(self, value));
il.Emit(Ldarg_1);
il.Emit(Ldfld, value);
il.Emit(Constrained, t);
il.Emit(Callvirt, TypeBuilder.GetMethod(typeof(IComparable<>).MakeGenericType(t), typeof(IComparable<>).GetMethod("CompareTo")!));
il.Emit(Ret);

// static List<U> Pair<U>(U item) where U : Exception, new()
var pair = box.DefineMethod("Pair", Public | Static);
var u = pair.DefineGenericParameters("U")[0];
u.SetBaseTypeConstraint(typeof(Exception));
u.SetGenericParameterAttributes(GenericParameterAttributes.DefaultConstructorConstraint);
Type list = typeof(List<>).MakeGenericType(u);
pair.SetSignature(list, null, null, [u], null, null);
il = pair.GetILGenerator();
il.Emit(Newobj, TypeBuilder.GetConstructor(list, typeof(List<>).GetConstructor([])!));
il.Emit(Dup);
il.Emit(Ldarg_0);
il.Emit(Call, TypeBuilder.GetMethod(list, typeof(List<>).GetMethod("Add")!));
il.Emit(Dup);
il.Emit(Call, typeof(Activator).GetMethod("CreateInstance", [])!.MakeGenericMethod(u));
il.Emit(Call, TypeBuilder.GetMethod(list, typeof(List<>).GetMethod("Add")!));
il.Emit(Ret);

// Another assembly of the same name has a type of the same name, and uses the first before it is created.
var other = NewModule();
var twin = other.DefineType("Box`1", TypeAttributes.Public);
Type ofLong = box.MakeGenericType(typeof(long));
var make = twin.DefineMethod("Make", Public | Static, ofLong, [typeof(long)]);
il = make.GetILGenerator();
il.Emit(Newobj, TypeBuilder.GetConstructor(ofLong, boxConstructor));
il.Emit(Dup);
il.Emit(Ldarg_0);
il.Emit(Stfld, TypeBuilder.GetField(ofLong, value));
il.Emit(Ret);
Type twinType = twin.CreateType(), boxType = box.CreateType();

var boxes = Array.CreateInstance(boxType.MakeGenericType(typeof(long)), 3000);
for (int i = 0; i < boxes.Length; i++) boxes.SetValue(twinType.GetMethod("Make")!.Invoke(null, [i * 7919L % 3001]), i);
typeof(Array).GetMethods().First(m => m is { Name: "Sort", IsGenericMethod: true } && m.GetParameters().Length == 1)
    .MakeGenericMethod(boxes.GetType().GetElementType()!).Invoke(null, [boxes]);
Console.WriteLine(string.Join(" ", boxes.Cast<dynamic>().Take(5).Select(each => (long)each.Value)));

MethodInfo pairOfInt = boxType.MakeGenericType(typeof(int)).GetMethod("Pair")!;
Try(() => ((List<FormatException>)pairOfInt.MakeGenericMethod(typeof(FormatException)).Invoke(null, [null])!)[1].GetType());
Try(() => pairOfInt.MakeGenericMethod(typeof(string)));
Try(() => boxType.MakeGenericType(typeof(string)));
foreach (Type parameter in boxType.GetGenericArguments().Concat(pairOfInt.GetGenericArguments()))
    Console.WriteLine($"{parameter} {parameter.GenericParameterAttributes} {string.Join<Type>(",", parameter.GetGenericParameterConstraints())}");

// interface ISource<out T> { T Get(); int Twice() => 2; }, implemented for string and used for object.
var source = module.DefineType("ISource`1", TypeAttributes.Public | TypeAttributes.Interface | TypeAttributes.Abstract);
var result = source.DefineGenericParameters("T")[0];
result.SetGenericParameterAttributes(GenericParameterAttributes.Covariant);
var get = source.DefineMethod("Get", Public | Virtual | Abstract | NewSlot, result, []);
il = source.DefineMethod("Twice", Public | Virtual | NewSlot, typeof(int), []).GetILGenerator();
il.Emit(Ldc_I4_2);
il.Emit(Ret);
var words = other.DefineType("Words", TypeAttributes.Public, null, [source.MakeGenericType(typeof(string))]);
var word = words.DefineMethod("Word", Private | Virtual | Final, typeof(string), []);
word.GetILGenerator().Emit(Ldstr, "word");
word.GetILGenerator().Emit(Ret);
words.DefineMethodOverride(word, TypeBuilder.GetMethod(source.MakeGenericType(typeof(string)), get));
Type ofObject = source.CreateType().MakeGenericType(typeof(object));
object instance = Activator.CreateInstance(words.CreateType())!;
Console.WriteLine($"{ofObject.GetMethod("Get")!.Invoke(instance, null)} {ofObject.GetMethod("Twice")!.Invoke(instance, null)}");

// Signatures with modifiers, nested types, function pointers and arrays are copied from the assembly that has them.
var caller = other.DefineType("Caller", TypeAttributes.Public);
il = caller.DefineMethod("Run", Public | Static, typeof(int), []).GetILGenerator();
il.Emit(Ldloca, il.DeclareLocal(typeof(List<int>.Enumerator)));
il.Emit(Ldnull);
il.Emit(Ldc_I4_0);
il.Emit(Conv_I);
il.Emit(Call, typeof(Awkward).GetMethod("Take")!);
il.Emit(OpCodes.Volatile);
il.Emit(Ldsfld, typeof(Awkward).GetField("Flag")!);
il.Emit(Add);
il.Emit(Ret);
Console.WriteLine(caller.CreateType().GetMethod("Run")!.Invoke(null, null));

public class Awkward
{
    public static volatile int Flag = 40;
    public static unsafe int Take(in List<int>.Enumerator items, Environment.SpecialFolder[,]? grid, delegate*<Uri, Awkward> f) => 2;
}
