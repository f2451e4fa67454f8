// Drives Roslyn for `Runtime::compile`. kiln has this file as text, and Roslyn compiles it when it starts.

using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Text;
using Microsoft.CodeAnalysis;
using Microsoft.CodeAnalysis.CSharp;
using Microsoft.CodeAnalysis.Diagnostics;
using Microsoft.CodeAnalysis.Emit;
using Microsoft.CodeAnalysis.Text;

/// One compilation of a project. It reuses whatever has not changed since a recent one.
sealed class Build
{
    const int RecentBuilds = 4;

    /// Latest first. They keep Roslyn's symbols for their references alive, which it holds only weakly.
    static readonly List<Build> recent = new();
    static readonly Dictionary<string, ISourceGenerator[]> loadedGenerators = new();
    static readonly Encoding strictUtf8 = new UTF8Encoding(false, true);

    readonly string name;
    readonly string[] options;
    readonly CSharpCommandLineArguments arguments;
    readonly List<MetadataReference> references;
    readonly List<Library> libraries = new();
    readonly Dictionary<string, Source> sources = new();
    readonly List<SyntaxTree> trees = new();
    readonly List<ISourceGenerator> generators = new();
    readonly List<Message> messages = new();
    Build previous;
    GeneratorDriver generatorDriver;
    Func<List<SyntaxTree>, List<SyntaxTree>, List<SyntaxTree>> reduce;

    /// Without generated code.
    CSharpCompilation written;
    Compilation Compilation;
    public byte[] Image, Pdb;
    public bool IsWhole = true;
    public Message[] Messages => messages.ToArray();

    /// `options` are those of `csc`.
    public Build(string name, string[] options, MetadataReference[] framework)
    {
        this.name = name;
        this.options = options;
        references = new(framework);
        previous = recent.Find(build => build.name == name && build.options.SequenceEqual(options));
        arguments = previous?.arguments ?? CSharpCommandLineParser.Default.Parse([.. options, "unused.cs"], "/", null);
    }

    /// Lets `Run` leave out the code that `baseline` has already. `reducer` is that of Stubs.cs.
    public void SetBaseline(Build baseline, object reducer)
    {
        if (!baseline.options.SequenceEqual(options)) return;
        previous = baseline;
        reduce = (Func<List<SyntaxTree>, List<SyntaxTree>, List<SyntaxTree>>)reducer;
    }

    public void AddSource(string path, ReadOnlySpan<byte> bytes)
    {
        Source source = null;
        if (previous?.sources.TryGetValue(path, out source) != true || !bytes.SequenceEqual(source.Bytes))
            source = Parse(path, bytes.ToArray());
        sources.Add(path, source);
        trees.Add(source.Tree);
        if (source.Problem != null) messages.Add(source.Problem);
    }

    public void AddReference(ReadOnlySpan<byte> image)
    {
        Library library = null;
        for (int i = 0; i < previous?.libraries.Count; i++)
        {
            if (image.SequenceEqual(previous.libraries[i].Image)) library = previous.libraries[i];
        }
        foreach (Build build in recent)
        {
            foreach (Library known in build.libraries)
            {
                if (library == null && image.SequenceEqual(known.Image)) library = known;
            }
        }
        libraries.Add(library ??= new Library(image.ToArray()));
        references.Add(library.Reference);
    }

    public void AddGenerator(string path)
    {
        if (!loadedGenerators.TryGetValue(path, out ISourceGenerator[] found))
        {
            var file = new AnalyzerFileReference(path, new GeneratorLoader());
            loadedGenerators[path] = found = file.GetGenerators(LanguageNames.CSharp).ToArray();
        }
        generators.AddRange(found);
    }

    /// Whether it made an image.
    public bool Run(bool isLibrary)
    {
        Report(arguments.Errors);
        written = Create();
        Compilation = Generate();
        Build baseline = previous;
        previous = null;
        recent.RemoveAll(build => build.name == name);
        recent.Insert(0, this);
        if (recent.Count > RecentBuilds) recent.RemoveAt(RecentBuilds);
        if (messages.Exists(message => message.IsError)) return false;

        if (reduce != null && generators.Count == 0 && EmitChanges(baseline, isLibrary)) return true;
        EmitResult result = Emit(isLibrary);
        Report(result.Diagnostics);
        return result.Success;
    }

    /// If that fails, it is left to the whole compilation to say why.
    bool EmitChanges(Build baseline, bool isLibrary)
    {
        List<SyntaxTree> reduced = baseline.references.SequenceEqual(references) ? reduce(baseline.trees, trees) : null;
        if (reduced == null) return false;
        Compilation = written.RemoveAllSyntaxTrees().AddSyntaxTrees(reduced);
        EmitResult result = Emit(isLibrary);
        Compilation = written;
        if (!result.Success) return false;
        IsWhole = false;
        // A field may be assigned, or used, only in the code that was left out.
        Report(result.Diagnostics.Where(found => trees.Contains(found.Location.SourceTree) &&
            (found.Id is not ("CS0649" or "CS0169" or "CS0414") ||
             baseline.messages.Exists(old => old.Texts[1] == found.GetMessage()))));
        foreach (SyntaxTree stubs in reduced.Except(trees))
            messages.AddRange(baseline.messages.Where(old => old.Texts[2] == stubs.FilePath).Except(messages).ToList());
        return true;
    }

