// Fills a limited heap with byte arrays of one length, and prints the share of the limit that they take, in per cent.
// Arguments: the length, and `sparse` to leave scattered survivors first.
using System;

static class Program
{
    static readonly long limit = GC.GetGCMemoryInfo().TotalAvailableMemoryBytes;

    static long SizeOf(int length) => (length + 24) & ~7;

    static void Main(string[] args)
    {
        int length = int.Parse(args[0]);
        var arrays = new byte[]?[limit / SizeOf(length) + 1];
        var survivors = new byte[]?[args.Length > 1 ? limit * 7 / 10 / SizeOf(1000) : 0];
        long bytes = 8L * (arrays.Length + survivors.Length);
        for (int i = 0; i < survivors.Length; i++) survivors[i] = new byte[1000];
        for (int i = 0; i < survivors.Length; i++)
        {
            if (i % 24 == 0) bytes += SizeOf(1000);
            else survivors[i] = null;
        }
        try
        {
            for (int i = 0; i < arrays.Length; i++, bytes += SizeOf(length)) arrays[i] = new byte[length];
        }
        catch (OutOfMemoryException)
        {
            Array.Clear(arrays);
        }
        Console.WriteLine(bytes * 100 / limit);
        GC.KeepAlive(survivors);
    }
}
