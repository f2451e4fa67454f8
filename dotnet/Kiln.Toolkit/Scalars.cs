using System;
using System.Runtime.CompilerServices;
using static System.Runtime.CompilerServices.MethodImplOptions;

namespace Kiln.X86;

/// <summary>
/// CoreCLR calls through a slow stub if a function pointer's type has generic parameters. So scalars are passed as the
/// <c>long</c> or <c>double</c> that fills their register. The JIT folds every test here.
/// </summary>
internal static unsafe class Scalars
{
    [MethodImpl(AggressiveInlining)]
    public static bool IsFloating<T>() => typeof(T) == typeof(double) || typeof(T) == typeof(float);

    [MethodImpl(AggressiveInlining)]
    public static bool IsInteger<T>() where T : unmanaged => typeof(T).IsEnum ? sizeof(T) >= 4 : typeof(T).IsPrimitive && !IsFloating<T>();

    [MethodImpl(AggressiveInlining)]
    public static bool IsScalar<T>() where T : unmanaged => IsInteger<T>() || IsFloating<T>();

    [MethodImpl(AggressiveInlining)]
    public static long ToWord<T>(T value) where T : unmanaged =>
        sizeof(T) == 8 ? Unsafe.BitCast<T, long>(value)
        : sizeof(T) == 4 ? Unsafe.BitCast<T, uint>(value)
        : typeof(T) == typeof(short) ? Unsafe.BitCast<T, short>(value)
        : typeof(T) == typeof(sbyte) ? Unsafe.BitCast<T, sbyte>(value)
        : sizeof(T) == 2 ? Unsafe.BitCast<T, ushort>(value)
        : Unsafe.BitCast<T, byte>(value);

    [MethodImpl(AggressiveInlining)]
    public static T From<T>(long word) where T : unmanaged =>
        sizeof(T) == 8 ? Unsafe.BitCast<long, T>(word)
        : sizeof(T) == 4 ? Unsafe.BitCast<int, T>((int)word)
        : sizeof(T) == 2 ? Unsafe.BitCast<short, T>((short)word)
        : Unsafe.BitCast<byte, T>((byte)word);

    [MethodImpl(AggressiveInlining)]
    public static T From<T>(double register) where T : unmanaged => From<T>(BitConverter.DoubleToInt64Bits(register));
}

/// <summary>System V's argument registers, in which integers and floats are counted apart.</summary>
internal struct ArgumentRegisters
{
    public long I1, I2, I3, I4, I5, I6;
    public double F1, F2, F3, F4, F5, F6;

    /// <summary>Puts a scalar before those that are there.</summary>
    [MethodImpl(AggressiveInlining)]
    public void Prepend<T>(T value) where T : unmanaged
    {
        if (Scalars.IsFloating<T>())
            (F6, F5, F4, F3, F2, F1) = (F5, F4, F3, F2, F1, BitConverter.Int64BitsToDouble(Scalars.ToWord(value)));
        else
            (I6, I5, I4, I3, I2, I1) = (I5, I4, I3, I2, I1, Scalars.ToWord(value));
    }
}
