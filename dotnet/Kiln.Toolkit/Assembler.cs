using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;
using System.Text;

namespace Kiln.X86;

/// <summary>
/// Builds x86-64 code, with a method for each instruction. A method that throws <see cref="KilnException"/> leaves the
/// code as it was. It is for one thread at a time, and need not be disposed.
/// </summary>
public sealed unsafe partial class Assembler : IDisposable
{
    sealed class Handle() : SafeHandle(0, ownsHandle: true)
    {
        public override bool IsInvalid => handle == 0;

        protected override bool ReleaseHandle()
        {
            Native.kiln_x86_assembler_free(handle);
            return true;
        }
    }

    [Flags]
    enum Prefixes : uint { None, Lock = 1, Rep = 2, Repne = 4 }

    readonly Handle handle = new();
    Dictionary<Label, (ulong Number, bool IsBound)>? labels;
    Prefixes prefixes;

    public Assembler()
    {
        nint error = 0;
        Marshal.InitHandle(handle, Native.kiln_x86_assembler_new(&error));
        Check(error);
    }

    /// <summary>Starts with Intel-syntax text.</summary>
    public Assembler(string text) : this() => Parse(text);

    /// <summary>A prefix for the next instruction, as in <c>asm.@lock().inc(qword[rdi])</c>.</summary>
    public Assembler @lock() => Prefix(Prefixes.Lock);
    /// <summary>A prefix for the next instruction.</summary>
    public Assembler rep() => Prefix(Prefixes.Rep);
    /// <summary>A prefix for the next instruction.</summary>
    public Assembler repe() => Prefix(Prefixes.Rep);
    /// <summary>A prefix for the next instruction.</summary>
    public Assembler repne() => Prefix(Prefixes.Repne);

    /// <summary>Appends an instruction. A branch takes a label, or the address of any native function.</summary>
    public void Emit(Mnemonic mnemonic, params Operand[] operands)
    {
        const int most = 6;
        Prefixes given = prefixes;
        prefixes = Prefixes.None;
        if (operands.Length > most) throw new KilnException($"no instruction has {operands.Length} operands");
        Native.Operand* converted = stackalloc Native.Operand[most];
        for (int i = 0; i < operands.Length; i++) converted[i] = Convert(operands[i]);
        nint error = 0;
        Native.kiln_x86_emit(Open, (uint)given, (uint)mnemonic, converted, (nuint)operands.Length, &error);
        Check(error);
    }

    /// <summary>Makes the label stand for the next byte.</summary>
    public void Bind(Label label)
    {
        ulong number = NumberOf(label);
        if (labels![label].IsBound) throw new KilnException($"the label `{label}` is bound twice");
        nint error = 0;
        Native.kiln_x86_bind(Unprefixed, number, &error);
        Check(error);
        labels[label] = (number, true);
    }

    /// <summary>A new label, bound to the next byte.</summary>
    public Label Here()
    {
        var label = new Label();
        Bind(label);
        return label;
    }

    /// <summary>An integer of 1 byte. Code can read data but not write it.</summary>
    public void db(Operand value) => Value(value, 1);
    /// <summary>An integer of 2 bytes.</summary>
    public void dw(Operand value) => Value(value, 2);
    /// <summary>An integer of 4 bytes.</summary>
    public void dd(Operand value) => Value(value, 4);
    /// <summary>An integer of 8 bytes, or a label's address.</summary>
    public void dq(Operand value) => Value(value, 8);

    /// <summary>Appends bytes as they are.</summary>
    public void Data(ReadOnlySpan<byte> bytes)
    {
        nint error = 0;
        fixed (byte* start = bytes) Native.kiln_x86_data(Unprefixed, start, (nuint)bytes.Length, &error);
        Check(error);
    }

    /// <summary>Pads with no-ops to a multiple of <paramref name="boundary"/>, a power of two up to 64.</summary>
    public void Align(int boundary)
    {
        nint error = 0;
        Native.kiln_x86_align(Unprefixed, (nuint)boundary, &error);
        Check(error);
    }

