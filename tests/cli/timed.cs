// Methods for `kiln bench` to time.
Timed.Nothing();

public static class Timed
{
    static int count = 1000;

    public static void Nothing() { }
    public static string Text() => count.ToString();
    public static double Fail() => throw new InvalidOperationException("on purpose");

    public static long Sum()
    {
        long sum = 1;
        for (int i = 0; i < count; i++) sum *= sum;
        return sum;
    }
}
