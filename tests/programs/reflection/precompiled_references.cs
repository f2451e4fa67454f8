// A ReadyToRun method loads a class only when it reaches an instruction that needs it.
// not on dotnet: the assembly only claims to be precompiled. After Crossgen2, dotnet gives this output, except that it
// asks sooner in Token, New and Generic.
using System.Collections.Concurrent;
using System.Drawing;
using System.Reflection;
using System.Reflection.PortableExecutable;
using System.Runtime.CompilerServices;
using System.Runtime.Loader;
using System.Text.RegularExpressions;

byte[] image = File.ReadAllBytes(typeof(Cases).Assembly.Location);
var headers = new PEHeaders(new MemoryStream(image));
const int nativeHeaderSize = 68;  // its offset in the CLI header
if (headers.CorHeader!.ManagedNativeHeaderDirectory.Size == 0) image[headers.CorHeaderStartOffset + nativeHeaderSize] = 16;
DirectoryInfo folder = Directory.CreateTempSubdirectory();

foreach (string name in new[] { "Calls", "Static", "Casts", "Array", "Delegate", "Field", "Loop", "Struct", "Signatures", "Token", "New", "Generic" })
{
    Console.WriteLine($"-- {name}");
    Func<bool, object> run = Load(name, new Context());
    object skipped = "";
    for (int i = 0; i < 1000; i++) skipped = run(false);
    Console.WriteLine(skipped);
    Console.WriteLine(run(true));
}

Console.WriteLine("-- Missing");
var context = new Context { Refuses = true };
Func<bool, object> calls = Load("Calls", context);
Console.WriteLine(calls(false));
try { calls(true); } catch (FileNotFoundException error) { Console.WriteLine("thrown in " + error.TargetSite!.Name); }
context.Refuses = false;
Console.WriteLine(calls(true));

try { folder.Delete(true); } catch (UnauthorizedAccessException) { }  // Windows keeps a file that is loaded

// Precompiled code serves only one context.
Func<bool, object> Load(string name, Context into)
{
    string path = Path.Combine(folder.FullName, Guid.NewGuid() + ".dll");
    File.WriteAllBytes(path, image);
    return into.LoadFromAssemblyPath(path).GetType("Cases")!.GetMethod(name)!.CreateDelegate<Func<bool, object>>();
}

class Context : AssemblyLoadContext
{
    public bool Refuses;

    protected override Assembly? Load(AssemblyName name)
    {
        if (name.Name is "System.Runtime" or "System.Console") return null;
        Console.WriteLine("asks for " + name.Name);
        return Refuses ? throw new FileNotFoundException() : null;
    }
}

public class Cases
{
    static Match? shared;
    Match? own;

    static void Reach() => Console.WriteLine("reached");

    public static object Calls(bool uses)
    {
        if (!uses) return "skipped";
        Reach();
        Match digits = Regex.Match("a22b333", "[0-9]+");
        return digits.Value + digits.Success + digits.NextMatch().Index;
    }

    public static object Static(bool uses)
    {
        if (!uses) return "skipped";
        Reach();
        return Regex.InfiniteMatchTimeout.Ticks;
    }

    public static object Casts(bool uses)
    {
        if (!uses) return "skipped";
        Reach();
        object text = Console.Out.NewLine;
        if (text is Regex) return "wrong";
        try { return (Regex)text; } catch (InvalidCastException) { return "no Regex"; }
    }

    public static object Token(bool uses)
    {
        if (!uses) return "skipped";
        Reach();
        return typeof(Regex);
    }

    public static object Array(bool uses)
    {
        if (!uses) return "skipped";
        Reach();
        return new Regex[3];
    }

    public static object Delegate(bool uses)
    {
        if (!uses) return "skipped";
        Reach();
        return new Func<string, string>(Regex.Escape)("a+b");
    }

    public static object Generic(bool uses)
    {
        if (!uses) return "skipped";
        Reach();
        var halves = new ConcurrentDictionary<string, double>();
        halves["five"] = 2.5;
        return halves.TryGetValue("five", out double half) ? half + halves["five"] : 0;
    }

    public static object New(bool uses)
    {
        if (!uses) return "skipped";
        Reach();
        return new Regex("new");
    }

    public static object Field(bool uses)
    {
        var cases = new Cases();
        if (uses)
        {
            Reach();
            shared = cases.own = Regex.Match("set", "s.t");
        }
        return cases.own is null || shared is null ? "skipped" : cases.own;
    }

    public static object Loop(bool uses)
    {
        Match? found = null;
        int count = 0;
        for (int i = 0; i < (uses ? 20_000 : 10); i++)
        {
            if (i == 15_000)
            {
                Reach();
                found = Regex.Match("abc", "c");
            }
            if (found is not null) count += found.Index;
        }
        return count;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static Match? Pass(Match? given, ref Match? kept, Match[]? many) => kept = many is null ? given : null;

    public static object Signatures(bool uses)
    {
        Match? kept = null;
        if (Pass(null, ref kept, null) is not null) return "wrong";
        if (!uses) return "skipped";
        Reach();
        return Pass(Regex.Match("pass", "a."), ref kept, null)!.Value + kept!.Index;
    }

    public static object Struct(bool uses) => uses ? new Point(1, 2) : "skipped";
}
