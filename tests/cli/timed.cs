// Methods for `kiln bench` to time. Each shows what it was given by the bytes that it allocates: 24 + 8 * `size`.

using BenchmarkDotNet.Attributes;

Timed.Nothing();

public static class Timed
{
    static int size;

    public static void Prepare() => size = 3;
    public static void Nothing() { }
    public static object Prepared() => new long[size];
    public static object Make(int size) => new long[size];
    public static object Make(ReadOnlySpan<char> text) => new long[text.Length];
    public static T[] Of<T>() => new T[2];
    public static double Fail() => throw new InvalidOperationException("on purpose");
    public static async void Forget() => await Task.Yield();

    public static async ValueTask<int> FailLater()
    {
        await Task.Delay(1);
        throw new InvalidOperationException("after waiting");
    }
}

public class Instance
{
    int size = 1;

    public void Grow() => size = 5;
    public (long[], double, long, long, long) Pair() => (new long[size], 1, 2, 3, 4);
    public ref int Field() => ref size;
    object Hidden() => this;
}

public struct Value()
{
    readonly int size = 4;

    public readonly Span<long> Make() => new long[size];
}

public abstract class Inherited
{
    [Benchmark] public object Base() => new long[1];
}

[MemoryDiagnoser]
public class Marked : Inherited
{
    [Params(2, 4)] public long Size;
    int extra, depth;

    [GlobalSetup] public void Setup() => extra = 1;
    [GlobalSetup(Target = nameof(Targeted))] public async Task SetupLater() { await Task.Yield(); extra = 10; }
    [IterationSetup(Target = nameof(Alone))] public void Before() => (depth, _) = (depth + 1, Timed.Make(100));
    [IterationCleanup(Targets = [nameof(Alone)])] public void After() => depth--;

    [Benchmark(Baseline = true)] public object Plain() => new long[Size + extra];
    [Benchmark] public object Targeted() => new long[Size + extra];
    [Benchmark] public object Alone() => depth == 1 ? new long[Size] : throw new InvalidOperationException();
    [Benchmark(OperationsPerInvoke = 2)] public object Halved() => new long[Size + 1];
    public void Unmarked() { }
}

public class Sourced
{
    [ParamsSource(nameof(Names))] public string Name { get; set; } = "";
    [ParamsAllValues] public static bool Doubles;

    public static string[] Names => ["abc"];
    public IEnumerable<object[]> Pairs() => [[new long[2], 3]];

    [Benchmark, Arguments(1), Arguments(2)] public object Listed(long size) => new long[Doubles ? 2 * size : size];
    [Benchmark, ArgumentsSource(nameof(Pairs))] public object Spread(Span<long> first, in int more) => new long[first.Length + more + Name.Length];
}

public class Untidy
{
    [Benchmark] public void Work() { }
    [GlobalCleanup] public void Cleanup() => throw new InvalidOperationException("in the clean-up");
}
