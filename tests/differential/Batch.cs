using System.Diagnostics;
using Microsoft.CodeAnalysis;
using Microsoft.CodeAnalysis.CSharp;

/// A way to run an assembly.
sealed record Engine(string Name, string[] Command, params (string Name, string Value)[] Environment)
{
    /// Whether it runs twice, the second time from the code cache.
    public bool IsCached { get; init; }
}

/// Compiles many programs into one assembly, and runs them in one process.
sealed class Batch(string folder, string referenceFolder, string prelude)
{
    public const string Rejected = "does not compile";

    static readonly string[] Libraries =
        ["Runtime", "Runtime.Intrinsics", "Runtime.InteropServices", "Memory", "Threading", "Console"];

    readonly string assembly = Path.Combine(folder, "batch.dll");
    readonly CSharpCompilation empty = CSharpCompilation.Create(
        "batch", [CSharpSyntaxTree.ParseText(prelude)],
        Libraries.Select(name => MetadataReference.CreateFromFile(Path.Combine(referenceFolder, $"System.{name}.dll"))),
        new(OutputKind.ConsoleApplication, optimizationLevel: OptimizationLevel.Release, concurrentBuild: false,
            warningLevel: 0));
    string?[] errors = [];

    static string Class(int index, string members) => $"static class P{index} {{\n{members}\n}}\n";

    static string Entry(IEnumerable<int> indices) =>
        $"static class Program {{ static void Main(string[] a) => RunAll(a, " +
            $"[{string.Join(", ", indices.Select(i => $"P{i}.Run"))}]); }}\n";

    /// A file that `kiln run` and `dotnet run` accept.
    public string Standalone(string members)
    {
        SyntaxNode program = CSharpSyntaxTree.ParseText(Class(0, members) + Entry([0])).GetRoot();
        return $"{prelude}\n{program.NormalizeWhitespace(eol: "\n")}\n";
    }

    /// A program that does not compile is left out, and its outcome is the error.
    public void Compile(string[] programs)
    {
        errors = new string?[programs.Length];
        SyntaxTree[] trees = [.. programs.Select((members, i) => CSharpSyntaxTree.ParseText(Class(i, members)))];
        while (true)
        {
            int[] kept = [.. Enumerable.Range(0, programs.Length).Where(i => errors[i] == null)];
            using FileStream file = File.Create(assembly);
            SyntaxTree entry = CSharpSyntaxTree.ParseText(Entry(kept));
            var result = empty.AddSyntaxTrees([.. kept.Select(i => trees[i]), entry]).Emit(file);
            if (result.Success) break;
            foreach (Diagnostic error in result.Diagnostics.Where(found => found.Severity == DiagnosticSeverity.Error))
            {
                int index = Array.IndexOf(trees, error.Location.SourceTree);
                if (index < 0) throw new InvalidOperationException(error.ToString());
                errors[index] ??= $"{Rejected}: {error}";
            }
        }
        File.WriteAllText(Path.ChangeExtension(assembly, "runtimeconfig.json"), """
            {"runtimeOptions": {"framework": {"name": "Microsoft.NETCore.App", "version": "10.0.0"}}}
            """);
    }

    /// Each program's checksum, or how it ended the process; the rest then run in another.
    public string[] Run(Engine engine)
    {
        if (!engine.IsCached) return RunOnce(engine);
        string cache = Directory.CreateDirectory(Path.Combine(folder, "cache")).FullName;
        engine = engine with { Environment = [.. engine.Environment, ("KILN_CACHE", cache)] };
        string[] first = RunOnce(engine), second = RunOnce(engine);
        Directory.Delete(cache, true);
        return [.. first.Zip(second, (a, b) => a == b ? a : $"{a}, and from the cache {b}")];
    }

    string[] RunOnce(Engine engine)
    {
        List<string> outcomes = [];
        int count = errors.Count(error => error == null);
        while (outcomes.Count < count) outcomes.AddRange(RunFrom(engine, outcomes.Count));
        int next = 0;
        return [.. errors.Select(error => error ?? outcomes[next++])];
    }

    public static bool IsChecksum(string outcome) => ulong.TryParse(outcome, out _);

    IEnumerable<string> RunFrom(Engine engine, int first)
    {
        // The limit is on processor time, which a busy machine does not stretch.
        string limit = $"--cpu={Math.Max(20, errors.Length * 2 / 5)}:";
        ProcessStartInfo start = new("prlimit", [limit, "--core=0", .. engine.Command, assembly, $"{first}"])
        {
            RedirectStandardOutput = true,
            RedirectStandardError = true,
        };
        foreach (var (name, value) in engine.Environment) start.Environment[name] = value;
        using Process process = Process.Start(start)!;
        Task<string> complaint = process.StandardError.ReadToEndAsync();
        string[] lines = process.StandardOutput.ReadToEnd().Split(['\r', '\n'], StringSplitOptions.RemoveEmptyEntries);
        process.WaitForExit();
        if (process.ExitCode == 0 && lines.Length != 0) return lines;
        return [.. lines, $"exit {process.ExitCode}: {complaint.Result.Split('\n')[0]}"];
    }
}
