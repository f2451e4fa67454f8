// For `kiln bench`. BenchmarkDotNet's attributes need no package.

using BenchmarkDotNet.Attributes;

public class Joining
{
    [Params(4, 64)] public int Count;
    string[] words = [];

    [GlobalSetup]
    public void Setup() => words = [.. Enumerable.Repeat("kiln", Count)];

    [Benchmark(Baseline = true)]
    public string Concat() => string.Concat(words);

    [Benchmark]
    public string Fold() => words.Aggregate("", (text, word) => text + word);
}
