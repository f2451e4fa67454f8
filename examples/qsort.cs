// libc sorts, and calls back into C# for every comparison: kiln run examples/qsort.cs
using System.Runtime.InteropServices;

int[] numbers = [31, 4, 15, 9, 26, 5];
qsort(numbers, numbers.Length, sizeof(int), (in int a, in int b) => a.CompareTo(b));
Console.WriteLine(string.Join(" ", numbers));

[DllImport("libc")]
static extern void qsort(int[] items, nint count, nint size, Comparer compare);

delegate int Comparer(in int a, in int b);
