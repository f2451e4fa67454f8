// Assembly identity, resources, loading and load contexts.
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Runtime.Loader;

var self = Assembly.GetExecutingAssembly();
Console.WriteLine($"{self.FullName} {self == Assembly.GetEntryAssembly()} {self.EntryPoint!.Name} {Path.GetFileName(self.Location)}");
Console.WriteLine($"{self.ManifestModule.Name} {self.GetModules().Length} {self.ImageRuntimeVersion} {Plugin.Caller() == self}");
Console.WriteLine(string.Join(", ", self.GetExportedTypes().AsEnumerable()));
Console.WriteLine(self.GetReferencedAssemblies().Single(n => n.Name == "System.Runtime"));
var corelib = typeof(object).Assembly;
Console.WriteLine($"{corelib.GetName()} {corelib.GetTypes().Length > 2000}");
Console.WriteLine(corelib.GetManifestResourceInfo("System.Private.CoreLib.Strings.resources")!.ResourceLocation);
Console.WriteLine(new BinaryReader(corelib.GetManifestResourceStream("System.Private.CoreLib.Strings.resources")!).ReadUInt32());
Console.WriteLine($"{corelib.GetManifestResourceStream("none") is null} {self.GetManifestResourceNames().Length}");
Console.WriteLine(Assembly.Load("System.Runtime").GetType("System.Uri")!.Assembly.GetName().Name);
Console.WriteLine(Assembly.Load("System.Buffers").GetForwardedTypes().Single());

AppDomain.CurrentDomain.AssemblyLoad += (_, e) => { if (e.LoadedAssembly.GetName().Name == "System.Formats.Tar") Console.WriteLine("loaded"); };
var tar = Assembly.Load("System.Formats.Tar");
Console.WriteLine($"{AppDomain.CurrentDomain.GetAssemblies().Contains(tar)} {tar == Assembly.Load(tar.GetName())}");
Console.WriteLine(Assembly.Load("system.formats.ASN1").GetName().Name);
try { Assembly.Load("Missing, Version=1.2.3.4"); } catch (FileNotFoundException e) { Console.WriteLine(e.FileName!.Split(',')[0]); }
try { Assembly.LoadFile(Path.GetFullPath("/no/such.dll")); } catch (FileNotFoundException) { Console.WriteLine("no file"); }
try { Assembly.Load(new byte[100]); } catch (BadImageFormatException) { Console.WriteLine("bad image"); }

var asked = new HashSet<string?>();
AssemblyLoadContext.Default.Resolving += (_, name) => { if (asked.Add(name.Name)) Console.WriteLine($"resolving {name.Name}"); return null; };
AppDomain.CurrentDomain.AssemblyResolve += (_, e) => e.Name.StartsWith("Alias") ? tar : null;
Console.WriteLine(Assembly.Load("Alias") == tar);

Plugin.Count();
var context = new Logging();
Assembly[] copies = [context.LoadFromAssemblyPath(self.Location), Assembly.Load(File.ReadAllBytes(self.Location))];
foreach (var copy in copies)
{
    Type plugin = copy.GetType("Plugin")!;
    Console.WriteLine($"{plugin == typeof(Plugin)} {plugin.GetMethod("Count")!.Invoke(null, null)} {copy.Location == ""} {copy.IsCollectible}");
    Console.WriteLine(((IComparable)Activator.CreateInstance(plugin)!).CompareTo(null));
}
Console.WriteLine($"{AssemblyLoadContext.GetLoadContext(copies[0])!.Name} {context.Assemblies.Count()} {context.Asked.Contains("System.Runtime")}");
Console.WriteLine($"{AssemblyLoadContext.GetLoadContext(self) == AssemblyLoadContext.Default} {Plugin.Count()}");

var resolver = new AssemblyDependencyResolver(self.Location);
Console.WriteLine($"{resolver.ResolveAssemblyToPath(self.GetName()) == self.Location} {resolver.ResolveAssemblyToPath(new("System.Linq")) is null}");
try { _ = new AssemblyDependencyResolver("/no/such.dll"); } catch (InvalidOperationException) { Console.WriteLine("no component"); }

// A copy that refers to "System.Cxnsole".
byte[] image = File.ReadAllBytes(self.Location);
image[image.AsSpan().IndexOf("System.Console\0"u8) + 8] = (byte)'x';
try { Assembly.Load(image).GetType("Plugin")!.GetMethod("Greet")!.Invoke(null, null); }
catch (TargetInvocationException e) { Console.WriteLine(((FileNotFoundException)e.InnerException!).FileName!.Split(',')[0]); }
image[image.AsSpan().IndexOf("System.Runtime.Loader\0"u8) + 16] = (byte)'x';
try { Assembly.Load(image).GetTypes(); }
catch (ReflectionTypeLoadException e) { Console.WriteLine($"{e.Types.Any(t => t?.Name == "Plugin")} {e.LoaderExceptions[0]!.GetType()}"); }

context.Unloading += _ => Console.WriteLine("unloading");
context.Unload();

public class Plugin : IComparable
{
    static int count;
    public static int Count() => ++count;
    public int CompareTo(object? other) => Type.GetType("Plugin") == typeof(Plugin) ? 1 : 0;
    [MethodImpl(MethodImplOptions.NoInlining)] public static Assembly Caller() => Assembly.GetCallingAssembly();
    public static void Greet() => Console.WriteLine();
    public class Nested { }
}

class Logging() : AssemblyLoadContext("logging", isCollectible: true)
{
    public List<string?> Asked = [];
    protected override Assembly? Load(AssemblyName name) { Asked.Add(name.Name); return null; }
}
