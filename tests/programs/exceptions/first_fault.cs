// not on dotnet: it reorders these, and throws OverflowException although the CIL reads the field first.
// When two parts of a statement would throw, the one that comes first does.
using System.Runtime.CompilerServices;

foreach (Action<Node[], int> update in new[] { Add, Toggle })
{
    try { update(new Node[8], int.MaxValue); }
    catch (Exception error) { Console.WriteLine(error.GetType().Name); }
}

[MethodImpl(MethodImplOptions.NoInlining)]
static void Add(Node[] nodes, int x) => nodes[7].Wide += (ulong)checked(x * -4096);

[MethodImpl(MethodImplOptions.NoInlining)]
static void Toggle(Node[] nodes, int x) => nodes[x % nodes.Length].Narrow ^= checked((byte)x);

class Node { public ulong Wide; public int Narrow; }
