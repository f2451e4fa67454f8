// Loads that may not be reused, and stores that may not be dropped.
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

class Cell { public int Value; public Pair Pair; public Cell? Next; }
class Derived : Cell { }
struct Pair { public int A, B; }

static class Program
{
    const MethodImplOptions Apart = MethodImplOptions.NoInlining;
    static int global;
    static Pair globalPair;

    [MethodImpl(Apart)] static int Objects(Cell a, Derived b) { a.Value = 1; b.Value = 2; return a.Value; }
    [MethodImpl(Apart)] static int FieldAndRef(Cell a, ref int r) { int x = a.Value; r = x + 5; return a.Value - x; }
    [MethodImpl(Apart)] static int StaticAndRef(ref int r) { global = 1; r++; return global; }
    [MethodImpl(Apart)] static int Elements(int[] a, uint[] b, int i, int j) { a[i] = 1; b[j] = 2; return a[i]; }
    [MethodImpl(Apart)] static int ArrayAndSpan(int[] a, Span<byte> b) { a[0] = 0; b[1] = 1; return a[0]; }
    [MethodImpl(Apart)] static int Covariant(string[] a, object[] b) { a[0] = "a"; b[0] = "bb"; return a[0].Length; }
    [MethodImpl(Apart)] static int WholeStruct(Cell a, ref Pair p) { a.Pair.B = 1; p = new Pair { B = 9 }; return a.Pair.B; }
    [MethodImpl(Apart)] static int Punned(ref float f, ref int i) { i = 0; f = 1; return i; }
    [MethodImpl(Apart)] static int ReadOnlyRef(in Pair p) { int before = p.A; globalPair.A += 3; return p.A - before; }
    [MethodImpl(Apart)] static int ByValue(Pair p) { globalPair.A += 3; return p.A; }
    [MethodImpl(Apart)] static void Overwritten(Cell a, Cell? b) { a.Value = 7; b!.Value = 0; a.Value = 8; }
    [MethodImpl(Apart)] static int InLoop(Cell a, int[] items, ref int r) { int sum = 0; foreach (int x in items) { sum += a.Value; r += x; } return sum; }
    [MethodImpl(Apart)] static void Overlap(Span<int> to, Span<int> from) { for (int i = 0; i < to.Length; i++) to[i] = from[i] + 1; }
    [MethodImpl(Apart)] static int Relinked(Cell a) { a.Next!.Value = 1; a.Next.Next = new Cell { Value = 6 }; return a.Next.Value; }
    static int Mutate(ref int x) => x *= 10;

    static void Main()
    {
        var cell = new Derived();
        int[] numbers = [1, 2, 3];
        string[] words = ["x"];
        int bits = 0;
        Console.WriteLine($"{Objects(cell, cell)} {FieldAndRef(cell, ref cell.Value)} {StaticAndRef(ref global)} {Elements(numbers, (uint[])(object)numbers, 1, 1)}");
        Console.WriteLine($"{ArrayAndSpan(numbers, MemoryMarshal.AsBytes(numbers.AsSpan()))} {Covariant(words, words)} {WholeStruct(cell, ref cell.Pair)}");
        Console.WriteLine($"{Punned(ref Unsafe.As<int, float>(ref bits), ref bits):x} {ReadOnlyRef(in globalPair)} {ByValue(globalPair)}");
        try { Overwritten(cell, null); } catch (NullReferenceException) { Console.WriteLine(cell.Value); }
        Console.WriteLine(InLoop(cell, numbers, ref cell.Value));
        int[] run = new int[70];
        Overlap(run.AsSpan(1), run);
        cell.Next = cell;
        Console.WriteLine($"{run[69]} {Relinked(cell)}");

        // Operands already on the evaluation stack keep the value that they had.
        int local = 2;
        Console.WriteLine($"{local + Mutate(ref local) + local} {local + (local = 1) * local++ - local} {global + Mutate(ref global)}");
        int index = 0;
        numbers[index++] = numbers[index] = index = 2;
        int[] old = numbers;
        numbers[0] += (numbers = [50])[0];
        Console.WriteLine($"{old[0]} {old[1]} {numbers[0]} {cell.Value + (cell.Value = 1) + (local > 0 ? cell.Value++ : 0)}");
    }
}
