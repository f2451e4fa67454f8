// Traces name methods and lines, through rethrows and awaits.
using System.Diagnostics;
using System.Runtime.CompilerServices;
using System.Runtime.ExceptionServices;

static class Traces
{
    const MethodImplOptions Exact = MethodImplOptions.NoInlining | MethodImplOptions.NoOptimization;

    [MethodImpl(Exact)] static void Throw<T>(T value, ref int count) => throw new FormatException($"{value}");
    [MethodImpl(Exact)] static void Middle(int count) { Throw("x", ref count); }
    [MethodImpl(Exact)] static void Rethrow() { try { Middle(1); } catch (FormatException) { throw; } }

    [MethodImpl(Exact)]
    static void Captured()
    {
        ExceptionDispatchInfo? info = null;
        try { Middle(2); } catch (Exception e) { info = ExceptionDispatchInfo.Capture(e); }
        info!.Throw();
    }

    [MethodImpl(Exact)] static string Caller() => new StackFrame(1).GetMethod()!.Name;

    [MethodImpl(Exact)]
    static void Show(Action action)
    {
        try { action(); }
        catch (Exception e)
        {
            Console.WriteLine($"{e.TargetSite!.Name}\n{System.Text.RegularExpressions.Regex.Replace(e.StackTrace!, " in .*/", " in ")}");
        }
    }

    [MethodImpl(Exact)]
    static void Main()
    {
        Show(Rethrow);
        Show(Captured);
        Console.WriteLine(Caller());
        int firstChances = 0;
        AppDomain.CurrentDomain.FirstChanceException += (_, args) => firstChances += args.Exception is FormatException ? 1 : 0;
        try { Rethrow(); } catch (FormatException) { Console.WriteLine(firstChances); }
    }
}
