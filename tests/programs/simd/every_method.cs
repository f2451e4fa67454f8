// Calls every overload of the vector classes and of the intrinsics on awkward values, and prints a hash for each name.
// Arguments, such as `Vector128.Add`, choose some names.
using System.Numerics;
using System.Reflection;
using System.Runtime.InteropServices;
using System.Runtime.Intrinsics;
using System.Runtime.Intrinsics.X86;
using Arm = System.Runtime.Intrinsics.Arm;

static unsafe class Program
{
    const int MemorySize = 512;
    static readonly byte* memory = (byte*)NativeMemory.AlignedAlloc(MemorySize, 64);
    static readonly Type[] elements =
        [typeof(sbyte), typeof(byte), typeof(short), typeof(ushort), typeof(int), typeof(uint), typeof(long), typeof(ulong),
         typeof(float), typeof(double)];
    static readonly double[] reals = [0.0, -0.0, 1, -1, 0.5, 2.5, -3.5, 1e10, -1e10, double.NaN, double.PositiveInfinity];

    // Their results are the processor's choice, or they are long library routines.
    static readonly string[] leftOut =
        ["Native", "Unsafe", "Reciprocal", "CpuId", "Sin", "Cos", "Exp", "Log", "Hypot", "Radians", "Lerp", "Transform"];

    // Arm's lane indices and shift counts must be in range. dotnet crashes on some that LoadAndInsertScalar should refuse.
    static readonly int[] immediateBounds = [2, 4, 9, 66];

    static string[] only = [];
    static int round;
    static ulong state;
    static ulong hash;

    static ulong Next()
    {
        state = state * 6364136223846793005 + 1442695040888963407;
        return state ^ (state >> 29);
    }

    static void Fill(byte* to, int size, Type element, bool small)
    {
        int width = SizeOf(element);
        for (int offset = 0; offset < size; offset += width)
        {
            ulong choice = Next() >> 60;
            double real = choice < 6 ? reals[Next() % (ulong)reals.Length] : (short)Next() / 8.0;
            ulong bits = small || choice < 5 ? Next() % (ulong)(choice < 2 ? 3 : 20) : choice == 5 ? ulong.MaxValue
                : choice == 6 ? 1UL << (width * 8 - 1) : Next();
            if (element == typeof(float)) bits = BitConverter.SingleToUInt32Bits((float)real);
            if (element == typeof(double)) bits = BitConverter.DoubleToUInt64Bits(real);
            Buffer.MemoryCopy(&bits, to + offset, width, width);
        }
    }

    static Type? ElementOf(Type type) =>
        type.IsPrimitive ? (type == typeof(bool) ? typeof(byte) : type == typeof(nint) || type == typeof(nuint) ? typeof(long) : type)
        : type.IsEnum ? typeof(byte)
        : !type.IsValueType || type.IsByRefLike || (type.Name.StartsWith("Vector64") && !Arm.AdvSimd.IsSupported) ? null
        : type.IsGenericType ? ElementOf(type.GetGenericArguments()[0])
        : type.Namespace == "System.Numerics" ? typeof(float) : null;

    static int SizeOf(Type type) => System.Runtime.CompilerServices.RuntimeHelpers.SizeOf(type.TypeHandle);

    static bool IsArm(MemberInfo method) => method.DeclaringType!.Namespace == typeof(Arm.AdvSimd).Namespace;

    static object Make(ParameterInfo parameter, string method)
    {
        Type type = parameter.ParameterType;
        if (type.IsPointer) return Pointer.Box(memory + 64, type);
        if (parameter.Name == "scale") return (byte)(1 << (int)(Next() % 4));
        if (IsArm(parameter.Member) && parameter.IsDefined(typeof(System.Diagnostics.CodeAnalysis.ConstantExpectedAttribute)))
            return (byte)((Next() >> 40) % (ulong)(method == "LoadAndInsertScalar" ? 2 : immediateBounds[round]));
        if (type.IsEnum) return Enum.ToObject(type, Next() % (ulong)Enum.GetValues(type).Length);
        byte* bytes = stackalloc byte[64];
        bool isIndex = parameter.Name == "index" && (method.StartsWith("Gather") || method.EndsWith("Element"));
        Fill(bytes, 64, ElementOf(type)!, isIndex);
        return System.Runtime.CompilerServices.RuntimeHelpers.Box(ref *bytes, type.TypeHandle)!;
    }

