// Methods marked NoOptimization take a shorter way through the compiler, and must work all the same.
using System.Runtime.CompilerServices;
using System.Security.Cryptography;

byte[] secret = [1, 2, 3, 4];
int equal = 0;
for (int i = 0; i < 1000; i++) equal += CryptographicOperations.FixedTimeEquals(secret, [1, 2, 3, (byte)i]) ? 1 : 0;
CryptographicOperations.ZeroMemory(secret);
Console.WriteLine($"{equal} {Convert.ToHexString(secret)} {Mixed(5000, (1.5, "text"))} {OutlivesItsLastUse()}");

[MethodImpl(MethodImplOptions.NoOptimization)]
static double Mixed(int count, (double Step, string Name) start) {
    Span<int> recent = stackalloc int[4];
    double sum = 0;
    for (int i = 0; i < count; i++) {
        try {
            recent[i % 4] = 100 / (i % 1000);
            sum += (i % 3) switch { 0 => start.Step, 1 => start.Name.Length, _ => recent[1] };
        } catch (DivideByZeroException) when (i > 0 || sum == 0) {
            sum += new System.Numerics.Vector4(i).Length();
        } finally {
            sum++;
        }
    }
    return sum;
}

[MethodImpl(MethodImplOptions.NoOptimization)]
static bool OutlivesItsLastUse() {
    var held = new List<int>();
    for (int i = 0; i < 5000; i++) held.Add(i);
    var weak = new WeakReference(held);
    for (int i = 0; i < 5000; i++) _ = weak.IsAlive;
    GC.Collect();
    return weak.IsAlive;
}
