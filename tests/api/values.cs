// The script of values_test.cpp.
using System;
using System.Linq;
using System.Numerics;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

public enum Mood : byte { Calm, Angry }
public record struct Item(int Count, float Weight);
public record struct Crate(byte Mark, Item Inner, double Price);
[InlineArray(3)] public struct Three { Item first; }
public unsafe struct Buffers { public fixed byte Name[5]; public Three Items; public void* Address; public Mood Mood; }
[StructLayout(LayoutKind.Sequential, Pack = 1)] public record struct Packed(byte Tag, int Value);
[StructLayout(LayoutKind.Explicit, Size = 16)] public struct Spaced { [FieldOffset(0)] public byte Tag; [FieldOffset(8)] public int Value; }
public record struct Unspaced(byte Tag, int Value, long Rest);
[StructLayout(LayoutKind.Explicit)] public struct Either { [FieldOffset(0)] public int Whole; [FieldOffset(0)] public float Real; }
public record struct Slot(int? Count);

public class Holder(string name, int? count)
{
    public Holder(Holder next) : this(next == null ? "last" : "linked", null) { }

    public string Name = name;
    public int? Count = count;
    public Item? Item { get; set; }
    public Item Plain;
    public Func<int> Callback = () => 1;
    public static double? Shared;
}

public static unsafe class Values
{
    public static T Same<T>(T value) => value;
    public static string Show<T>(T value) => value?.ToString() ?? "null";
    public static string ShowAll<T>(T[] values) => values == null ? "null" : string.Join(",", values.Select(Show));
    public static int? Twice(int? value) => value * 2;
    public static object Box(int? value) => value;
    public static string Pick(int value) => "int";
    public static string Pick(int? value) => "nullable";
    public static void Grow(ref Item item) => item.Count++;
    public static int Count(ReadOnlySpan<Item> items) => items.Length;
    public static string Describe(Buffers all) => $"{all.Name[4]} {all.Items[2]} {(long)all.Address} {all.Mood}";
    public static int ValueOf(Spaced spaced) => spaced.Value;
    public static string Apply(Func<int?, string> f) => $"{f(3)} {f(null) ?? "null"}";

    [DllImport("host")] static extern long? Next(long? value);
    [DllImport("host")] static extern string Rename(string name);
    [DllImport("host")] static extern void Weigh(Item item);
    [DllImport("host")] static extern void Bump(int* value);
    public static string CallNext() => $"{Show(Next(41))} {Show(Next(null))}";
    public static string CallRename() => $"{Show(Rename("a"))} {Show(Rename(""))} {Show(Rename(null))}";
    public static void CallWeigh() => Weigh(default);
    public static void CallBump() => Bump(null);
}
