// Min and Max keep NaN and put -0 below +0, also where only one lane of a constant has such a value.
// not on dotnet: .NET 10.0.12 is right only with DOTNET_EnableHWIntrinsic=0
using System.Runtime.CompilerServices;
using System.Runtime.Intrinsics;

Console.WriteLine(Vector128.Max(Hidden(-0f), Vector128<float>.Indices));
Console.WriteLine(Vector128.Max(Vector128<float>.Indices, Hidden(-0f)));
Console.WriteLine(Vector128.Min(Hidden(0f), Vector128.Create(-0f, 1, 2, 3)));
Console.WriteLine(Vector128.Max(Hidden(1f), Vector128.Create(float.NaN, 1, 2, 3)));
Console.WriteLine(Vector128.Min(Hidden(1f), Vector128.Create(float.NaN, 1, 2, 3)));
Console.WriteLine(Vector128.Max(Hidden(-0d), Vector128<double>.Indices));
Console.WriteLine(Vector128.Min(Hidden(1d), Vector128.Create(2, double.NaN)));

[MethodImpl(MethodImplOptions.NoInlining)]
static Vector128<T> Hidden<T>(T lane) => Vector128.Create(lane);
