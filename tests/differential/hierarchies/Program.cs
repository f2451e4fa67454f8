// Started by scripts/hierarchies.py, as `write|probe|list ASSEMBLY FIRST_SEED COUNT`.

using System.Reflection;

string path = args[1];
IEnumerable<int> seeds = Enumerable.Range(int.Parse(args[2]), int.Parse(args[3]));
switch (args[0])
{
    case "write":
        Writer writer = new();
        foreach (int seed in seeds) writer.Add(new Hierarchy(seed));
        writer.Save(path);
        break;
    case "probe":
        using (StreamWriter output = new(Console.OpenStandardOutput()))
        {
            Assembly assembly = Assembly.LoadFile(path);
            foreach (int seed in seeds) Probe.Run(assembly, $"Seed{seed}", output);
        }
        break;
    case "list":
        foreach (int seed in seeds) Console.WriteLine(new Hierarchy(seed));
        break;
}
