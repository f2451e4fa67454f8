// Prints the pauses of young collections, in microseconds, beside a live heap of the size given in MiB.
// The same work is done whatever that size: short-lived trees, of which a few are grafted onto the old ones.
sealed class Node(Node? left, Node? right)
{
    public Node? Left = left, Right = right;
    public long Value;

    public static Node Build(int depth) => depth == 0 ? new(null, null) : new(Build(depth - 1), Build(depth - 1));
}

static class Program
{
    const int TreesPerMebibyte = 1024;  // of depth 4
    static Node? recent;

    static void Main(string[] args)
    {
        var old = new Node[int.Parse(args[0]) * TreesPerMebibyte];
        for (int i = 0; i < old.Length; i++) old[i] = Node.Build(4);
        GC.Collect();
        GC.Collect();

        var pauses = new List<double>();
        var random = new Random(1);
        int seen = GC.CollectionCount(0);
        TimeSpan pausedBefore = GC.GetTotalPauseDuration();
        for (int round = 0; round < 200_000; round++)
        {
            recent = Node.Build(8);
            if (round % 4 == 0) old[random.Next(old.Length)].Left!.Left = Node.Build(2);
            if (GC.CollectionCount(0) == seen) continue;
            seen = GC.CollectionCount(0);
            GCMemoryInfo last = GC.GetGCMemoryInfo();
            if (last.Generation < GC.MaxGeneration) pauses.Add(last.PauseDurations[0].TotalMicroseconds);
        }
        double total = (GC.GetTotalPauseDuration() - pausedBefore).TotalMicroseconds;
        pauses.Sort();
        Console.WriteLine(FormattableString.Invariant($"{pauses.Count} {pauses[pauses.Count / 2]:F0} {pauses[^1]:F0} {total:F0}"));
        GC.KeepAlive(old);
    }
}
