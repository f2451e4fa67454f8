// not on dotnet: it reorders these against the CIL.
// The parts of a statement run, and throw, in order.
using System.Runtime.CompilerServices;
using System.Runtime.Intrinsics;

foreach (Action<Node[], int> update in new[] { Add, Toggle, Store })
{
    try { update(new Node[8], int.MaxValue); }
    catch (Exception error) { Console.WriteLine(error.GetType().Name); }
}

[MethodImpl(MethodImplOptions.NoInlining)]
static void Add(Node[] nodes, int x) => nodes[7].Wide += (ulong)checked(x * -4096);

[MethodImpl(MethodImplOptions.NoInlining)]
static void Toggle(Node[] nodes, int x) => nodes[x % nodes.Length].Narrow ^= checked((byte)x);

[MethodImpl(MethodImplOptions.NoInlining)]
static void Store(Node[] nodes, int x) => nodes[1].Lanes = Announce(x);

[MethodImpl(MethodImplOptions.NoInlining)]
static Vector128<long> Announce(int x) { Console.WriteLine("called"); return Vector128.Create((long)x); }

class Node { public ulong Wide; public int Narrow; public Vector128<long> Lanes; }
