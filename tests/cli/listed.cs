// Methods whose listings `kiln asm` runs.
using System.Runtime.Intrinsics;

public static class Listed
{
    static int count;

    public static int Add(int a, int b) => checked(a + b);
    public static long Fibonacci(long n) => n < 2 ? n : Fibonacci(n - 1) + Fibonacci(n - 2);
    public static long Scale(int n) => (long)(n * 2.5 + 0.1);
    public static int Lanes(int n) => Vector128.Sum(Vector128.Create(n) * Vector128.Create(1, 2, 3, 7));
    public static int Choose(int n) => n switch { 0 => 5, 1 => n * 77, 2 => 9, 3 => n + 11, 4 => 1, 5 => 88, _ => 0 };
    public static int Check(int n) => n >= 0 ? 2 * n : throw new ArgumentException("it is negative;  ; so");
    public static int Count(int n) => count += n;
}
