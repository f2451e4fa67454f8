// Methods from 1 ns to 20 ms. `kiln bench` times them, and running this file times the one that is named with a plain
// loop: a stopwatch around direct calls, less the same loop around an empty method.

using System.Diagnostics;
using System.Runtime.CompilerServices;
using static System.Runtime.CompilerServices.MethodImplOptions;

double Time(Action<long> loop)
{
    long count = 1;
    double Run()
    {
        long start = Stopwatch.GetTimestamp();
        loop(count);
        return Stopwatch.GetElapsedTime(start).TotalNanoseconds;
    }
    for (var warming = Stopwatch.StartNew(); warming.ElapsedMilliseconds < 400;)
        if (Run() < 2e7) count *= 2;
    count = (long)(count * 4e8 / Run()) + 1;
    return Run() / count;
}

Action<long> subject = args[0] switch
{
    "Multiply" => count => { while (count-- > 0) Ten.Multiply(); },
    "Allocate" => count => { while (count-- > 0) Ten.Allocate(); },
    "Format" => count => { while (count-- > 0) Ten.Format(); },
    "Sum" => count => { while (count-- > 0) Ten.Sum(); },
    "Fill" => count => { while (count-- > 0) Ten.Fill(); },
    "Sort" => count => { while (count-- > 0) Ten.Sort(); },
    "Tree" => count => { while (count-- > 0) Ten.Tree(); },
    "Sieve" => count => { while (count-- > 0) Ten.Sieve(); },
    "Recurse" => count => { while (count-- > 0) Ten.Recurse(); },
    "Delay" => count => { while (count-- > 0) Ten.Delay().Wait(); },
    _ => throw new ArgumentException(args[0]),
};
double nanoseconds = Time(subject) - Time(count => { while (count-- > 0) Empty(); });
Console.WriteLine(FormattableString.Invariant($"{nanoseconds}"));

[MethodImpl(NoInlining)]
static void Empty() { }

public static class Ten
{
    sealed record Node(Node? Left, Node? Right);

    static ulong state = 1;
    static int number = 1234567, depth = 30;
    static readonly int[] numbers = [.. Enumerable.Range(0, 1000).Select(i => i * 7919 % 1000)];

    [MethodImpl(NoInlining)] public static ulong Multiply() => state = (state * state + 1) * state + 3;
    [MethodImpl(NoInlining)] public static object Allocate() => new int[8];
    [MethodImpl(NoInlining)] public static string Format() => number.ToString("N2");
    [MethodImpl(NoInlining)] public static object Tree() => Grow(12);
    [MethodImpl(NoInlining)] public static long Recurse() => Fibonacci(depth);
    [MethodImpl(NoInlining)] public static async Task Delay() => await Task.Delay(20);

    [MethodImpl(NoInlining)]
    public static long Sum()
    {
        long sum = 0;
        for (int i = 0; i < 500; i++) sum = sum * 3 + numbers[i];
        return sum;
    }

    [MethodImpl(NoInlining)]
    public static object Fill()
    {
        var map = new Dictionary<int, int>();
        for (int i = 0; i < 100; i++) map[numbers[i]] = i;
        return map;
    }

    [MethodImpl(NoInlining)]
    public static int[] Sort()
    {
        int[] copy = [.. numbers];
        Array.Sort(copy);
        return copy;
    }

    [MethodImpl(NoInlining)]
    public static int Sieve()
    {
        var composite = new bool[100_000];
        int primes = 0;
        for (int i = 2; i < composite.Length; i++)
        {
            if (composite[i]) continue;
            primes++;
            for (int multiple = 2 * i; multiple < composite.Length; multiple += i) composite[multiple] = true;
        }
        return primes;
    }

    static Node Grow(int levels) => levels == 0 ? new(null, null) : new(Grow(levels - 1), Grow(levels - 1));
    static long Fibonacci(int n) => n < 2 ? n : Fibonacci(n - 1) + Fibonacci(n - 2);
}
