// TypeBuilder: every kind of type and member, run and then read back through reflection.
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using static System.Reflection.Emit.OpCodes;
using static System.Reflection.MethodAttributes;

Console.WriteLine($"{RuntimeFeature.IsDynamicCodeSupported} {RuntimeFeature.IsDynamicCodeCompiled}");
AppDomain.CurrentDomain.AssemblyLoad += (_, e) => { if (e.LoadedAssembly.IsDynamic) Console.WriteLine($"loaded {e.LoadedAssembly}"); };
var assembly = AssemblyBuilder.DefineDynamicAssembly(new("Made, Version=1.2, Culture=de"), AssemblyBuilderAccess.Run);
var module = assembly.DefineDynamicModule("Part");

// Two classes whose members are defined in turns, so that their tokens interleave.
var shape = module.DefineType("Geometry.Shape", TypeAttributes.Public | TypeAttributes.Abstract, null, [typeof(IShape)]);
var square = module.DefineType("Geometry.Square", TypeAttributes.Public, shape);
var side = square.DefineField("side", typeof(double), FieldAttributes.Private);
var name = shape.DefineField("Name", typeof(string), FieldAttributes.Public);
var changed = square.DefineField("changed", typeof(Action), FieldAttributes.Private);
var count = shape.DefineField("Count", typeof(int), FieldAttributes.Public | FieldAttributes.Static);
var shapeConstructor = shape.DefineDefaultConstructor(Family);
var constructor = square.DefineConstructor(Public, CallingConventions.Standard, [typeof(double)]);
constructor.DefineParameter(1, ParameterAttributes.Optional, "side").SetConstant(2.5);
Body(constructor.GetILGenerator(), Ldarg_0, Call, shapeConstructor, Ldarg_0, Ldarg_1, Stfld, side, Ldarg_0, Ldstr, "squ\0are é", Stfld, name);
Body(shape.DefineTypeInitializer().GetILGenerator(), Ldc_I4_7, Stsfld, count);
shape.DefineMethod("Area", Public | Virtual | Abstract | NewSlot, typeof(double), []);
Body(square.DefineMethod("Area", Public | Virtual, typeof(double), []).GetILGenerator(), Ldarg_0, Ldfld, side, Dup, Mul);
var describe = shape.DefineMethod("Hidden", Private | Virtual | Final | NewSlot, typeof(string), []);
Body(describe.GetILGenerator(), Ldarg_0, Ldfld, name);
shape.DefineMethodOverride(describe, typeof(IShape).GetMethod("Describe")!);
var getter = square.DefineMethod("get_Side", Public | SpecialName, typeof(double), []);
Body(getter.GetILGenerator(), Ldarg_0, Ldfld, side);
var property = square.DefineProperty("Side", PropertyAttributes.None, typeof(double), null);
property.SetConstant(1.0);
property.SetGetMethod(getter);
var adder = square.DefineMethod("add_Changed", Public | SpecialName, null, [typeof(Action)]);
Body(adder.GetILGenerator(), Ldarg_0, Ldarg_1, Stfld, changed, Ldarg_1, Callvirt, typeof(Action).GetMethod("Invoke")!);
square.DefineEvent("Changed", EventAttributes.None, typeof(Action)).SetAddOnMethod(adder);
foreach (object? value in new object?[] { true, 'x', (sbyte)-1, 5UL, 0.5f, "text", "", null, DayOfWeek.Friday })
    square.DefineField($"K{value}{value is null}", value?.GetType() ?? typeof(object), FieldAttributes.Public | FieldAttributes.Static | FieldAttributes.Literal).SetConstant(value);
Type shapeType = shape.CreateType(), squareType = square.CreateType();

var instance = (IShape)Activator.CreateInstance(squareType, 3.0)!;
double total = 0;
for (int i = 0; i < 5000; i++) total += instance.Area();
Console.WriteLine($"{total} {instance.Describe().Replace('\0', '0')} {shapeType.GetField("Count")!.GetValue(null)}");
Console.WriteLine($"{squareType.GetProperty("Side")!.GetValue(instance)} {squareType.GetProperty("Side")!.GetConstantValue()}");
squareType.GetEvent("Changed")!.AddEventHandler(instance, () => Console.WriteLine("handler"));
foreach (var member in squareType.GetMembers((BindingFlags)~0 & ~BindingFlags.FlattenHierarchy))
    Console.WriteLine($"  {member.MetadataToken:X8} {member} {(member is FieldInfo f ? $"{f.Attributes} {(f.IsLiteral ? f.GetRawConstantValue() : "")}" : (member as MethodBase)?.Attributes)}");
