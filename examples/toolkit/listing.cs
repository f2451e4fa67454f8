// A program that runs on kiln can ask for the machine code of any method.

using Kiln;

Console.Write(Jit.Listing(typeof(Bits).GetMethod(nameof(Bits.Rotate))!));

static class Bits
{
    public static uint Rotate(uint value, int count) => value << count | value >> 32 - count;
}
