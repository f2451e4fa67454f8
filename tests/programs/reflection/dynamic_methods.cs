// DynamicMethod: branches, switches, locals, tokens of every kind, exception clauses and recursion.
using System.Reflection;
using System.Reflection.Emit;

var fibonacci = new DynamicMethod("Fibonacci", typeof(long), [typeof(int)]);
var il = fibonacci.GetILGenerator();
Label zero = il.DefineLabel(), one = il.DefineLabel();
il.Emit(OpCodes.Ldarg_0);
il.Emit(OpCodes.Switch, [zero, one]);
foreach (int back in new[] { 1, 2 })
{
    il.Emit(OpCodes.Ldarg_0);
    il.Emit(OpCodes.Ldc_I4, back);
    il.Emit(OpCodes.Sub);
    il.Emit(OpCodes.Call, fibonacci);
}
il.Emit(OpCodes.Add);
il.Emit(OpCodes.Ret);
il.MarkLabel(zero);
il.MarkLabel(one);
il.Emit(OpCodes.Ldarg_0);
il.Emit(OpCodes.Conv_I8);
il.Emit(OpCodes.Ret);
var compiled = fibonacci.CreateDelegate<Func<int, long>>();
Console.WriteLine($"{compiled(25)} {fibonacci.Invoke(null, [10])} {compiled.Method.Name}");

var record = new DynamicMethod("Record", typeof(string), [typeof(Log), typeof(string)], typeof(Log));
il = record.GetILGenerator();
var result = il.DeclareLocal(typeof(string));
var list = il.DeclareLocal(typeof(List<double>));
il.Emit(OpCodes.Ldarg_0);
il.Emit(OpCodes.Ldfld, typeof(Log).GetField("values", BindingFlags.NonPublic | BindingFlags.Instance)!);
il.Emit(OpCodes.Stloc, list);
il.BeginExceptionBlock();
il.Emit(OpCodes.Ldarg_1);
il.Emit(OpCodes.Ldftn, typeof(int).GetMethod("Parse", [typeof(string)])!);
il.EmitCalli(OpCodes.Calli, CallingConventions.Standard, typeof(int), [typeof(string)], null);
il.Emit(OpCodes.Box, typeof(int));
il.Emit(OpCodes.Ldtoken, typeof(int[,]));
il.Emit(OpCodes.Call, typeof(Type).GetMethod("GetTypeFromHandle")!);
il.Emit(OpCodes.Call, typeof(string).GetMethod("Concat", [typeof(object), typeof(object)])!);
il.Emit(OpCodes.Stloc, result);
il.BeginCatchBlock(typeof(FormatException));
il.Emit(OpCodes.Pop);
il.Emit(OpCodes.Ldstr, "not a number");
il.Emit(OpCodes.Stloc, result);
il.BeginFinallyBlock();
il.Emit(OpCodes.Ldloc, list);
il.Emit(OpCodes.Ldc_R8, -1.5);
il.Emit(OpCodes.Callvirt, typeof(List<double>).GetMethod("Add")!);
il.EndExceptionBlock();
il.Emit(OpCodes.Ldloc, result);
il.Emit(OpCodes.Ret);
var log = new Log();
var bound = record.CreateDelegate<Func<string, string>>(log);
Console.WriteLine($"{bound("12")}, {bound("x")}, {log}");

var invalid = new DynamicMethod("Invalid", typeof(int), []);
invalid.GetILGenerator().Emit(OpCodes.Ret);
try { invalid.CreateDelegate<Func<int>>()(); } catch (InvalidProgramException) { Console.WriteLine("invalid"); }

class Log
{
    List<double> values = [];
    public override string ToString() => string.Join(" ", values);
}