var parameter = squareType.GetConstructors()[0].GetParameters()[0];
Console.WriteLine($"{parameter} {parameter.Attributes} {parameter.DefaultValue}");
Console.WriteLine(string.Join(" ", squareType.GetInterfaceMap(typeof(IShape)).TargetMethods.Select(m => $"{m.DeclaringType}.{m.Name}")));

var colour = module.DefineEnum("Colour", TypeAttributes.Public, typeof(byte));
colour.DefineLiteral("Red", (byte)1);
colour.DefineLiteral("Blue", (byte)200);
Type colourType = colour.CreateType();
Console.WriteLine($"{Enum.ToObject(colourType, 200)} {Enum.Parse(colourType, "Red"):D} {colourType.GetField("value__")!.Attributes}");

var callback = module.DefineType("Callback", TypeAttributes.Public | TypeAttributes.Sealed, typeof(MulticastDelegate));
callback.DefineConstructor(Public, CallingConventions.Standard, [typeof(object), typeof(nint)]).SetImplementationFlags(MethodImplAttributes.Runtime);
callback.DefineMethod("Invoke", Public | Virtual | NewSlot, typeof(bool), [typeof(string), typeof(int).MakeByRefType()]).SetImplementationFlags(MethodImplAttributes.Runtime);
object?[] arguments = ["42", 0];
Delegate.CreateDelegate(callback.CreateType(), typeof(int).GetMethod("TryParse", [typeof(string), typeof(int).MakeByRefType()])!).DynamicInvoke(arguments);
Console.WriteLine(arguments[1]);

const TypeAttributes Struct = TypeAttributes.Public | TypeAttributes.Sealed;
var packed = module.DefineType("Packed", Struct | TypeAttributes.SequentialLayout, typeof(ValueType), PackingSize.Size2);
var union = module.DefineType("Union", Struct | TypeAttributes.ExplicitLayout, typeof(ValueType), 24);
foreach (Type type in new[] { typeof(byte), typeof(long) })
{
    packed.DefineField(type.Name, type, FieldAttributes.Public);
    union.DefineField(type.Name, type, FieldAttributes.Public).SetOffset(4);
}
foreach (Type type in new[] { packed.CreateType(), union.CreateType() })
    Console.WriteLine($"{type} {RuntimeHelpers.SizeOf(type.TypeHandle)} {Marshal.OffsetOf(type, "Int64")} {type.StructLayoutAttribute!.Pack}");

// Global members, data, P/Invoke, calli, array methods and exception clauses.
var data = module.DefineInitializedData("Data", [1, 0, 0, 0, 2, 0, 0, 0], FieldAttributes.Public);
var zeros = module.DefineUninitializedData("Zeros", 16, FieldAttributes.Public);
var strlen = module.DefinePInvokeMethod("Length", "libc", "strlen", Public | Static, CallingConventions.Standard, typeof(int), [typeof(string)], CallingConvention.Cdecl, CharSet.Ansi);
strlen.SetImplementationFlags(MethodImplAttributes.PreserveSig);
MethodBuilder Global(string title, Type result, params Type[] parameters) => module.DefineGlobalMethod(title, Public | Static, result, parameters);
Body(Global("Numbers", typeof(int[])).GetILGenerator(), Ldc_I4_2, Newarr, typeof(int), Dup, Ldtoken, data, Call, typeof(RuntimeHelpers).GetMethod("InitializeArray")!);
Body(Global("Bump", typeof(int)).GetILGenerator(), Ldsflda, zeros, Dup, Ldind_I4, Ldc_I4_5, Add, Stind_I4, Ldsflda, zeros, Ldind_I4);
var il = Global("Indirect", typeof(int)).GetILGenerator();
il.Emit(Ldstr, "four");
il.Emit(Ldftn, strlen);
il.EmitCalli(Calli, CallingConventions.Standard, typeof(int), [typeof(string)], null);
il.Emit(Ret);
Type grid = square.MakeArrayType(2);
Body(Global("Grid", typeof(object)).GetILGenerator(), Ldc_I4_2, Ldc_I4_3, Newobj, module.GetArrayMethod(grid, ".ctor", CallingConventions.HasThis, null, [typeof(int), typeof(int)]),
     Dup, Ldc_I4_1, Ldc_I4_2, Call, module.GetArrayMethod(grid, "Get", CallingConventions.HasThis, square, [typeof(int), typeof(int)]), Pop);
