// Objects that take turns at one address still get different hash codes, which are positive and fill every bucket.
using System.Runtime.CompilerServices;

const int count = 300_000;
var seen = new HashSet<int>(count);
var buckets = new int[256];
for (int i = 0; i < count; i++)
{
    int hash = new object().GetHashCode();
    seen.Add(hash);
    buckets[hash % 256]++;
    if (i % 10_000 == 0) GC.Collect(0);
}
Console.WriteLine(seen.Count > count * 0.99 ? "distinct" : "repeated");
Console.WriteLine(buckets.Min() > count / 256 * 0.8 ? "even" : "uneven");
Console.WriteLine($"{seen.Min() > 0} {RuntimeHelpers.GetHashCode(null)}");
