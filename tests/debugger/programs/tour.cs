// Each scene is chosen by the first argument. The tests find lines by the names in their comments.

using System.Diagnostics;

static class Program
{
    static int counter = 5;

    static async Task<int> Main(string[] args)
    { // entry
        switch (args[0])
        {
            case "steps": Steps(); break;
            case "values": Values(7, "seven"); break;
            case "loop": Loop(); break;
            case "closures": new Closures().Run(3); break;
            case "async": Console.WriteLine(await Outer(1)); break; // main awaits
            case "iterator": Iterate(); break;
            case "exceptions": Exceptions(); break;
            case "diagnostics": Diagnostics(); break;
            case "threads": Threads(); break;
            case "sleep": Sleep(); break;
            case "where": Console.WriteLine($"{Environment.CurrentDirectory} {args[1]} {Environment.GetEnvironmentVariable("GREETING")}"); break;
            case "witness": Witness(args[1]); break;
            default: Hot.Run(args[0]); break;
        }
        return 3;
    }

    static int Twice(int number)
    { // twice opens
        int doubled = number * 2; // twice body
        return doubled;
    }

    static void Steps()
    {
        int first = Twice(1); // steps 1
        var list = new List<int> { 3, 1, 2 }; // steps 2
        list.Sort(); // steps 3
        int total = list.Sum(item => item + first); // steps 4
        Console.WriteLine(Fibonacci(3) + total); // steps 5

        // no code
        Console.WriteLine("end"); // steps 6
    }

    static int Fibonacci(int n)
    {
        if (n < 2) return n;
        int left = Fibonacci(n - 1); // recursion
        return left + Fibonacci(n - 2); // after recursion
    }

    static void Values(int number, string word)
    {
        bool flag = true;
        char letter = 'a';
        byte small = 200;
        ulong huge = ulong.MaxValue;
        float single = 0.1f;
        double real = 1e21;
        decimal money = 12.50m;
        string text = "a\"b\n";
        string? nothing = null;
        int? maybe = 4, absent = null;
        object boxed = 42;
        var day = DayOfWeek.Friday;
        var access = FileAccess.Read;
        var options = Styles.Bold | Styles.Wide;
        var pair = (1, "one");
        var anonymous = new { Size = 2 };
        var point = new Point(1, 2);
        var person = new Person("Ada", 36);
        var account = new Account();
        int[] array = [10, 20, 30];
        int[] large = [.. Enumerable.Range(0, 5000)];
        int[,] grid = { { 1, 2 }, { 3, 4 } };
        Span<int> span = array.AsSpan(1);
        ref int alias = ref array[0];
        var list = new List<string> { "x", "y" };
        var map = new Dictionary<string, int> { ["one"] = 1, ["two"] = 2 };
        var set = new HashSet<int> { 9 };
        var duration = TimeSpan.FromSeconds(90);
        Func<int, int> square = x => x * x;
        var numbers = Numbers();
        { int gone = 1; counter += gone; }
        Console.WriteLine($"{number} {word} {maybe} {point.X} {array[1]} {list[0]} {map["two"]} {account.Owner} {account.Reads} {counter}"); // values
    }

    static int Forever() { while (true) { } }
    static int Bottomless(int depth) => Bottomless(depth + 1) + 1;
    static string Describe(int number) => "int";
    static string Describe(double number) => "double";
    static string Describe(object other, int extra = 8) => "object" + extra;
    static int Add(params int[] numbers) => numbers.Sum();

    static void Loop()
    {
        for (int i = 0; i < 10; i++)
        {
            counter += i; // loop body
        }
    }

    static async Task<int> Outer(int seed)
    {
        int kept = seed + 1; // outer 1
        int result = await Inner(kept); // outer 2
        return result + kept; // outer 3
    }

    static async Task<int> Inner(int given)
    { // inner opens
        int before = given * 10; // inner 1
        await Task.Delay(20); // inner 2
        int after = before + 1; // inner 3
        return after; // inner 4
    }

    static IEnumerable<int> Numbers()
    {
        int next = 1; // iterator 1
        yield return next++; // iterator 2
        yield return next; // iterator 3
    }

    static void Iterate()
    {
        foreach (int number in Numbers()) // consumer 1
            Console.WriteLine(number); // consumer 2
    }

    static void Exceptions()
    {
        try
        {
            int.Parse("x"); // thrown in the framework
        }
        catch (FormatException)
        {
        }
        new Thread(() =>
        {
            int witness = 11;
            throw new InvalidOperationException("fatal " + witness); // unhandled
        }).Start();
        Thread.Sleep(Timeout.Infinite);
    }

    static void Diagnostics()
    {
        Debug.WriteLine("attached: " + Debugger.IsAttached);
        Debugger.Break(); // break
        Console.WriteLine("after"); // after break
    }

    static long spins;

    static void Threads()
    {
        new Thread(() => { while (true) Interlocked.Increment(ref spins); }) { Name = "spinner", IsBackground = true }.Start();
        while (Interlocked.Read(ref spins) < 1_000_000) Thread.Sleep(1);
        lock (typeof(Program))
            Console.WriteLine(); // threads
    }

    static void Sleep()
    {
        int drowsy = 12;
        Console.WriteLine("ready");
        Thread.Sleep(Timeout.Infinite); // sleep
    }

    static void Witness(string path)
    {
        File.WriteAllText(path, "attached: " + Debugger.IsAttached); // witness
    }
}

[Flags]
enum Styles { Bold = 1, Italic = 2, Wide = 4 }

record Person(string Name, int Age);

[DebuggerDisplay("({X}; {Y})")]
struct Point(int x, int y)
{
    public int X = x, Y = y;
    public static Point operator +(Point a, Point b) => new(a.X + b.X, a.Y + b.Y);
}

class Account
{
    public const int Limit = 100;
    public int Reads;
    readonly int balance = 50;
    public string Owner { get; set; } = "Bob";
    public int Doubled => balance * 2;
    public int Counted => ++Reads;
    public int this[string key] => key.Length;
    public override string ToString() => "read " + ++Reads;
}

class Closures
{
    readonly int offset = 100;

    public void Run(int factor)
    {
        int total = 1;
        factor++;
        Action<int> add = item =>
        {
            total += item * factor + offset; // lambda
        };
        add(2); // closure owner
        Console.WriteLine(total);
    }
}

/// Each of these spins in compiled code, into which `Step` is inlined, until the debugger sets `IsDone`.
static class Hot
{
    public static volatile bool IsDone;

    static long Step(long value) => value + 2; // hot

    public static void Run(string scene)
    {
        if (scene == "spin") Console.WriteLine(Spin(long.MaxValue));
        if (scene == "count") Console.WriteLine(Count());
        if (scene != "compiled") return;
        for (int i = 0; i < 3000; i++) Spin(100);
        Console.WriteLine(Spin(long.MaxValue));
    }

    static (bool Agrees, string Label, long, long, long) Spin(long limit)
    {
        string label = "kept";
        long count = 0, sum = 0;
        try
        {
            while (!IsDone && count < limit)
            {
                sum = Step(sum); // spin
                if (++count == 5_000_000) Console.WriteLine("ready");
            }
        }
        finally
        {
            label += "!";
        }
        return (sum == 2 * count, label, 0, 0, 0);
    }

    static bool Count()
    {
        long sum = 0;
        int i = 0;
        Task.Delay(300).ContinueWith(_ => Console.WriteLine("ready"));
        for (int limit = int.MaxValue; i < limit; i++)
            sum = Step(sum) % (sum + 3); // count
        return sum == 2L * i;
    }
}
