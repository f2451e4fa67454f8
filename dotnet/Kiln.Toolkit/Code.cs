using System;

namespace Kiln.X86;

/// <summary>How <see cref="Code"/> is listed.</summary>
[Flags]
public enum ListingOptions
{
    None = 0,
    AttSyntax = 1,
    /// <summary>Shows each instruction's encoding.</summary>
    Bytes = 2,
    /// <summary>Labels show addresses instead of offsets.</summary>
    AddressLabels = 4,
    /// <summary>Names replace addresses, instead of following them in comments.</summary>
    InlineNames = 8,
}

/// <summary>One decoded instruction. The comment has the names that its operands stand for.</summary>
public readonly record struct Instruction(ulong Address, int Length, string Text, string Comment);

public enum TargetKind { Call, Jump, IndirectCall, IndirectJump }

/// <summary>Where a call or jump goes. For the indirect kinds, the address is that of the pointer.</summary>
public readonly record struct Target(TargetKind Kind, ulong Address, ulong From, string Symbol);

/// <summary>Machine code to read.</summary>
public sealed unsafe class Code
{
    readonly byte[] bytes;
    readonly bool is32Bit;
    bool isLive;

    /// <summary>Copies code whose first byte runs at <paramref name="address"/>, in a mode of 32 or 64 bits.</summary>
    public Code(ReadOnlySpan<byte> bytes, ulong address = 0, int bits = 64)
    {
        if (bits is not (32 or 64)) throw new KilnException($"code has 32 or 64 bits, not {bits}");
        (this.bytes, Address, is32Bit) = (bytes.ToArray(), address, bits == 32);
    }

    /// <summary>Copies memory of this process, whose symbols then name its targets.</summary>
    public static Code At(nint start, int size) => new(new ReadOnlySpan<byte>((void*)start, size), (ulong)start) { isLive = true };

    /// <summary>The same for a whole function, of a native library or of an <see cref="Assembler"/>.</summary>
    public static Code At(nint function)
    {
        Native.Code code;
        nint error = 0;
        Native.kiln_x86_live_code(function, &code, &error);
        Native.Check(error);
        return At((nint)code.Bytes, checked((int)code.Count));
    }

    public ulong Address { get; }
    public ReadOnlySpan<byte> Bytes => bytes;

    /// <summary>One <c>L0004: rol eax, cl</c> a line.</summary>
    public string Disassemble(ListingOptions options = ListingOptions.None)
    {
        Native.Listing* listing = List(options);
        try { return Native.Text(listing->Text); }
        finally { Native.kiln_x86_listing_free(listing); }
    }

    /// <summary>The instructions in order. A byte that starts none is given as <c>db</c>.</summary>
    public Instruction[] Instructions(ListingOptions options = ListingOptions.None)
    {
        Native.Listing* listing = List(options);
        try
        {
            var all = new Instruction[listing->Count];
            for (int i = 0; i < all.Length; i++)
            {
                Native.Instruction one = listing->Instructions[i];
                all[i] = new(one.Address, (int)one.Length, Native.Text(one.Text), Native.Text(one.Comment));
            }
            return all;
        }
        finally { Native.kiln_x86_listing_free(listing); }
    }

    /// <summary>The calls, and the jumps out of the code, that are reachable from its first byte.</summary>
    public Target[] Targets()
    {
        nint error = 0;
        Native.Targets* targets;
        fixed (byte* start = bytes)
        {
            Native.Code code = Describe(start);
            targets = Native.kiln_x86_find_targets(&code, &error);
        }
        Native.Check(error);
        try
        {
            var all = new Target[targets->Count];
            for (int i = 0; i < all.Length; i++)
            {
                Native.Target one = targets->Items[i];
                all[i] = new((TargetKind)one.Kind, one.Address, one.From, Native.Text(one.Symbol));
            }
            return all;
        }
        finally { Native.kiln_x86_targets_free(targets); }
    }

    public override string ToString() => Disassemble();

    Native.Code Describe(byte* start) =>
        new() { Bytes = start, Count = (nuint)bytes.Length, Address = Address, Is32Bit = is32Bit, IsLive = isLive };

    Native.Listing* List(ListingOptions options)
    {
        fixed (byte* start = bytes)
        {
            Native.Code code = Describe(start);
            nint error = 0;
            Native.Listing* listing = Native.kiln_x86_disassemble(&code, (uint)options, &error);
            Native.Check(error);
            return listing;
        }
    }
}
