// `make DIR` writes a library and two standard deltas for it. `apply DIR` applies those, and prints what changes.
using System.Reflection;
using System.Reflection.Metadata;
using System.Runtime.Loader;
using Microsoft.CodeAnalysis;
using Microsoft.CodeAnalysis.CSharp;
using Microsoft.CodeAnalysis.Emit;

string[] versions =
[
    """
    public class Unit {
        public int Health = 10;
        public string Step() => "one " + Health--;
        public static string Show<T>(T value) => "old " + value;
    }
    """,
    """
    using System.Linq;
    public class Unit {
        public int Health = 10;
        public string Step() { Name += "x"; Count++; return $"two {Health--} {Name} {Count} {Twice(4)} {new Extra().Text}"; }
        public static string Show<T>(T value) => "new " + value + new[] { 1, 2, 3 }.Sum(x => x * 2);
        public string Name;
        static int Count;
        [System.Obsolete] static int Twice(int number) => 2 * number;
    }
    public class Extra { public string Text { get; } = "é extra"; }
    """,
    """
    using System.Linq;
    public class Unit {
        public int Health = 10;
        public string Step() {
            try { throw new System.Exception(); }
            catch (System.Exception e) when (Name != null) {
                return $"three {Health--} {Name} {Count} line {new System.Diagnostics.StackTrace(e, true).GetFrame(0).GetFileLineNumber()}";
            }
        }
        public static string Show<T>(T value) => "new " + value + new[] { 1, 2, 3 }.Sum(x => x * 2);
        public string Name;
        static int Count;
        [System.Obsolete] static int Twice(int number) => 2 * number;
    }
    public class Extra { public string Text { get; } = "é extra"; }
    """,
];
string PathOf(string name) => Path.GetFullPath(Path.Combine(args[1], name));
if (args[0] == "make") Make(); else Apply();

void Make()
{
    string framework = Path.GetDirectoryName(typeof(object).Assembly.Location)!;
    var references = new[] { "System.Private.CoreLib", "System.Runtime", "System.Linq" }
        .Select(name => MetadataReference.CreateFromFile(Path.Combine(framework, name + ".dll")));
    var empty = CSharpCompilation.Create("Edited", null, references, new(OutputKind.DynamicallyLinkedLibrary));
    var builds = versions.Select(text =>
        empty.AddSyntaxTrees(CSharpSyntaxTree.ParseText(text, path: "Edited.cs", encoding: System.Text.Encoding.UTF8))).ToArray();
    MemoryStream image = new();
    builds[0].Emit(image, options: new(debugInformationFormat: DebugInformationFormat.Embedded));
    File.WriteAllBytes(PathOf("Edited.dll"), image.ToArray());
    var baseline = EmitBaseline.CreateInitialBaseline(builds[0], ModuleMetadata.CreateFromImage(image.ToArray()),
        _ => default, _ => default, true);

    ISymbol Member(int version, string name) => builds[version].GetTypeByMetadataName("Unit")!.GetMembers(name)[0];
    SemanticEdit Update(int version, string name) => new(SemanticEditKind.Update, Member(version - 1, name), Member(version, name));
    SemanticEdit Insert(ISymbol symbol) => new(SemanticEditKind.Insert, null, symbol);
    SemanticEdit[][] edits =
    [
        [Update(1, "Step"), Update(1, "Show"), Insert(Member(1, "Name")), Insert(Member(1, "Count")),
            Insert(Member(1, "Twice")), Insert(builds[1].GetTypeByMetadataName("Extra")!)],
        [Update(2, "Step")],
    ];
    for (int version = 1; version < builds.Length; version++)
    {
        using FileStream tables = File.Create(PathOf(version + ".meta")), il = File.Create(PathOf(version + ".il")),
            pdb = File.Create(PathOf(version + ".pdb"));
        SemanticEdit[] these = edits[version - 1];
        var result = builds[version].EmitDifference(baseline, these,
            symbol => these.Any(edit => SymbolEqualityComparer.Default.Equals(edit.NewSymbol, symbol) && edit.OldSymbol == null),
            tables, il, pdb, CancellationToken.None);
        baseline = result.Baseline ?? throw new Exception(string.Join('\n', result.Diagnostics));
    }
}

void Apply()
{
    Console.WriteLine(MetadataUpdater.IsSupported);
    Assembly edited = AssemblyLoadContext.Default.LoadFromAssemblyPath(PathOf("Edited.dll"));
    Type type = edited.GetType("Unit")!;
    object unit = Activator.CreateInstance(type)!;
    var step = type.GetMethod("Step")!.CreateDelegate<Func<string>>(unit);
    var show = type.GetMethod("Show")!.MakeGenericMethod(typeof(int)).CreateDelegate<Func<int, string>>();
    for (int version = 1;; version++)
    {
        Console.WriteLine($"{step()}, {show(5)}, {edited.GetType("Extra")?.GetProperties()[0].Name}");
        if (version == versions.Length) break;
        try
        {
            MetadataUpdater.ApplyUpdate(edited, File.ReadAllBytes(PathOf(version + ".meta")),
                File.ReadAllBytes(PathOf(version + ".il")), File.ReadAllBytes(PathOf(version + ".pdb")));
        }
        catch (InvalidOperationException error)
        {
            Console.WriteLine(error.Message);
            return;
        }
    }
}
