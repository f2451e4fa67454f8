// Compiled into every batch of generated programs.

global using System;
global using System.Numerics;
global using System.Runtime.CompilerServices;
global using System.Runtime.InteropServices;
global using System.Runtime.Intrinsics;
global using System.Threading;
global using static Prelude;

interface IStep { int Step(int x); }

/// Has too many leaves to be split into variables.
[InlineArray(20)] struct Twenty<T> { T first; }

class Fault(int code) : Exception { public readonly int Code = code; }

static class Prelude
{
    public const MethodImplOptions Inline = MethodImplOptions.AggressiveInlining, Apart = MethodImplOptions.NoInlining;

    static ulong checksum;
    public static int Round, Nesting;

    /// Prints a checksum for each program, from the one that the argument names.
    public static void RunAll(string[] arguments, Action[] programs)
    {
        for (int i = arguments.Length == 0 ? 0 : int.Parse(arguments[0]); i < programs.Length; i++)
        {
            checksum = 0;
            for (Round = 0; Round < 10; Round++) programs[i]();
            Console.WriteLine(checksum);
        }
    }

    public static void See(long value) => checksum =
        ((checksum ^ (ulong)value) + 1) * 0x9E3779B97F4A7C15 ^ checksum >> 29;
    public static void SeeReal(double value) => See(value != value ? 1 : BitConverter.DoubleToInt64Bits(value));
    public static bool Seen(bool value) { See(value ? 3 : 4); return value; }

    [MethodImpl(Apart)]
    public static void SeeThrown(Exception thrown) => See(thrown switch
    {
        Fault fault => fault.Code,
        NullReferenceException => 1,
        IndexOutOfRangeException => 2,
        DivideByZeroException => 3,
        OverflowException => 4,
        InvalidCastException => 5,
        ArrayTypeMismatchException => 6,
        ArgumentException => 7,
        _ => throw thrown,
    });

    // Inputs depend only on the round and a salt, so that shrinking one part of a program leaves the rest alone.

    [MethodImpl(Apart)]
    static ulong Noise(int salt)
    {
        ulong x = (ulong)(salt * 16L + Round + 1) * 0x9E3779B97F4A7C15;
        x = (x ^ x >> 31) * 0xD6E8FEB86659FD93;
        return x ^ x >> 32;
    }

    [MethodImpl(Apart)]
    public static long Integer(int salt)
    {
        ulong x = Noise(salt);
        return (x & 3) switch
        {
            0 => (long)(x >> 8) % 24 - 4,
            1 => (1L << (int)(x >> 8 & 7) * 8 + 7) + (long)(x >> 16) % 5 - 2,
            _ => (long)x >> (int)(x >> 2 & 63),
        };
    }

    [MethodImpl(Apart)]
    public static double Real(int salt) => (Noise(~salt) % 64) switch
    {
        0 => double.NaN,
        1 => double.NegativeInfinity,
        2 => -0.0,
        < 16 => Integer(salt),
        _ => Integer(salt) % 4096 / 7.0,
    };

    /// The first rounds are uneventful, so that the later ones contradict the profile.
    public static bool Rarely(int salt) => Round > 3 && Noise(salt) % 32 == 0;
    public static int Receiver(int salt) => (int)(Round > 3 ? Noise(salt) % 3 : (uint)salt / 4096 % 3);
    public static int Length(int salt) => Rarely(salt) ? (int)(Noise(~salt) % 12) : 8 + (int)(Noise(0) % 64);

    // Constants to the JIT, but not to the C# compiler, which would fold or reject what is made of them.
    public static sbyte SByte(sbyte x) => x;
    public static byte Byte(byte x) => x;
    public static short Short(short x) => x;
    public static ushort UShort(ushort x) => x;
    public static int Int(int x) => x;
    public static uint UInt(uint x) => x;
    public static long Long(long x) => x;
    public static ulong ULong(ulong x) => x;
    public static float Float(float x) => x;
    public static double Double(double x) => x;

    public static T Same<T>(T x) => x;
    public static ref T SamePlace<T>(ref T x) => ref x;
    [MethodImpl(Apart)] public static T Hidden<T>(T x) => x;
    public static ref T Either<T>(bool first, ref T a, ref T b) => ref first ? ref a : ref b;
    public static void Swap<T>(ref T a, ref T b) { T kept = a; a = b; b = kept; }
    public static int StepCopy<T>(T target, int x) where T : IStep => target.Step(x) + target.Step(1);
    public static int StepBoxed(IStep target, int x) => target == null ? 0 : target.Step(x) + target.Step(1);
    public static int StepInPlace<T>(ref T target, int x) where T : IStep => target.Step(x);
}