    static void Add(ReadOnlySpan<byte> bytes)
    {
        foreach (byte each in bytes) hash = (hash ^ each) * 1099511628211;
    }

    // Which NaN comes out depends on the order of operands, which a compiler may choose.
    static void Add(object result)
    {
        var pin = GCHandle.Alloc(result, GCHandleType.Pinned);
        var bytes = new Span<byte>((void*)pin.AddrOfPinnedObject(), SizeOf(result.GetType()));
        Type element = ElementOf(result.GetType())!;
        if (element == typeof(float))
            foreach (ref float each in MemoryMarshal.Cast<byte, float>(bytes)) if (float.IsNaN(each)) each = 77;
        if (element == typeof(double))
            foreach (ref double each in MemoryMarshal.Cast<byte, double>(bytes)) if (double.IsNaN(each)) each = 77;
        Add(bytes);
        pin.Free();
    }

    static void Run(MethodInfo method)
    {
        ParameterInfo[] parameters = method.GetParameters();
        if (parameters.Any(each => !each.ParameterType.IsPointer && ElementOf(each.ParameterType) == null)) return;
        if (method.ReturnType != typeof(void) && ElementOf(method.ReturnType) == null) return;
        bool usesMemory = parameters.Any(each => each.ParameterType.IsPointer);
        for (round = 0; round < 4; round++)
        {
            if (usesMemory) Fill(memory, MemorySize, typeof(long), false);
            object[] arguments = Array.ConvertAll(parameters, each => Make(each, method.Name));
            try
            {
                if (method.Invoke(null, BindingFlags.DoNotWrapExceptions, null, arguments, null) is object result) Add(result);
            }
            catch (Exception error) when (error is ArithmeticException or ArgumentException)
            {
                hash++;
            }
            if (usesMemory) Add(new Span<byte>(memory, MemorySize));
        }
    }

    static void Report(string title, params IEnumerable<Type> types)
    {
        const BindingFlags Declared = BindingFlags.Public | BindingFlags.Static | BindingFlags.DeclaredOnly;
        var methods = types.SelectMany(type => type.GetMethods(Declared).OrderBy(method => method.MetadataToken));
        foreach (var overloads in methods.GroupBy(method => method.Name))
        {
            if (leftOut.Any(overloads.Key.Contains) && !IsArm(overloads.First())) continue;
            if (only.Length != 0 && !only.Any($"{title}.{overloads.Key}".StartsWith)) continue;
            (state, hash) = (1, 0);
            foreach (MethodInfo method in overloads)
            {
                if (!method.IsGenericMethod) Run(method);
                else foreach (Type element in elements)
                    Run(method.MakeGenericMethod(Array.ConvertAll(method.GetGenericArguments(), _ => element)));
            }
            if (hash != 0) Console.WriteLine($"{title}.{overloads.Key} {(uint)(hash >> 32):x8}");
        }
    }

    static void Main(string[] prefixes)
    {
        only = prefixes;
        foreach (Type type in (Type[])[typeof(Vector128<>), typeof(Vector256<>), typeof(Vector<>)])
            Report(type.Name, elements.Select(element => type.MakeGenericType(element)));
        foreach (Type type in (Type[])[typeof(Vector128), typeof(Vector256), typeof(Vector), typeof(Vector2), typeof(Vector3), typeof(Vector4)])
            Report(type.Name, type);
        if (Arm.AdvSimd.IsSupported)
        {
            Report("Vector64`1", elements.Select(element => typeof(Vector64<>).MakeGenericType(element)));
            Report("Vector64", typeof(Vector64));
            foreach (Type type in (Type[])[typeof(Arm.ArmBase), typeof(Arm.AdvSimd), typeof(Arm.Crc32), typeof(Arm.Dp), typeof(Arm.Rdm),
                         typeof(Arm.Aes), typeof(Arm.Sha1), typeof(Arm.Sha256)])
                Report(type.Name, type, type.GetNestedType("Arm64")!);
            return;
        }
        foreach (Type type in (Type[])[typeof(X86Base), typeof(Sse), typeof(Sse2), typeof(Sse3), typeof(Ssse3), typeof(Sse41), typeof(Sse42),
                     typeof(Avx), typeof(Avx2), typeof(Fma), typeof(Bmi1), typeof(Bmi2), typeof(Lzcnt), typeof(Popcnt)])
            Report(type.Name, type, type.GetNestedType("X64")!);
    }
}
