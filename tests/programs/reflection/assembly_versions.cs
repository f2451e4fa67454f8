// A reference binds to an assembly of its version or a later one, and a context holds one assembly of each name.
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.Loader;

byte[] one = Library("1.0.0.0"), two = Library("2.1.0.0"), three = Library("3.0.0.0");
string folder = Directory.CreateTempSubdirectory().FullName;
AppDomain.CurrentDomain.AssemblyResolve += (_, request) => { Console.Write($"[asked for {new AssemblyName(request.Name).Version}] "); return null; };

Try("older framework", () => Assembly.Load("System.Formats.Tar, Version=4.0.0.0"));
Try("newer framework", () => Assembly.Load("System.Formats.Asn1, Version=99.0.0.0"));
Try("newer framework, loaded", () => Assembly.Load("System.Formats.Tar, Version=99.0.0.0"));
Try("newer CoreLib", () => Assembly.Load("System.Private.CoreLib, Version=99.0.0.0"));

var own = new AssemblyLoadContext("own");
Try("first", () => own.LoadFromStream(new MemoryStream(two)));
foreach (string version in new[] { "1.9.9.9", "2.0", "2.1", "2.1.0.0", "2.1.0.1", "2.2", "3.0.0.0" })
    Try(version, () => own.LoadFromAssemblyName(new AssemblyName($"Library, Version={version}")));
Try("same again", () => own.LoadFromStream(new MemoryStream(two)));
Try("older file", () => own.LoadFromStream(new MemoryStream(one)));
Try("newer file", () => own.LoadFromStream(new MemoryStream(three)));
Try("rebuilt file", () => own.LoadFromAssemblyPath(Save("rebuilt", Library("2.1.0.0"))));
Try("older reference", () => Call(own, one));
Try("newer reference", () => Call(own, three));
own.Resolving += (_, _) => new AssemblyLoadContext("other").LoadFromStream(new MemoryStream(three));
Try("supplied by the event", () => Call(own, three));
Try("older, from Load", () => Call(new Supplier(one), three));

Try("default", () => Assembly.LoadFrom(Save("two", two)));
Try("default, a copy", () => Assembly.LoadFrom(Save("copy", two)));
Try("default, older", () => Assembly.LoadFrom(Save("one", one)));
Try("default, newer", () => AssemblyLoadContext.Default.LoadFromAssemblyPath(Save("three", three)));
Try("the framework's wins", () => AssemblyLoadContext.Default.LoadFromStream(new MemoryStream(Library("1.0.0.0", "System.Xml.XPath"))));
Try("the framework's is older", () => AssemblyLoadContext.Default.LoadFromStream(new MemoryStream(Library("99.0.0.0", "System.Web"))));
Try("LoadFile", () => Assembly.LoadFile(Save("apart", three)));
Try("falls back", () => Call(new AssemblyLoadContext("empty"), one));
Try("too old to fall back", () => Call(new AssemblyLoadContext("empty"), three));
Directory.Delete(folder, true);

string Save(string name, byte[] image)
{
    string path = Path.Join(Directory.CreateDirectory(Path.Join(folder, name)).FullName, "Library.dll");
    File.WriteAllBytes(path, image);
    return path;
}

static void Try(string name, Func<object> action)
{
    Console.Write($"{name}: ");
    try { object result = action(); Console.WriteLine(result is Assembly assembly ? assembly.GetName().Version : result); }
    catch (Exception error) { Console.WriteLine(error.GetType().Name); }
}

// Calls the library from a new assembly that was built against `image`.
static string Call(AssemblyLoadContext context, byte[] image)
{
    MethodInfo callee = new AssemblyLoadContext("build").LoadFromStream(new MemoryStream(image)).GetType("Type")!.GetMethod("Run")!;
    Assembly user = context.LoadFromStream(new MemoryStream(Build($"User{Guid.NewGuid():N}", il => il.Emit(OpCodes.Call, callee))));
    return user.GetType("Type")!.GetMethod("Run")!.CreateDelegate<Func<string>>()();
}

static byte[] Library(string version, string name = "Library") =>
    Build($"{name}, Version={version}", il => il.Emit(OpCodes.Ldstr, $"ran {version}"));

static byte[] Build(string name, Action<ILGenerator> body)
{
    var assembly = new PersistedAssemblyBuilder(new AssemblyName(name), typeof(object).Assembly);
    TypeBuilder type = assembly.DefineDynamicModule("Module").DefineType("Type", TypeAttributes.Public);
    ILGenerator il = type.DefineMethod("Run", MethodAttributes.Public | MethodAttributes.Static, typeof(string), []).GetILGenerator();
    body(il);
    il.Emit(OpCodes.Ret);
    type.CreateType();
    var stream = new MemoryStream();
    assembly.Save(stream);
    return stream.ToArray();
}

class Supplier(byte[] image) : AssemblyLoadContext
{
    protected override Assembly? Load(AssemblyName name) => name.Name == "Library" ? LoadFromStream(new MemoryStream(image)) : null;
}
