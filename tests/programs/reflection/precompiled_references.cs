// A ReadyToRun method may name a missing assembly that it never reaches, and asks again after it has reached it.
// not on dotnet: the assembly only claims to be precompiled
using System.Reflection;
using System.Reflection.Emit;
using System.Reflection.PortableExecutable;
using static System.Reflection.Emit.OpCodes;

Type dependency = Build("Dependency", false, (_, il) => il.Emit(Ldc_I4_7));
bool isSupplied = false;
int requests = 0;
AppDomain.CurrentDomain.AssemblyResolve += (_, _) => { requests++; return isSupplied ? dependency.Assembly : null; };

var run = Build("User", true, (type, il) =>
{
    ILGenerator constructor = type.DefineTypeInitializer().GetILGenerator();
    constructor.EmitWriteLine("class constructor");
    constructor.Emit(Ret);
    Label uses = il.DefineLabel();
    il.Emit(Ldarg_0);
    il.Emit(Brtrue, uses);
    il.Emit(Ldc_I4_1);
    il.Emit(Ret);
    il.MarkLabel(uses);
    il.Emit(Ldc_I4_0);
    il.Emit(Call, dependency.GetMethod("Run")!);
}).GetMethod("Run")!.CreateDelegate<Func<bool, int>>();

Console.WriteLine(run(false));
Console.WriteLine(Enumerable.Range(0, 5000).Sum(_ => run(false)) + " " + (requests < 10));
for (int i = 0; i < 2; i++)
    try { run(true); } catch (FileNotFoundException error) { Console.WriteLine("missing in " + error.TargetSite!.DeclaringType); }
isSupplied = true;
Console.WriteLine(run(true) + " " + run(false));

static Type Build(string name, bool isPrecompiled, Action<TypeBuilder, ILGenerator> body)
{
    var assembly = new PersistedAssemblyBuilder(new AssemblyName(name), typeof(object).Assembly);
    TypeBuilder type = assembly.DefineDynamicModule(name).DefineType(name, TypeAttributes.Public);
    ILGenerator il = type.DefineMethod("Run", MethodAttributes.Public | MethodAttributes.Static, typeof(int), [typeof(bool)]).GetILGenerator();
    body(type, il);
    il.Emit(Ret);
    type.CreateType();
    var stream = new MemoryStream();
    assembly.Save(stream);
    byte[] image = stream.ToArray();
    const int nativeHeaderSize = 68;  // its offset in the CLI header
    if (isPrecompiled) image[new PEHeaders(new MemoryStream(image)).CorHeaderStartOffset + nativeHeaderSize] = 16;
    return Assembly.Load(image).GetType(name)!;
}
