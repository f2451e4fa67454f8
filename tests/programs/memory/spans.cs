// Spans over arrays, strings, constant data and the stack.
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

static class Program
{
    static ReadOnlySpan<long> Table => [1, -2, long.MaxValue];
    static int Sum(params ReadOnlySpan<int> items) { int sum = 0; foreach (int item in items) sum += item; return sum; }
    static string Joined(params ReadOnlySpan<string> items) => string.Concat(items);
    static string Fault(Action action) { try { action(); return "none"; } catch (Exception e) { return e.GetType().Name; } }

    static void Main()
    {
        int[] numbers = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9];
        Span<int> span = numbers;
        span[..6].CopyTo(span[2..]);
        span[5..].CopyTo(span[4..]);
        span[^3..].Reverse();
        span[..2].Fill(-1);
        foreach (ref int item in span[1..3]) item *= 7;
        Console.WriteLine($"{string.Join(',', numbers)} {span.IndexOf(9)} {Sum(span)} {Sum(1, 2, span[9])} {Sum()} {Joined("a", "b", "c")} {Table[2]} {"é€"u8.Length}");

        Span<byte> bytes = MemoryMarshal.AsBytes(span);
        MemoryMarshal.Write(bytes[1..], 0x0102030405060708L);
        Console.WriteLine($"{numbers[0]:x} {numbers[2]:x} {MemoryMarshal.Cast<byte, long>(bytes[3..]).Length} {MemoryMarshal.Read<ushort>(bytes[3..]):x} {span.Overlaps(span[9..])} {span[10..].IsEmpty}");

        // Every length and position, since the library's search and copy routines change method with size.
        int hash = 0;
        for (int length = 0; length < 140; length++)
        {
            Span<char> text = new char[length];
            text.Fill('a');
            if (length > 0) text[length * 5 % length + length / 2] = 'Z';
            Span<byte> narrow = new byte[length + 1];
            System.Text.Encoding.UTF8.GetBytes(text, narrow);
            hash = hash * 31 + text.IndexOf('Z') + text.LastIndexOfAnyExcept('a') + narrow.IndexOf((byte)0) + narrow.Count((byte)'a') + text.IndexOf("Za") +
                (text.SequenceEqual(text.ToString().ToLowerInvariant()) ? 1 : 0) + Math.Sign(text.SequenceCompareTo(new string('a', length)));
        }
        Console.WriteLine(hash);

        Console.WriteLine(Fault(() => numbers.AsSpan()[10] = 0));
        Console.WriteLine(Fault(() => numbers.AsSpan(2)[-1] = 0));
        Console.WriteLine(Fault(() => numbers.AsSpan().Slice(int.MaxValue, 2)));
        Console.WriteLine(Fault(() => numbers.AsSpan().CopyTo(new int[9])));
        Console.WriteLine(Fault(() => default(Span<int>)[0] = 1));
        Console.WriteLine(Fault(() => new Span<object>(new string[1])));
    }
}
