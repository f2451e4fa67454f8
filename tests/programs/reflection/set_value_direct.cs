// SetValueDirect widens numbers and takes pointers, under rules of its own.
using System;
using System.Reflection;

enum Small : byte { One = 1 }

unsafe class Holder
{
    public bool Flag;
    public char Letter;
    public byte Byte;
    public short Short;
    public int Int;
    public uint Unsigned;
    public long Long;
    public ulong Huge;
    public float Single;
    public double Real;
    public nint Native;
    public nuint NativeUnsigned;
    public int* Address;
    public void* Untyped;
    public delegate*<void> Function;
    public DayOfWeek Day;
    public int? Maybe;
    public IComparable Reference;
    public object Anything;
    public Guid Struct;
}

static unsafe class Program
{
    static void Main()
    {
        object[] values =
        [
            null, true, 'A', (byte)200, (sbyte)-2, (ushort)60000, (short)-4, -3, 4000000000u, -5L, ulong.MaxValue, 1.5f, 2.5,
            (nint)8, (nuint)9, DayOfWeek.Friday, Small.One, "text", Pointer.Box((void*)16, typeof(int*)),
            Pointer.Box((void*)24, typeof(byte*)),
        ];
        foreach (FieldInfo field in typeof(Holder).GetFields())
        {
            Console.Write($"{field.Name}:");
            foreach (object value in values) Console.Write($" {Set(field, value)}");
            Console.WriteLine();
        }
    }

    static object Set(FieldInfo field, object value)
    {
        var holder = new Holder();
        try { field.SetValueDirect(__makeref(holder), value); } catch (ArgumentException) { return "-"; }
        object stored = field.GetValue(holder);
        return stored is Pointer ? (long)Pointer.Unbox(stored) : stored is char letter ? (int)letter : stored ?? "null";
    }
}
