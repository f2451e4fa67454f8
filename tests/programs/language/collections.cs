// The everyday collections and LINQ, over reference, primitive and struct elements.
using System.Collections;

var random = new Random(7);
var counts = new Dictionary<(int, string), int>();
var sorted = new SortedSet<double>();
var queue = new PriorityQueue<string, long>();
var list = new List<KeyValuePair<int, string?>>();
for (int i = 0; i < 500; i++)
{
    int n = random.Next(40);
    counts[(n, "k" + n % 3)] = counts.GetValueOrDefault((n, "k" + n % 3)) + 1;
    if (i % 7 == 0) counts.Remove((n / 2, "k0"));
    sorted.Add(n / 4.0);
    queue.Enqueue("q" + i, n * 1000L - i);
    list.Add(new(n * 1000 + i, i % 2 == 0 ? null : "v"));
}
list.Sort((a, b) => b.Key - a.Key);
Console.WriteLine($"{counts.Count} {counts.Values.Sum()} {sorted.GetViewBetween(2, 3).Count} {queue.Dequeue()} {queue.Dequeue()} {list.RemoveAll(p => p.Value == null)} {list[3]}");
Console.WriteLine(string.Join(" ", from pair in list group pair.Key by pair.Key / 10_000 into g orderby g.Count(), g.Key descending select $"{g.Key}:{g.Max()}:{g.Average():F1}"));
Console.WriteLine($"{Enumerable.Range(1, 100).Where(n => n % 3 == 0).Zip("abc").Last()} {new object[] { 1, "s", 2.0, 3 }.OfType<int>().Aggregate(1, (a, b) => a * 10 + b)} {new HashSet<int?> { 1, null, 1 }.Count}");
Console.WriteLine($"{new Hashtable { [1] = "one", ["two"] = 2 }[1]} {new LinkedList<char>("abc").Last!.Previous!.Value} {new Stack<decimal>([1m, 2m]).Pop()} {new BitArray(70, true).Not()[69]}");
try { foreach (var pair in list) list.Add(pair); } catch (InvalidOperationException) { Console.WriteLine("modified"); }
try { Console.WriteLine(counts[(-1, "")]); } catch (KeyNotFoundException e) { Console.WriteLine(e.Message); }
