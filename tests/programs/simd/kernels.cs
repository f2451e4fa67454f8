// Vectors as programs use them: in loops, with constants, across calls and handlers, and inside the class library.
using System.Buffers;
using System.Numerics;
using System.Runtime.CompilerServices;
using System.Runtime.Intrinsics;
using System.Runtime.Intrinsics.Arm;
using System.Runtime.Intrinsics.X86;
using System.Text;

static class Program
{
    const MethodImplOptions Apart = MethodImplOptions.NoInlining;
    static readonly Vector256<short> table = Vector256.CreateSequence<short>(100, 3);

    [MethodImpl(Apart)]
    static int Sum(int[] items)
    {
        var total = Vector<int>.Zero;
        int i = 0;
        for (; i <= items.Length - Vector<int>.Count; i += Vector<int>.Count) total += new Vector<int>(items, i);
        int sum = Vector.Sum(total);
        for (; i < items.Length; i++) sum += items[i];
        return sum;
    }

    [MethodImpl(Apart)]
    static void Constants(Vector128<byte> bytes, Vector256<long> longs, Vector256<short> shorts, Vector128<float> floats)
    {
        Console.WriteLine(Vector128.Shuffle(bytes, Vector128.Create((byte)3, 3, 16, 200, 0, 1, 2, 15, 14, 127, 128, 7, 8, 9, 10, 11)));
        Console.WriteLine(Vector128.Shuffle(floats, Vector128.Create(2, 0, 3, 1)));
        Console.WriteLine(Vector128.Shuffle(floats, Vector128.Create(2, -1, 4, 1)));
        Console.WriteLine(Vector256.Shuffle(longs, Vector256.Create(3, 0, 2, 2)));
        Console.WriteLine(Vector256.Shuffle(longs, Vector256.Create(3, 1L << 32, 2, 0)));
        Console.WriteLine(Vector256.Shuffle(shorts, Vector256.Create(15, 14, 13, 0, 1, 2, 99, 8, 7, 6, 5, 4, 3, 9, -1, 10)));
        Console.WriteLine($"{bytes << 3} {bytes >> 9} {bytes.AsSByte() >> 2} {longs >> 1} {longs >>> 65} {shorts * 300}");
        Console.WriteLine($"{bytes[15]} {bytes.AsSByte()[15]} {longs[3]} {shorts[9]} {floats[2]} {longs.AsDouble().AsInt64()[1]}");
        Console.WriteLine($"{bytes.WithElement(5, (byte)1)} {longs.WithElement(2, 9)} {floats.WithElement(3, 0.25f)}");
        if (AdvSimd.IsSupported) ArmConstants(bytes, floats);
        else Console.WriteLine($"{Sse2.Shuffle(floats.AsInt32(), 0x1B).AsSingle()} {Avx2.Permute4x64(longs, 0x4E)} {Ssse3.AlignRight(bytes, bytes, 5)}");
        Console.WriteLine($"{(bytes & Vector128.Create((byte)1)) == Vector128<byte>.Zero} {longs != Vector256<long>.Zero} {shorts + table}");
        Console.WriteLine(Vector128.ConditionalSelect(Vector128.GreaterThan(floats, Vector128<float>.One), floats, -floats));
    }

    static void ArmConstants(Vector128<byte> bytes, Vector128<float> floats)
    {
        Vector64<byte> lower = bytes.GetLower();
        Console.WriteLine($"{AdvSimd.ShiftLeftLogical(bytes, 3)} {AdvSimd.ShiftRightLogical(lower, 8)} {AdvSimd.ShiftRightArithmetic(bytes.AsInt16(), 5)}");
        Console.WriteLine($"{AdvSimd.ShiftRightLogicalNarrowingLower(bytes.AsUInt16(), 4)} {AdvSimd.ExtractVector128(bytes, ~bytes, 5)}");
        Console.WriteLine($"{AdvSimd.Arm64.InsertSelectedScalar(lower, 7, bytes, 12)} {AdvSimd.MultiplyBySelectedScalar(floats, floats, 3)}");
        Console.WriteLine($"{lower[7]} {lower.WithElement(2, (byte)1)} {Vector64.Create(1.5f, 2) * floats.GetUpper()} {Vector64<short>.Count}");
    }