il = Global("Guarded", typeof(void), typeof(Exception)).GetILGenerator();
il.BeginExceptionBlock();
il.BeginExceptionBlock();
il.Emit(Ldarg_0);
il.Emit(Throw);
il.BeginFaultBlock();
il.EmitWriteLine("fault");
il.EndExceptionBlock();
il.BeginExceptFilterBlock();
il.Emit(Isinst, typeof(FormatException));
il.Emit(Ldnull);
il.Emit(Cgt_Un);
il.BeginCatchBlock(null);
il.EmitWriteLine("filtered");
il.BeginCatchBlock(typeof(Exception));
il.EmitWriteLine("caught");
il.BeginFinallyBlock();
il.EmitWriteLine("finally");
il.EndExceptionBlock();
il.Emit(Ret);
Console.WriteLine(module.GetMethods().Length);
module.CreateGlobalFunctions();
object? Run(string title, params object[] values) => module.GetMethod(title)!.Invoke(null, values);
Console.WriteLine($"{string.Join(",", (int[])Run("Numbers")!)} {Run("Bump")} {Run("Bump")} {Run("Indirect")} {Run("Grid")} {module.GetField("Data")!.Attributes}");
Run("Guarded", new FormatException());
Run("Guarded", new TimeoutException());
var body = module.GetMethod("Guarded")!.GetMethodBody()!;
Console.WriteLine($"{body.InitLocals} {body.MaxStackSize} {body.LocalSignatureMetadataToken:X} {Convert.ToHexString(body.GetILAsByteArray()!).Length}");
foreach (var clause in body.ExceptionHandlingClauses) Console.WriteLine(clause);

// The assembly itself.
Assembly made = squareType.Assembly;
Module manifest = made.ManifestModule;
made.ManifestModule.GetPEKind(out var kind, out var machine);
Console.WriteLine($"{made.IsDynamic} {made.IsCollectible} '{made.Location}' {made.EntryPoint is null} {made.GetName().HashAlgorithm} {made.ImageRuntimeVersion}");
Console.WriteLine($"{manifest.Name} {manifest.ScopeName} {manifest.FullyQualifiedName} {kind} {machine} {manifest.ModuleVersionId.Version}");
Console.WriteLine(string.Join(" ", made.GetTypes().Select(type => type.FullName)));
Console.WriteLine(string.Join(" | ", made.GetReferencedAssemblies().Select(reference => reference.FullName)));
Console.WriteLine($"{made.GetType("geometry.square", false, true)} {AppDomain.CurrentDomain.GetAssemblies().Contains(made)} {Type.GetType(squareType.AssemblyQualifiedName!) is null}");
Console.WriteLine(manifest.ResolveString(module.GetStringMetadataToken("later")));

// Emits opcodes, each with the operand that follows it, and then `ret`.
static void Body(ILGenerator il, params object[] code)
{
    for (int i = 0; i < code.Length; i++)
    {
        var op = (OpCode)code[i];
        switch (op.OperandType == OperandType.InlineNone ? null : code[++i])
        {
            case string text: il.Emit(op, text); break;
            case Type type: il.Emit(op, type); break;
            case FieldInfo field: il.Emit(op, field); break;
            case MethodInfo method: il.Emit(op, method); break;
            case ConstructorInfo constructor: il.Emit(op, constructor); break;
            default: il.Emit(op); break;
        }
    }
    il.Emit(Ret);
}

public interface IShape
{
    double Area();
    string Describe();
}
