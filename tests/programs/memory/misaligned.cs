// Volatile accesses work at any address. On Arm an interlocked one throws where the processor cannot do it.
// not on dotnet: on Arm it throws for the volatile accesses too
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

[StructLayout(LayoutKind.Explicit)]
sealed class Skewed
{
    [FieldOffset(0)] public int Aligned;
    // Objects start at multiples of 8, so one of these two crosses a multiple of 16.
    [FieldOffset(6)] public volatile int First;
    [FieldOffset(14)] public volatile int Second;
}

[StructLayout(LayoutKind.Sequential, Pack = 1)]
struct Packed
{
    public byte Tag;
    public long Value;
}

static unsafe class Program
{
    static readonly bool IsArm = RuntimeInformation.ProcessArchitecture == Architecture.Arm64;

    static void Volatiles(byte* at)
    {
        Volatile.Write(ref *(short*)at, -2);
        long sum = Volatile.Read(ref *(short*)at);
        Volatile.Write(ref *(int*)at, -30);
        sum += Volatile.Read(ref *(int*)at);
        Volatile.Write(ref *(double*)at, 400);
        sum += (long)Volatile.Read(ref *(double*)at);
        Volatile.Write(ref *(long*)at, 5L << 40);
        sum += Volatile.Read(ref *(long*)at);
        Volatile.Write(ref *(long*)at, 0);
        if (sum != (5L << 40) + 368 || *(long*)at != 0) Console.WriteLine($"wrong at {(nint)at % 16}: {sum}");
    }

    /// The update must add 1 to a zero, or else throw and change nothing.
    static void Update(string name, byte* at, int size, Action<nint> update)
    {
        *(long*)at = 0;
        bool threw = false;
        try { update((nint)at); }
        catch (DataMisalignedException) { threw = true; }
        bool mayThrow = IsArm && (nint)at % size != 0, mustThrow = IsArm && (nint)at % 16 + size > 16;
        if ((threw ? !mayThrow : mustThrow) || *(long*)at != (threw ? 0 : 1))
            Console.WriteLine($"wrong: {name} at {(nint)at % 16}");
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Fields(Skewed skewed)
    {
        skewed.First = 20;
        skewed.Second = 300;
        return Interlocked.Increment(ref skewed.Aligned) + skewed.First + skewed.Second;
    }

    static bool ThrowsOnlyOnArm(Action action)
    {
        try { action(); return !IsArm; }
        catch (DataMisalignedException) { return IsArm; }
    }

    static void Main()
    {
        byte* block = (byte*)NativeMemory.AlignedAlloc(64, 64);
        for (byte* at = block; at < block + 16; at++)
        {
            Volatiles(at);
            Update("Exchange short", at, 2, p => Interlocked.Exchange(ref *(short*)p, 1));
            Update("Increment int", at, 4, p => Interlocked.Increment(ref *(int*)p));
            Update("Or int", at, 4, p => Interlocked.Or(ref *(int*)p, 1));
            Update("Add long", at, 8, p => Interlocked.Add(ref *(long*)p, 1));
            Update("CompareExchange long", at, 8, p => Interlocked.CompareExchange(ref *(long*)p, 1, 0));
            Update("Exchange double", at, 8, p => Interlocked.Exchange(ref *(double*)p, double.Epsilon));
        }
        NativeMemory.AlignedFree(block);

        Skewed skewed = new();
        Console.WriteLine(Fields(skewed));
        Console.WriteLine(ThrowsOnlyOnArm(() =>
        {
            Interlocked.Increment(ref skewed.First);
            Interlocked.Increment(ref skewed.Second);
        }));

        var packed = new Packed[16];
        for (int i = 0; i < packed.Length; i++) Volatile.Write(ref packed[i].Value, i);
        Console.WriteLine(Enumerable.Range(0, packed.Length).Sum(i => Volatile.Read(ref packed[i].Value)));
    }
}
