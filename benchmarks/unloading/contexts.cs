// Loads a copy of this assembly into a collectible context, runs it until it is hot, and unloads it. It never asks for a
// collection. Prints the time and the resident memory.
using System.Diagnostics;
using System.Runtime.Loader;

int count = args.Length > 0 ? int.Parse(args[0]) : 10_000;
byte[] image = File.ReadAllBytes(typeof(Plugin).Assembly.Location);
var clock = Stopwatch.StartNew();
long sum = 0;
for (int i = 1; i <= count; i++)
{
    var context = new AssemblyLoadContext("plug-in", isCollectible: true);
    Type plugin = context.LoadFromStream(new MemoryStream(image)).GetType("Plugin")!;
    var step = plugin.GetMethod("Step")!.CreateDelegate<Func<int, int>>();
    for (int call = 0; call < 5000; call++) sum += step(call);
    context.Unload();
    if (i % (count / 10) == 0) Console.WriteLine($"{i} {clock.Elapsed.TotalSeconds:F2} s {Environment.WorkingSet >> 20} MiB");
}
Console.WriteLine($"sum {sum}");

public static class Plugin
{
    record struct Order(int Id, string Item);

    static readonly List<Order> orders = [];

    public static int Step(int id)
    {
        if (orders.Count == 100) orders.Clear();
        orders.Add(new Order(id, "widget"));
        return orders[orders.Count / 2].Id + orders[0].Item.Length;
    }
}
