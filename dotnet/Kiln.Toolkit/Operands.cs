using System;

namespace Kiln.X86;

/// <summary>A register. <see cref="Registers"/> has them all.</summary>
public readonly record struct Register
{
    /// <summary>In the order of kiln::x86::RegisterKind.</summary>
    internal enum Class : byte
    {
        None, Gp8, Gp8High, Gp16, Gp32, Gp64, X87, Mmx, Xmm, Ymm, Zmm, Tmm, Mask, Segment, Control, Debug, Bound, Rip,
        Argument = 255, // of an F# block, which replaces it
    }

    internal readonly Class Kind;
    internal readonly byte Number;

    internal Register(Class kind, byte number) => (Kind, Number) = (kind, number);

    internal bool Exists => Kind != Class.None;

    /// <summary>AVX-512's <c>zmm0{k1}</c>.</summary>
    public Operand Mask(Register k) => ((Operand)this).Mask(k);

    public override string ToString() => Registers.NameOf(this);

    public static Address operator +(Register left, Register right) => (Address)left + right;
    public static Address operator +(Register left, Address right) => (Address)left + right;
    public static Address operator +(Register left, int right) => (Address)left + right;
    public static Address operator +(Register left, long right) => (Address)left + right;
    public static Address operator +(int left, Register right) => right + left;
    public static Address operator -(Register left, int right) => (Address)left - right;
    public static Address operator -(Register left, long right) => (Address)left - right;
    public static Address operator *(int scale, Register index) => index * scale;

    public static Address operator *(Register index, int scale) => scale is 1 or 2 or 4 or 8
        ? new() { Index = index, Scale = (byte)scale }
        : throw new KilnException("an index is scaled by 1, 2, 4 or 8");
}

/// <summary>A place in the code. Labels of the same name are the same label, and a string stands for one.</summary>
public sealed class Label : IEquatable<Label>
{
    readonly string? name;

    /// <summary>A label that is unlike every other.</summary>
    public Label() { }

    public Label(string name) => this.name = name ?? throw new ArgumentNullException(nameof(name));

    public bool Equals(Label? other) => ReferenceEquals(this, other) || (name is not null && name == other?.name);
    public override bool Equals(object? other) => Equals(other as Label);
    public override int GetHashCode() => name?.GetHashCode() ?? base.GetHashCode();
    public override string ToString() => name ?? "(unnamed)";

    public static implicit operator Label(string name) => new(name);
    public static Address operator +(Label label, int offset) => (Address)label + offset;
    public static Address operator -(Label label, int offset) => (Address)label - offset;
}

/// <summary>What goes between brackets: a sum of registers and numbers, or a label and a number.</summary>
public readonly struct Address
{
    internal Register Base { get; init; }
    internal Register Index { get; init; }
    internal byte Scale { get; init; }
    internal Label? Label { get; init; }
    internal long Displacement { get; init; }

    public static implicit operator Address(Register register) => new() { Base = register };
    public static implicit operator Address(Label label) => new() { Label = label ?? throw new ArgumentNullException(nameof(label)) };
    public static implicit operator Address(string label) => new Label(label);
    public static implicit operator Address(int number) => new() { Displacement = number };
    public static implicit operator Address(long number) => new() { Displacement = number };

    public static Address operator +(Address sum, Register term) => sum + (Address)term;
    public static Address operator +(Address sum, int term) => sum + (long)term;
    public static Address operator +(Address sum, long term) => sum with { Displacement = sum.Displacement + term };
    public static Address operator -(Address sum, int term) => sum - (long)term;
    public static Address operator -(Address sum, long term) => sum with { Displacement = sum.Displacement - term };

    public static Address operator +(Address sum, Address term)
    {
        if (sum.Base.Exists && term.Base.Exists && !term.Index.Exists)
            term = term with { Base = default, Index = term.Base, Scale = 1 };
        if ((sum.Base.Exists && term.Base.Exists) || (sum.Index.Exists && term.Index.Exists) ||
            (sum.Label is not null && term.Label is not null))
            throw new KilnException("an address has at most one base, one index and one label");
        return new()
        {
            Base = term.Base.Exists ? term.Base : sum.Base,
            Index = term.Index.Exists ? term.Index : sum.Index,
            Scale = term.Index.Exists ? term.Scale : sum.Scale,
            Label = term.Label ?? sum.Label,
            Displacement = sum.Displacement + term.Displacement,
        };
    }
}