    [MethodImpl(Apart)] static Vector256<double> Halve(Vector256<double> x) => x * 0.5;

    [MethodImpl(Apart)]
    static Vector256<double> AcrossCalls(int count)
    {
        var a = Vector256.Create(1.0, 2, 3, 4);
        var b = Vector256<double>.Indices;
        for (int i = 0; i < count; i++)
        {
            try
            {
                (a, b) = (Halve(a + b), a);
                GC.KeepAlive(new byte[i % 1000]);
                if (i % 700 == 1) throw new InvalidOperationException();
            }
            catch (InvalidOperationException)
            {
                b = Vector256.FusedMultiplyAdd(a, b, a).GetUpper().ToVector256();
            }
        }
        return a - b;
    }

    static void Geometry()
    {
        Vector3 position = new(1, 2, 3), velocity = new(0.5f, -0.25f, 0.125f);
        var turn = Quaternion.Normalize(new Quaternion(0.1f, 0.2f, 0.3f, 0.9f));
        for (int i = 0; i < 3000; i++)
        {
            velocity = Vector3.Normalize(Vector3.Cross(velocity, Vector3.UnitY) + velocity * 2);
            position = Vector3.Max(Vector3.Transform(position + velocity / 4, turn), -Vector3.One);
        }
        var matrix = Matrix4x4.CreateFromQuaternion(turn) * Matrix4x4.CreateTranslation(position);
        Matrix4x4.Invert(matrix, out var inverse);
        Console.WriteLine($"{position} {position.Length()} {Vector4.Transform(Vector4.One, inverse)} {Vector2.Distance(new(1, 2), new(4, 6))}");
    }

    static void Library()
    {
        var vowels = SearchValues.Create("aeiouAEIOU");
        long total = 0;
        for (int length = 0; length < 150; length++)
        {
            string text = string.Concat(Enumerable.Range(0, length).Select(i => (char)('b' + i * i % 3))) + "E\u00e9x";
            byte[] bytes = Encoding.UTF8.GetBytes(text);
            total = total * 31 + text.AsSpan().IndexOfAny(vowels) + text.LastIndexOf('b') + text.IndexOf("cE", StringComparison.Ordinal)
                + text.AsSpan().Count('c') + bytes.AsSpan().IndexOfAnyExceptInRange((byte)'a', (byte)'z') + bytes.Max()
                + (Encoding.UTF8.GetString(Convert.FromBase64String(Convert.ToBase64String(bytes))) == text ? 1 : 1000)
                + Convert.ToHexString(bytes).Replace('6', '7').ToLowerInvariant().Sum(c => c);
            Array.Reverse(bytes);
            total += bytes[length / 2];
        }
        Console.WriteLine(total);
    }

    static void Main()
    {
        Console.WriteLine($"{Vector128.IsHardwareAccelerated} {Vector256.IsHardwareAccelerated} {Vector<byte>.Count} {Avx2.IsSupported}");
        int[] items = Enumerable.Range(0, 1003).Select(i => i * i).ToArray();
        Console.WriteLine(Enumerable.Range(0, 500).Sum(_ => (long)Sum(items)));
        Constants(Vector128.CreateSequence<byte>(7, 16), Vector256.Create(-5, 6, long.MinValue, 8), Vector256.CreateSequence<short>(-20, 5),
            Vector128.Create(0.5f, 1.5f, -2, 4));
        Console.WriteLine(AcrossCalls(2000));
        Geometry();
        Library();
        try { Console.WriteLine(Vector128<char>.Count); }
        catch (NotSupportedException) { Console.WriteLine($"no vectors of char: {Vector128<char>.IsSupported}"); }
    }
}