    EmitResult Emit(bool isLibrary)
    {
        bool mayRun = !isLibrary && MayHaveEntryPoint();
        EmitResult result = Emit(mayRun ? OutputKind.ConsoleApplication : OutputKind.DynamicallyLinkedLibrary);
        bool lacksMain = result.Diagnostics.Any(diagnostic => diagnostic.Id is "CS5001" or "CS7059");
        return lacksMain ? Emit(OutputKind.DynamicallyLinkedLibrary) : result;
    }

    /// Like `csc`, this takes text without a byte-order mark for UTF-8. Unlike it, it warns if that is wrong.
    Source Parse(string path, byte[] bytes)
    {
        SourceText text;
        Message problem = null;
        try
        {
            text = SourceText.From(bytes, bytes.Length, strictUtf8, SourceHashAlgorithm.Sha256);
        }
        catch (DecoderFallbackException)
        {
            text = SourceText.From(bytes, bytes.Length, Encoding.UTF8, SourceHashAlgorithm.Sha256);
            LinePosition at = text.Lines.GetLinePosition(Math.Max(text.ToString().IndexOf('\uFFFD'), 0));
            problem = new Message(false, "KILN2", "This is not UTF-8, so the character is lost: save the file as UTF-8",
                new FileLinePositionSpan(path, at, new LinePosition(at.Line, at.Character + 1)));
        }
        return new Source(bytes, CSharpSyntaxTree.ParseText(text, arguments.ParseOptions, path), problem);
    }

    CSharpCompilation Create()
    {
        if (previous != null && previous.references.SequenceEqual(references))
            return previous.written.RemoveAllSyntaxTrees().AddSyntaxTrees(trees);
        CSharpCompilationOptions settings = arguments.CompilationOptions
            .WithModuleName(null)
            .WithOutputKind(OutputKind.DynamicallyLinkedLibrary)
            .WithAssemblyIdentityComparer(DesktopAssemblyIdentityComparer.Default)
            .WithConcurrentBuild(Environment.ProcessorCount > 2);
        return CSharpCompilation.Create(name, trees, references, settings);
    }

    Compilation Generate()
    {
        if (generators.Count == 0) return written;
        generatorDriver = previous != null && previous.generators.SequenceEqual(generators)
            ? previous.generatorDriver
            : CSharpGeneratorDriver.Create(generators, parseOptions: arguments.ParseOptions);
        generatorDriver = generatorDriver.RunGeneratorsAndUpdateCompilation(written, out var generated, out var found);
        Report(found);
        return generated;
    }

    bool MayHaveEntryPoint() =>
        Compilation.ContainsSymbolsWithName("Main", SymbolFilter.Member) || Compilation.Options.MainTypeName != null ||
        trees.Exists(tree => tree.GetCompilationUnitRoot().Members.Any(SyntaxKind.GlobalStatement));

    EmitResult Emit(OutputKind kind)
    {
        if (kind != Compilation.Options.OutputKind)
            Compilation = Compilation.WithOptions(Compilation.Options.WithOutputKind(kind));
        MemoryStream image = new(), pdb = new();
        EmitResult result = Compilation.Emit(image, pdb, options: arguments.EmitOptions);
        (Image, Pdb) = (image.ToArray(), pdb.ToArray());
        return result;
    }

    void Report(IEnumerable<Diagnostic> diagnostics)
    {
        foreach (Diagnostic found in diagnostics)
        {
            if (found.Severity < DiagnosticSeverity.Warning || found.IsSuppressed) continue;
            messages.Add(new Message(found.Severity == DiagnosticSeverity.Error, found.Id, found.GetMessage(),
                found.Location.GetMappedLineSpan()));
        }
    }
}

sealed class Source(byte[] bytes, SyntaxTree tree, Message problem)
{
    public readonly byte[] Bytes = bytes;
    public readonly SyntaxTree Tree = tree;
    public readonly Message Problem = problem;
}

sealed class Library(byte[] image)
{
    public readonly byte[] Image = image;
    public readonly MetadataReference Reference = MetadataReference.CreateFromImage(image);
}

/// What becomes a `kiln::Diagnostic`.
sealed class Message(bool isError, string id, string text, FileLinePositionSpan at)
{
    public readonly bool IsError = isError;
    public readonly string[] Texts = [id, text, at.Path ?? ""];
    public readonly int[] Position = !at.IsValid
        ? new int[4]
        : [at.Span.Start.Line + 1, at.Span.Start.Character + 1, at.Span.End.Line + 1, at.Span.End.Character + 1];
}

sealed class GeneratorLoader : IAnalyzerAssemblyLoader
{
    public void AddDependencyLocation(string path) { }
    public Assembly LoadFromPath(string path) => Assembly.LoadFrom(path);
}
