// One long activation whose loops turn hot one after another, so that it moves between the tiers several times.
struct Tally
{
    public long Sum;
    public string Name;
    public void Add(int x) => Sum += x;
}

static class LoopPhases
{
    static (long, double, string, int, int) Run(int count, bool fail)
    {
        var tally = new Tally { Name = "a" };
        long plain = 0;
        ref long alias = ref plain;
        double real = 0.5;
        byte small = 0;
        Span<int> window = new int[7];
        int finallies = 0, seen = 0;
        for (int round = 0; round < 4; round++)
        {
            for (int i = 0; i < count; i++) { tally.Add(i); small += 3; }
            try
            {
                if (round >= 1)
                    for (int i = 0; i < count; i++) { alias += i ^ small; window[i % 7]++; }
                if (round >= 2)
                    for (int i = 0; i < count; i++)
                    {
                        real += i * 0.25;
                        seen = i;
                        if (fail && i == count / 2) throw new InvalidOperationException();
                    }
            }
            catch (InvalidOperationException) when (seen == count / 2) { tally.Name += seen; }
            finally { finallies++; }
            if (round == 3)
                foreach (int x in window) tally.Name += (char)('a' + x % 26);
        }
        return (tally.Sum + plain, real, tally.Name, finallies, small);
    }

    static void Main()
    {
        Console.WriteLine(Run(300_000, true));
        Console.WriteLine(Run(300_001, false));
        Console.WriteLine(Run(5, true));
    }
}
