// A ReadyToRun method runs, and is compiled, although it names an assembly that is missing. Resolvers hear of that only
// on the program's own thread.
// not on dotnet: the assembly only claims to be precompiled
using System;
using System.IO;
using System.Reflection;
using System.Reflection.Emit;
using System.Reflection.PortableExecutable;
using System.Threading;
using static System.Reflection.Emit.OpCodes;

static byte[] Build(string name, Action<ILGenerator> body)
{
    var assembly = new PersistedAssemblyBuilder(new AssemblyName(name), typeof(object).Assembly);
    TypeBuilder type = assembly.DefineDynamicModule(name).DefineType(name, TypeAttributes.Public);
    ILGenerator il = type.DefineMethod("Run", MethodAttributes.Public | MethodAttributes.Static, typeof(int), [typeof(bool)]).GetILGenerator();
    body(il);
    il.Emit(Ldc_I4_1);
    il.Emit(Ret);
    type.CreateType();
    var stream = new MemoryStream();
    assembly.Save(stream);
    return stream.ToArray();
}

MethodInfo absent = Assembly.Load(Build("Dep", _ => { })).GetType("Dep").GetMethod("Run");
byte[] image = Build("User", il =>
{
    Label unused = il.DefineLabel();
    il.Emit(Ldarg_0);
    il.Emit(Brfalse, unused);
    il.Emit(Ldarg_0);
    il.Emit(Call, absent);
    il.Emit(Ret);
    il.MarkLabel(unused);
});
const int NativeHeaderSize = 68;
image[new PEHeaders(new MemoryStream(image)).CorHeaderStartOffset + NativeHeaderSize] = 1;

Thread own = Thread.CurrentThread;
bool askedElsewhere = false;
AppDomain.CurrentDomain.AssemblyResolve += (_, _) => { askedElsewhere |= Thread.CurrentThread != own; return null; };
var run = Assembly.Load(image).GetType("User").GetMethod("Run").CreateDelegate<Func<bool, int>>();
int sum = 0;
for (int round = 0; round < 20; round++)
{
    for (int i = 0; i < 500; i++) sum += run(false);
    Thread.Sleep(1);
}
Console.WriteLine($"{sum} {askedElsewhere}");
try { run(true); } catch (FileNotFoundException) { Console.WriteLine("missing"); }
