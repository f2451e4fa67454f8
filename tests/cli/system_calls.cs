// For system_calls_test.cpp.
using System.Diagnostics;

public static class Needs
{
    /// Collects while another thread allocates, in code that becomes hot.
    public static int CollectAmongThreads()
    {
        var kept = new int[100][];
        var other = new Thread(() => { for (int i = 0; i < 1_000_000; i++) kept[i % 100] = [i % 100]; });
        other.Start();
        do GC.Collect(); while (!other.Join(1));
        return kept.Sum(item => item[0]);
    }

    public static int SumBelow(int end)
    {
        int sum = 0;
        for (int i = 0; i < end; i++) sum += i;
        return sum;
    }

    public static int AwaitChild()
    {
        using var child = Process.Start("sh", ["-c", "sleep 0.1; exit 7"]);
        return child.WaitForExit(60_000) ? child.ExitCode : -1;
    }

    public static int LeaveChild() => Process.Start("sleep", "60").Id;
}
