// Threads that race to load, compile and initialise the same classes, and constructors that wait for each other.
static class Slow<T>
{
    public static readonly string Name;
    static Slow() { Interlocked.Increment(ref Program.Runs); Thread.Sleep(2); GC.Collect(0); Name = typeof(T).Name; }
}

static class Left { public static int Value; static Left() { Program.Meeting.SignalAndWait(); Value = 1 + Right.Value * 0; } }
static class Right { public static int Value; static Right() { Program.Meeting.SignalAndWait(); Value = 2 + Left.Value * 0; } }
static class Broken { public static int Value = 1; static Broken() { Interlocked.Increment(ref Program.Runs); Thread.Sleep(2); throw new FormatException(); } }

struct Wrap<T>;

static class Program
{
    public static int Runs;
    public static readonly Barrier Meeting = new(2);

    static int Nest<T>(int depth) => Slow<T>.Name.Length + (depth == 0 ? 0 : Nest<Wrap<T>>(depth - 1));

    static void Main()
    {
        var start = new Barrier(4);
        var results = new string[4];
        var threads = Enumerable.Range(0, 4).Select(index => new Thread(() =>
        {
            start.SignalAndWait();
            results[index] = $"{Nest<int>(12)} {(index == 0 ? Left.Value : index == 1 ? Right.Value : 0)}";
            try { results[index] += Broken.Value; }
            catch (TypeInitializationException error) { results[index] += " " + error.InnerException!.GetType().Name; }
        })).ToList();
        threads.ForEach(thread => thread.Start());
        threads.ForEach(thread => thread.Join());
        Console.WriteLine($"{string.Join(", ", results)}; {Runs} runs");
    }
}
