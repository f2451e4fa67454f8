// The program that program_test.cpp runs: its first argument says what to do.
switch (args.FirstOrDefault())
{
    case "throw": throw new InvalidOperationException("on purpose");
    case "recurse": return Tools.Recurse(0);
    case "loop": for (; ; ) { }
    case "hoard": for (var kept = new List<byte[]>(); ;) kept.Add(new byte[10_000]);
    case "flood": for (int i = 0; i < 20_000; i++) Console.WriteLine("a line of output"); return 7;
    case "setting": Console.WriteLine($"{AppContext.GetData("Colour")} {AppContext.TryGetSwitch("Fast", out bool fast) && fast}"); return 0;
    default: Console.WriteLine(string.Join('|', args)); return args.Length;
}

public static class Tools
{
    public static int Recurse(int depth) => Recurse(depth + 1) + 1;
    public static int Add(int a, int b) => a + b;
    public static double Add(double a, double b) => a + b;
    public static string Describe(DayOfWeek day, bool flag, char letter, decimal amount, string text) => $"{day} {flag} {letter} {amount} {text}";
    public static long[] Doubled(params long[] items) => [.. items.Select(item => item * 2)];
    public static async Task<string> Later(int x) { await Task.Yield(); return "got " + x; }
    public static async ValueTask Quietly() => await Task.Yield();
    public static int Divide(int a, int b) => a / b;
}
