// Started by scripts/differential.py, which documents the options.

var options = args.Select(argument => argument.Split('=', 2)).ToDictionary(pair => pair[0], pair => pair[1]);
int firstSeed = int.Parse(options["seed"]), count = int.Parse(options["count"]);
string folder = Directory.CreateTempSubdirectory("kiln-differential-").FullName;
Batch batch = new(folder, options["references"], File.ReadAllText(options["prelude"]));

// The optimising JIT of .NET has faults of its own.
Engine oracle =
    new("dotnet", options["oracle"].Split('\n'), ("DOTNET_JITMinOpts", "1"), ("DOTNET_TieredCompilation", "0"));
// CoreCLR leaves `int.MinValue / -1` to the processor. Windows reports that fault as an overflow, but wine reports a
// division by zero. So this machine's own dotnet settles a dispute under wine.
Engine? referee = options["referee"] == "" ? null : oracle with { Command = [options["referee"]] };
Engine[] engines = [.. options["engines"].Split(' ').Select(Kiln)];

int failures = 0;
foreach (int[] seeds in Enumerable.Range(firstSeed, count).Chunk(int.Parse(options["batch"])))
{
    Code[] programs = [.. seeds.Select(seed => new Generator(seed).Program())];
    batch.Compile([.. programs.Select(program => program.ToString())]);
    string[] expected = batch.Run(oracle);
    string[][] outcomes = [.. engines.Select(batch.Run)];
    string[] settled = referee == null || outcomes.All(expected.SequenceEqual) ? expected : batch.Run(referee);
    for (int i = 0; i < seeds.Length; i++)
    {
        if (settled[i] != expected[i] && outcomes.All(outcome => outcome[i] == settled[i]))
        {
            Console.WriteLine($"seed {seeds[i]}: dotnet under wine differs from this machine's, and from kiln");
            expected[i] = settled[i];
        }
        int[] wrong = [.. Enumerable.Range(0, engines.Length).Where(e => outcomes[e][i] != expected[i])];
        if (wrong.Length == 0 && Batch.IsChecksum(expected[i])) continue;
        failures++;
        Console.WriteLine($"seed {seeds[i]}: dotnet {expected[i]}");
        foreach (int e in wrong) Console.WriteLine($"    {engines[e].Name} {outcomes[e][i]}");
        if (options["shrink"] == "True" && wrong.Length != 0)
            new Shrinker(batch, oracle, engines[wrong[0]], programs[i]).Run();
        Save(seeds[i], programs[i].ToString());
    }
    Console.WriteLine($"seeds {firstSeed} to {seeds[^1]}: {failures} failed");
}
Directory.Delete(folder, recursive: true);
return failures == 0 ? 0 : 1;

// From TIER[:SWITCHES[:cached]].
Engine Kiln(string name)
{
    string[] parts = name.Split(':');
    bool isCached = parts is [_, _, "cached"];
    string[] command = [options["kiln"], "run", "--tier", parts[0], .. isCached ? [] : new[] { "--no-cache" }];
    return new(name, command, ("KILN_DEBUG", parts.ElementAtOrDefault(1) ?? "")) { IsCached = isCached };
}

void Save(int seed, string members)
{
    string path = Path.Combine(Directory.CreateDirectory(options["output"]).FullName, $"seed_{seed}.cs");
    File.WriteAllText(path, batch.Standalone(members));
    Console.WriteLine($"    {path}");
}
