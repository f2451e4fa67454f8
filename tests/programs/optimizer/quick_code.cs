// Quick code is compiled once more when it is hot. In this tier, one of two neighbouring methods starts with quick code.
// tiers: eager
// not on dotnet: it has other tiers
using System.Runtime;
using System.Runtime.CompilerServices;

static class Program
{
    // Differs in each process, so that the code cache cannot serve the methods.
    static readonly long Process = Environment.ProcessId;
    static long total;

    const MethodImplOptions Apart = MethodImplOptions.NoInlining;

    [MethodImpl(Apart)] static long Leaf(long n) => n + (total == -Process ? 1 : 0);
    [MethodImpl(Apart)] static long OtherLeaf(long n) => n + (total == -Process ? 1 : 0);

    [MethodImpl(Apart)] static long Caller(long n) => Leaf(n) + (total == -Process ? 1 : 0);
    [MethodImpl(Apart)] static long OtherCaller(long n) => Leaf(n) + (total == -Process ? 1 : 0);

    [MethodImpl(Apart)] static long Recursive(long n) => n == 0 ? 0 : Recursive(n - 1) * 3 % 1001 + (total == -Process ? 0 : 1);
    [MethodImpl(Apart)] static long OtherRecursive(long n) => n == 0 ? 0 : OtherRecursive(n - 1) * 3 % 1001 + (total == -Process ? 0 : 1);

    [MethodImpl(Apart | MethodImplOptions.NoOptimization)]
    static long Compilations(int kind)
    {
        long before = JitInfo.GetCompiledMethodCount();
        if (kind == 2) total += Recursive(200) + OtherRecursive(200);
        for (int i = 0; i < 500; i++) total += kind == 0 ? Leaf(i) + OtherLeaf(i) : kind == 1 ? Caller(i) + OtherCaller(i) : 0;
        return JitInfo.GetCompiledMethodCount() - before;
    }

    static void Main()
    {
        GC.KeepAlive(Process);
        for (int i = 0; i < 20; i++) Compilations(-1);
        long leaves = Compilations(0), callers = Compilations(1), again = Compilations(1), recursive = Compilations(2);
        Console.WriteLine($"two that make no call: {leaves}");
        Console.WriteLine($"two that do: {callers}, and then {again}");
        Console.WriteLine($"two that call themselves, each entered once: {recursive}");
        Console.WriteLine(total);
    }
}