    /// <summary>Appends Intel-syntax text. Its labels are local to it. An error gives the line and the column.</summary>
    public void Parse(string text)
    {
        byte[] bytes = Encoding.UTF8.GetBytes(text);
        nint error = 0;
        fixed (byte* start = bytes) Native.kiln_x86_parse(Unprefixed, start, (nuint)bytes.Length, &error);
        Check(error);
    }

    /// <summary>Defines a name that later text can use, for an integer or an address.</summary>
    public void Define(string name, long value)
    {
        nint error = 0;
        fixed (byte* text = Native.Terminated(name)) Native.kiln_x86_define(Open, text, value, &error);
        Check(error);
    }

    /// <summary>The code as written, unchecked, to run at <paramref name="address"/>.</summary>
    public byte[] ToBytes(ulong address = 0)
    {
        nint error = 0;
        Native.Bytes* bytes = Native.kiln_x86_to_bytes(Unprefixed, address, &error);
        CheckFinished(error);
        try { return new ReadOnlySpan<byte>(bytes->Data, (int)bytes->Count).ToArray(); }
        finally { Native.kiln_x86_bytes_free(bytes); }
    }

    /// <summary>Frees the assembler at once. The functions that it made stay usable.</summary>
    public void Dispose() => handle.Dispose();

    internal Native.Function* Install(Abi? abi, FunctionOptions? options, Native.Shape result, ReadOnlySpan<Native.Shape> parameters)
    {
        nint error = 0;
        fixed (Native.Shape* shapes = parameters)
        fixed (byte* name = Native.Terminated(options?.Name), entry = Native.Terminated(options?.Entry))
        {
            var given = new Native.FunctionOptions
            {
                Size = (nuint)sizeof(Native.FunctionOptions),
                Parameters = shapes,
                ParameterCount = (nuint)parameters.Length,
                Name = name,
                Entry = entry,
                Result = result,
                Abi = (uint)abi.GetValueOrDefault(),
                LeaveRegisters = options is { PreserveRegisters: false },
                SkipProcessorCheck = options is { CheckProcessor: false },
            };
            Native.Function* function = Native.kiln_x86_to_function(Unprefixed, &given, &error);
            CheckFinished(error);
            return function;
        }
    }

    nint Open
    {
        get
        {
            ObjectDisposedException.ThrowIf(handle.IsClosed, this);
            return handle.DangerousGetHandle();
        }
    }

    /// <summary>The handle, for anything but an instruction.</summary>
    nint Unprefixed
    {
        get
        {
            if (prefixes == Prefixes.None) return Open;
            prefixes = Prefixes.None;
            throw new KilnException("a prefix must be followed by an instruction");
        }
    }

    Assembler Prefix(Prefixes prefix)
    {
        prefixes |= prefix;
        return this;
    }

    /// <summary>Follows every native call, and keeps the handle alive until then.</summary>
    void Check(nint error)
    {
        GC.KeepAlive(handle);
        Native.Check(error);
    }

    /// <summary>The library does not know the labels' names.</summary>
    void CheckFinished(nint error)
    {
        GC.KeepAlive(handle);
        if (error == 0) return;
        KilnException failure = Native.Take(error);
        foreach (var (label, state) in labels ?? [])
            if (!state.IsBound) throw new KilnException($"the label `{label}` is used but never bound");
        throw failure;
    }

    ulong NumberOf(Label label)
    {
        labels ??= [];
        if (labels.TryGetValue(label, out var known)) return known.Number;
        nint error = 0;
        ulong number = Native.kiln_x86_label(Open, &error);
        Check(error);
        labels[label] = (number, false);
        return number;
    }

    Native.Operand Convert(in Operand operand) =>
        operand.Label is null ? operand.Fields : operand.Fields with { Label = NumberOf(operand.Label) };

    void Value(Operand value, nuint size)
    {
        Native.Operand converted = Convert(value);
        nint error = 0;
        Native.kiln_x86_value(Unprefixed, &converted, size, &error);
        Check(error);
    }
}
