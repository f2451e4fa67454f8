// What a failing resolver makes a load throw. Callers catch FileLoadException.
using System;
using System.IO;
using System.Reflection;
using System.Runtime.Loader;

class Context(Func<Assembly> load) : AssemblyLoadContext
{
    protected override Assembly Load(AssemblyName name) => load();
}

static class Program
{
    static void Show(string label, Func<object> load)
    {
        try { Console.WriteLine($"{label}: {load() != null}"); }
        catch (Exception e)
        {
            string file = (e as FileLoadException)?.FileName ?? (e as FileNotFoundException)?.FileName ?? (e as BadImageFormatException)?.FileName;
            Console.WriteLine($"{label}: {e.GetType().Name} {e.HResult:x} [{e.InnerException?.GetType().Name}] {file}");
        }
    }

    static void Main()
    {
        Exception[] failures =
            [new FormatException(), new FileNotFoundException(), new FileLoadException(), new BadImageFormatException(),
             new DirectoryNotFoundException(), new IOException(), new TypeLoadException(), new OutOfMemoryException()];
        Assembly own = typeof(Program).Assembly;
        Func<Assembly> answer = null;
        AppDomain.CurrentDomain.AssemblyResolve += (_, e) => e.Name.StartsWith('D') ? answer() : null;
        AssemblyLoadContext.Default.Resolving += (_, name) => name.Name[0] == 'R' ? answer() : null;
        int count = 0;
        foreach (Exception failure in failures)
        {
            answer = () => throw failure;
            Console.WriteLine(failure.GetType().Name);
            Show("  Load", () => new Context(answer).LoadFromAssemblyName(new("L")));
            Show("  Resolving", () => Assembly.Load($"R{++count}"));
            Show("  AssemblyResolve", () => Assembly.Load($"D{++count}"));
            Show("  GetType", () => Type.GetType($"T, D{++count}"));
        }
        answer = () => own;
        Show("Load gives another name", () => new Context(answer).LoadFromAssemblyName(new("L")));
        Show("Resolving gives another name", () => Assembly.Load("R"));
        Show("AssemblyResolve gives another name", () => Assembly.Load("D"));
    }
}
