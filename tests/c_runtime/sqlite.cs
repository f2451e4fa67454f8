using System;
using System.Text;

public static class Sql
{
    public static int Narrow(int value) => value;
    public static long? OrMinusOne(long? value) => value ?? -1;
    public static double Half(double value) => value / 2;
    public static bool Negate(bool value) => !value;
    public static ulong Twice(ulong value) => value * 2;
    public static string Shout(string text, string end = "!") => text?.ToUpperInvariant() + end;
    public static char First(ReadOnlySpan<char> text) => text[0];
    public static int Size(ReadOnlySpan<byte> blob) => blob.Length;
    public static byte[] Backwards(byte[] blob) { if (blob != null) Array.Reverse(blob); return blob; }
    public static ReadOnlySpan<byte> Tail(ReadOnlySpan<byte> blob) => blob[1..];
    public static object Same(object value) => value;
    public static object Strange() => new Version();
    public static int Recurse(int depth) => Recurse(depth + 1) + Recurse(depth + 2);
    static void Private(Version version) { }
}

public class Joined
{
    readonly StringBuilder text = new();
    public void Step(string part, int times) => text.Insert(text.Length, part ?? "-", times);
    public string Final() => text.ToString();
}
