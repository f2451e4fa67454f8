// Emitted types that refer to each other, created in any order, with and without AppDomain.TypeResolve.
using System.Reflection;
using System.Reflection.Emit;
using static System.Reflection.Emit.OpCodes;

var module = AssemblyBuilder.DefineDynamicAssembly(new("Order"), AssemblyBuilderAccess.Run).DefineDynamicModule("Order");
var onDemand = new Dictionary<string, TypeBuilder>();
AppDomain.CurrentDomain.TypeResolve += (_, e) =>
{
    if (!onDemand.Remove(e.Name, out var wanted)) return null;
    Console.WriteLine($"  resolving {e.Name} for {e.RequestingAssembly!.GetName().Name}");
    return wanted.CreateType().Assembly;
};

TypeBuilder Class(string name, Type? parent = null) => module.DefineType(name, TypeAttributes.Public, parent);
TypeBuilder Struct(string name) => module.DefineType(name, TypeAttributes.Public | TypeAttributes.Sealed, typeof(ValueType));
MethodBuilder Method(TypeBuilder type, Action<ILGenerator> write)
{
    var method = type.DefineMethod("Run", MethodAttributes.Public | MethodAttributes.Static, typeof(int), [typeof(int)]);
    write(method.GetILGenerator());
    method.GetILGenerator().Emit(Ret);
    return method;
}
static void Try(string title, Func<object?> action)
{
    try { Console.WriteLine($"{title}: {action() ?? "null"}"); }
    catch (Exception error) { Console.WriteLine($"{title}: {error.GetType().Name}"); }
}

// A class may mention one that is not created, as long as its layout does not depend on it.
TypeBuilder first = Class("First"), second = Class("Second");
first.DefineField("Next", second, FieldAttributes.Public);
second.DefineField("Next", first, FieldAttributes.Public);
var callee = Method(second, il => il.Emit(Ldarg_0));
Method(first, il => { il.Emit(Ldarg_0); il.Emit(Call, callee); });
Type firstType = first.CreateType();
var run = firstType.GetMethod("Run")!.CreateDelegate<Func<int, int>>();
Try("field, early", () => firstType.GetField("Next")!.FieldType);
Try("call, early", () => run(1));
Try("by name, early", () => firstType.Assembly.GetType("Second"));
Try("all, early", () => firstType.Assembly.GetTypes().Length);
second.CreateType();
Try("field", () => firstType.GetField("Next")!.FieldType);
Try("call", () => run(2));
Try("by name", () => firstType.Assembly.GetType("Second"));

// Hot code that could inline a method whose type comes later neither asks for the type nor remembers its absence.
TypeBuilder hot = Class("Hot"), cold = Class("Cold"), late = Class("Late");
var lateMethod = Method(late, il => il.Emit(Ldc_I4_8));
var coldMethod = Method(cold, il => { il.Emit(Ldarg_0); il.Emit(Call, lateMethod); });
Method(hot, il =>
{
    Label usual = il.DefineLabel();
    il.Emit(Ldarg_0);
    il.Emit(Brtrue, usual);
    il.Emit(Ldarg_0);
    il.Emit(Call, coldMethod);
    il.Emit(Ret);
    il.MarkLabel(usual);
    il.Emit(Ldc_I4_1);
});
cold.CreateType();
run = hot.CreateType().GetMethod("Run")!.CreateDelegate<Func<int, int>>();
Try("hot", () => Enumerable.Range(1, 20000).Sum(run));
late.CreateType();
Try("late", () => run(0));

foreach (bool resolves in new[] { false, true })
{
    TypeBuilder Later(TypeBuilder type) => resolves ? onDemand[type.FullName!] = type : type;
    TypeBuilder holder = Class($"Holder{resolves}"), statics = Class($"Statics{resolves}");
    holder.DefineField("Value", Later(Struct($"N.Value{resolves}")), FieldAttributes.Public);
    statics.DefineField("Value", Later(Struct($"Static{resolves}")), FieldAttributes.Public | FieldAttributes.Static);
    Try("struct field", holder.CreateType);
    Try("again", holder.CreateType);
    Try("by name", () => firstType.Assembly.GetType(holder.Name));
    Try("static struct field", statics.CreateType);
    const TypeAttributes Static = TypeAttributes.Public | TypeAttributes.Abstract | TypeAttributes.Sealed;
    Try("base", module.DefineType($"Derived{resolves}", Static, Later(Class($"Base{resolves}"))).CreateType);
    Try("argument", module.DefineType($"List{resolves}", Static, typeof(List<>).MakeGenericType(Later(Class($"Item{resolves}")))).CreateType);
    var contract = Later(module.DefineType($"IContract{resolves}", TypeAttributes.Public | TypeAttributes.Interface | TypeAttributes.Abstract));
    Try("interface", module.DefineType($"Party{resolves}", TypeAttributes.Public, null, [contract]).CreateType);
    var generic = Class($"Generic{resolves}");
    generic.DefineGenericParameters("T")[0].SetBaseTypeConstraint(Later(Class($"Bound{resolves}")));
    Try("constraint", generic.CreateType);
}

// Nested types, before and after the type around them.
TypeBuilder outer = Class("N.Outer"), before = outer.DefineNestedType("Before", TypeAttributes.NestedPublic);
TypeBuilder after = outer.DefineNestedType("Af+ter", TypeAttributes.NestedPrivate);
var inside = outer.DefineNestedType("Inside", TypeAttributes.NestedPublic | TypeAttributes.Sealed, typeof(ValueType));
inside.DefineField("Owner", outer, FieldAttributes.Public);
outer.DefineField("Part", inside, FieldAttributes.Public);
Try("nested first", before.CreateType);
onDemand["Inside"] = inside;
Type outerType = outer.CreateType();
Try("nested types", () => string.Join<Type>(" ", outerType.GetNestedTypes(BindingFlags.Public | BindingFlags.NonPublic)));
Try("nested last", () => after.CreateType().DeclaringType);
Try("nested types", () => string.Join<Type>(" ", outerType.GetNestedTypes(BindingFlags.Public | BindingFlags.NonPublic)));

TypeBuilder selfish = Class("Selfish");
selfish.SetParent(typeof(List<>).MakeGenericType(selfish));
Try("own argument", () => selfish.CreateType().BaseType);
TypeBuilder endless = Struct("Endless");
endless.DefineField("Again", endless, FieldAttributes.Public);
Try("contains itself", endless.CreateType);
Try("duplicate", () => Class("First"));
