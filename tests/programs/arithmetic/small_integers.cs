// Values narrower than the evaluation stack are cut when stored and extended when loaded.
using System.Runtime.CompilerServices;

enum Tiny : sbyte { Low = -128, High = 127 }
enum Wide : ulong { Top = 1UL << 63 }
struct Packed { public sbyte A; public byte B; public short C; public char D; public bool E; }

static class Program
{
    static byte counter = 255;

    [MethodImpl(MethodImplOptions.NoInlining)] static sbyte Narrow(int x) => (sbyte)x;
    [MethodImpl(MethodImplOptions.NoInlining)] static long Widen(sbyte a, byte b, short c, char d, int e, uint f, sbyte g, ushort h) => a + b + c + d + (long)e + f + g + h;
    static void Bump(ref byte x) => x += 200;
    static int Reassign(byte x) { x += 200; return x; }

    static unsafe void Main()
    {
        int seed = Narrow(0x17F) + 1;
        byte b = (byte)seed;
        sbyte s = (sbyte)seed;
        Bump(ref b);
        s--;
        Console.WriteLine($"{seed} {b} {s} {++counter} {counter--} {counter} {Reassign((byte)seed)}");
        Console.WriteLine(Widen((sbyte)seed, (byte)-seed, (short)(seed << 8), (char)-seed, -seed, (uint)-seed, (sbyte)~seed, (ushort)~seed));

        var packed = new Packed { A = (sbyte)seed, B = (byte)seed, C = (short)(seed * 300), D = (char)(seed * 1000), E = seed > 0 };
        packed.A >>= 1; packed.B <<= 1; packed.C *= 3; packed.D -= '\uFFFF';
        Console.WriteLine($"{packed.A} {packed.B} {packed.C} {(int)packed.D} {packed.E}");

        int whole = -seed;
        *(byte*)&whole = 1;
        ((short*)&whole)[1] = 2;
        Console.WriteLine($"{whole:x} {*((sbyte*)&whole + 1)} {*(ushort*)&whole}");

        byte[] bytes = [0x80, 0xFF];
        Console.WriteLine($"{((sbyte[])(object)bytes)[0]} {bytes[1] + 1} {++bytes[1]} {bytes[0] == -128} {(sbyte)bytes[0] == -128}");

        int rounds = 0;
        for (byte i = 250; i != 4; i++) rounds += i;
        for (short i = 32760; i > 0; i += 3) rounds++;
        Console.WriteLine(rounds);

        Tiny tiny = Tiny.High;
        tiny++;
        Console.WriteLine($"{(int)tiny} {tiny < Tiny.High} {(ulong)tiny} {Wide.Top > (Wide)seed} {(long)(Wide.Top | (Wide)seed)} {(Tiny)(seed + 255) == Tiny.High}");
        Console.WriteLine($"{(long)(uint)-seed} {(ulong)-seed} {(ulong)(uint)(sbyte)seed} {(long)(ushort)(sbyte)seed} {(nuint)(-seed)}");
    }
}
