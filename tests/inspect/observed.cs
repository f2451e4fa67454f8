// A program to profile, and to stop in a debugger.

using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

Console.WriteLine($"observed process {Environment.ProcessId}");
if (args[0] == "spin") Console.WriteLine(Observed.Spin(300_000_000));
for (int round = 0; round < 2; round++) Observed.Outer<string>(6);

static class Observed
{
    static int[]? kept;

    [DllImport("libc")]
    static extern int getppid();

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static ulong Spin(int count)
    {
        ulong state = 1;
        for (int i = 0; i < count; i++) state = state * 6364136223846793005 + (state >> 7);
        return state;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Outer<T>(int count)
    {
        int sum = 0;
        for (int key = 0; key < count; key++) sum += Shapes(key);
        return sum + Late.Value + Catching(null);
    }

    // Some of these paths make a frame, and some do not.
    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Shapes(int key) => key switch
    {
        0 => Leaf(key) + Leaf(key + 1),
        1 => key * 7,
        2 => (kept = new int[key]).Length,
        3 => key ^ 9,
        4 => Leaf(key) * key,
        _ => 0,
    };

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Leaf(int value) => value + 1;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Catching(int[]? missing)
    {
        try { return missing![0]; }
        catch (NullReferenceException) { return Stop(); }
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Stop() => getppid() & 0;

    static class Late
    {
        public static readonly int Value;
        static Late() => Value = Stop();
    }
}
