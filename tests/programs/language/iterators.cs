// Iterators and async methods that complete on one thread: state machines with handlers and early disposal.
static class Program
{
    static void Note(object? text) => Console.Write(text + " ");

    static IEnumerable<int> Guarded(int failAt)
    {
        try
        {
            for (int i = 0; i < 3; i++)
            {
                try { if (i == failAt) throw new FormatException(); yield return i; }
                finally { Note("step" + i); }
            }
        }
        finally { Note("end"); }
    }

    static IEnumerable<T[]> Permutations<T>(T[] items) =>
        items.Length == 0 ? [[]] : items.SelectMany((x, i) => Permutations([.. items[..i], .. items[(i + 1)..]]), (x, rest) => (T[])[x, .. rest]);

    static async ValueTask<(int, string)> Sum(Task<int> first, Task<int> second)
    {
        int total = 100;
        try { total += await first + await second; }
        catch (FormatException) { total = -await first; }
        finally { Note("summed"); }
        return (total, "done");
    }

    static async IAsyncEnumerable<int> Stream(Task<int> source) { yield return 1; yield return await source; }
    static async Task Drain(Task<int> source) { await foreach (int item in Stream(source)) Note(item); }

    static void Main()
    {
        foreach (int item in Guarded(-1)) Note(item);
        foreach (int item in Guarded(-1)) if (item == 1) break;
        try { foreach (int item in Guarded(1)) Note(item); } catch (FormatException) { Console.WriteLine("failed"); }
        Console.WriteLine(string.Join(" ", Permutations(['a', 'b', 'c']).Select(p => new string(p))));

        TaskCompletionSource<int> first = new(), second = new(), failing = new();
        ValueTask<(int, string)> good = Sum(first.Task, second.Task), bad = Sum(Task.FromResult(9), failing.Task);
        first.SetResult(20);
        Note(good.IsCompleted);
        second.SetResult(3);
        failing.SetException(new FormatException());
        Console.WriteLine($"{good.Result} {bad.Result}");
        TaskCompletionSource<int> last = new();
        Task draining = Drain(last.Task);
        last.SetResult(2);
        Console.WriteLine(draining.IsCompletedSuccessfully);
    }
}