/// <summary>Makes memory operands of one size, as in <c>qword[rdi + 8]</c>.</summary>
public readonly struct MemorySize
{
    readonly ushort bytes;

    internal MemorySize(ushort bytes) => this.bytes = bytes;

    public Operand this[Address address] => Operand.Memory(bytes, address);
}

/// <summary>AVX-512's <c>{rn-sae}</c>, given as a further operand.</summary>
public enum Rounding { Sae, Nearest, Down, Up, TowardZero }

/// <summary>A register, memory, an integer, a pointer or a label.</summary>
public readonly struct Operand
{
    enum Kind : byte { Register = 1, Memory, Immediate, Label, Rounding }

    internal readonly Native.Operand Fields;
    internal readonly Label? Label;

    Operand(Native.Operand fields, Label? label = null) => (Fields, Label) = (fields, label);

    static Operand Number(long value, Kind kind = Kind.Immediate) => new(new() { Kind = (byte)kind, Value = value });

    internal static Operand Memory(ushort bytes, Address at) => new(
        new() { Kind = (byte)Kind.Memory, Bytes = bytes, Base = at.Base, Index = at.Index, Scale = at.Scale, Value = at.Displacement },
        at.Label);

    internal Operand Replace(Func<Register, Register> replace) => new(
        Fields with { Register = replace(Fields.Register), Base = replace(Fields.Base), Index = replace(Fields.Index) }, Label);

    /// <summary>As in <c>qword[0x28].Segment(fs)</c>.</summary>
    public Operand Segment(Register segment) => Fields.Kind == (byte)Kind.Memory
        ? new(Fields with { Register = segment }, Label)
        : throw new KilnException("only memory has a segment");

    /// <summary>AVX-512's <c>{k1}</c>.</summary>
    public Operand Mask(Register k) => new(Fields with { Mask = k }, Label);

    /// <summary>AVX-512's <c>{z}</c>.</summary>
    public Operand Zeroing() => new(Fields with { Zeroes = true }, Label);

    /// <summary>AVX-512's <c>{1to16}</c>. The count is needed only where the other operands do not imply it.</summary>
    public Operand Broadcast(byte count = 0) => new(Fields with { Broadcasts = true, Lanes = count }, Label);

    public static implicit operator Operand(Register register) => new(new() { Kind = (byte)Kind.Register, Register = register });
    public static implicit operator Operand(Label label) => new(new() { Kind = (byte)Kind.Label }, label);
    public static implicit operator Operand(string label) => new Label(label);
    public static implicit operator Operand(Rounding mode) => Number((long)mode, Kind.Rounding);
    public static implicit operator Operand(sbyte value) => Number(value);
    public static implicit operator Operand(byte value) => Number(value);
    public static implicit operator Operand(short value) => Number(value);
    public static implicit operator Operand(ushort value) => Number(value);
    public static implicit operator Operand(char value) => Number(value);
    public static implicit operator Operand(int value) => Number(value);
    public static implicit operator Operand(uint value) => Number(value);
    public static implicit operator Operand(long value) => Number(value);
    public static implicit operator Operand(ulong value) => Number((long)value);
    public static implicit operator Operand(nint value) => Number(value);
    public static implicit operator Operand(nuint value) => Number((long)value);
    public static unsafe implicit operator Operand(void* pointer) => Number((long)pointer);
}

/// <summary>The registers and the sizes of memory, for <c>using static</c>.</summary>
public static partial class Registers
{
    internal static string NameOf(Register register)
    {
        foreach (var property in typeof(Registers).GetProperties())
            if (register.Equals(property.GetValue(null))) return property.Name;
        return "(no register)";
    }
}
