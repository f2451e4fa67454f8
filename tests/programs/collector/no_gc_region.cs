// No collection happens in a region until its allowance is used up, or the program asks for one.
using System.Runtime;

object? sink = null;
bool started = GC.TryStartNoGCRegion(20 << 20);
int collections = GC.CollectionCount(0);
for (int i = 0; i < 1500; i++) sink = new byte[10_000];
var (unchanged, mode) = (GC.CollectionCount(0) == collections, GCSettings.LatencyMode);
GC.EndNoGCRegion();
Console.WriteLine($"{started} {unchanged} {mode} {GCSettings.LatencyMode} {sink}");

GC.TryStartNoGCRegion(1 << 20);
GC.Collect();
try { GC.EndNoGCRegion(); }
catch (InvalidOperationException) { Console.WriteLine("induced"); }
