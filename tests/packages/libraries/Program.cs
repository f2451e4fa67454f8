// Runs the class that the argument names. Each uses one package as its users do.
await (Task)Type.GetType(args[0] + "Use", throwOnError: true)!.GetMethod("Run")!.Invoke(null, null)!;

static class Report
{
    public static void Show(params object?[] values) => Console.WriteLine(string.Join(" | ", values));

    public static void ShowFailure(Action action)
    {
        try { action(); Show("no failure"); }
        catch (Exception error) { Show(error.GetType().Name, error.Message.Split('\n')[0]); }
    }
}
