// not on dotnet: it forgets to extend the sign again, and prints 65281.
// Storing to the high byte of a short gives it a new sign.
using System.Runtime.CompilerServices;

Console.WriteLine($"{WithHighByte(-1)} {WithHighByte(2)}");

[MethodImpl(MethodImplOptions.NoInlining)]
static long WithHighByte(int high)
{
    short value = (short)Math.Abs(high);
    Unsafe.Add(ref Unsafe.As<short, sbyte>(ref value), 1) = (sbyte)high;
    return value;
}
