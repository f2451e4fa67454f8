// DynamicMethod: bodies given through DynamicILInfo, its host module, and thrown objects that are not exceptions.
using System.Reflection;
using System.Reflection.Emit;
using static System.Reflection.Emit.OpCodes;

static void Try(string title, Func<object?> action)
{
    try { Console.WriteLine($"{title}: {action()}"); }
    catch (Exception error) { Console.WriteLine($"{title}: {error.GetType().Name}"); }
}

// try { result = int.Parse(text); } catch (FormatException) { result = -1; } return result;
static Func<string, int> Parser(Func<int, byte[]> clauses, byte[]? locals = null)
{
    var method = new DynamicMethod("Parse", typeof(int), [typeof(string)]);
    var info = method.GetDynamicILInfo();
    var signature = SignatureHelper.GetLocalVarSigHelper();
    signature.AddArgument(typeof(int));
    info.SetLocalSignature(locals ?? signature.GetSignature());
    byte[] parse = BitConverter.GetBytes(info.GetTokenFor(typeof(int).GetMethod("Parse", [typeof(string)])!.MethodHandle));
    info.SetCode([0x02, 0x28, .. parse, 0x0A, 0xDE, 5, 0x26, 0x15, 0x0A, 0xDE, 0, 0x06, 0x2A], 2);
    info.SetExceptions(clauses(info.GetTokenFor(typeof(FormatException).TypeHandle)));
    return method.CreateDelegate<Func<string, int>>();
}
static byte[] Small(int token) => [0x01, 16, 0, 0, 0, 0, 0, 0, 9, 9, 0, 5, .. BitConverter.GetBytes(token)];
static byte[] Fat(int token) => [0x41, 28, 0, 0, .. new[] { 0, 0, 9, 9, 5, token }.SelectMany(BitConverter.GetBytes)];

Try("small clause", () => $"{Parser(Small)("12")} {Parser(Small)("x")}");
Try("fat clause", () => $"{Parser(Fat)("12")} {Parser(Fat)("x")}");
Try("not caught", () => Parser(Fat)("99999999999"));
Try("short header", () => Parser(_ => [1, 2])("1"));
Try("clause past the end", () => Parser(token => [0x01, 16, 0, 0, 0, 0, 0, 0, 9, 9, 0, 99, .. BitConverter.GetBytes(token)])("1"));
Try("no locals", () => Parser(Small, [])("1"));

// A signature from a file has tokens, which are those of the method's module.
Try("token in a signature", () =>
{
    var method = new DynamicMethod("Local", typeof(object), [], typeof(Mood).Module);
    var info = method.GetDynamicILInfo();
    int token = info.GetTokenFor(typeof(Mood).TypeHandle);
    info.SetLocalSignature([0x07, 1, 0x11, (byte)(typeof(Mood).MetadataToken << 2)]);
    info.SetCode([0x06, 0x8C, .. BitConverter.GetBytes(token), 0x2A], 1);
    return method.Invoke(null, BindingFlags.DoNotWrapExceptions, null, [], null);
});

static object Caught(DynamicMethod method)
{
    var il = method.GetILGenerator();
    var seen = il.DeclareLocal(typeof(object));
    il.BeginExceptionBlock();
    il.Emit(Ldstr, "just a string");
    il.Emit(Throw);
    il.BeginCatchBlock(typeof(object));
    il.Emit(Stloc, seen);
    il.EndExceptionBlock();
    il.Emit(Ldloc, seen);
    il.Emit(Ret);
    return method.CreateDelegate<Func<object>>()().GetType().Name;
}
var bare = AssemblyBuilder.DefineDynamicAssembly(new("Bare"), AssemblyBuilderAccess.Run).DefineDynamicModule("Bare");
Try("anonymous", () => Caught(new("M", typeof(object), [])));
Try("in a C# module", () => Caught(new("M", typeof(object), [], typeof(Program).Module)));
Try("in CoreLib", () => Caught(new("M", typeof(object), [], typeof(object))));
Try("in a dynamic module", () => Caught(new("M", typeof(object), [], bare)));
Try("host", () => new DynamicMethod("M", null, []).Module.Assembly);

Try("invalid, at CreateDelegate", () =>
{
    var method = new DynamicMethod("M", typeof(int), [], restrictedSkipVisibility: true);
    method.GetILGenerator().Emit(Ret);
    return method.CreateDelegate<Func<int>>();
});

Try("calli that marshals", () =>
{
    var method = new DynamicMethod("M", typeof(int), []);
    var il = method.GetILGenerator();
    il.Emit(Ldstr, "four");
    il.Emit(Ldc_I8, (long)System.Runtime.InteropServices.NativeLibrary.GetExport(System.Runtime.InteropServices.NativeLibrary.Load("libc.so.6"), "strlen"));
    il.Emit(Conv_I);
    il.EmitCalli(Calli, System.Runtime.InteropServices.CallingConvention.Cdecl, typeof(int), [typeof(string)]);
    il.Emit(Ret);
    return method.Invoke(null, []);
});

enum Mood { Calm }
