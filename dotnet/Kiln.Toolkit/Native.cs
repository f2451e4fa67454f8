using System;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Text;
using Kiln.X86;

[assembly: DisableRuntimeMarshalling]
[assembly: InternalsVisibleTo("Kiln.Toolkit.FSharp")]

namespace Kiln;

/// <summary>A failure of the toolkit. The message names the cause.</summary>
public sealed class KilnException(string message) : Exception(message);

/// <summary>The declarations of kiln/toolkit.h.</summary>
internal static unsafe class Native
{
    /// <summary>Only kiln's runtime has this library, which stands for its own copy of the toolkit.</summary>
    const string Runtime = "kiln_built_in";
#if KILN_BUILT_IN
    const string Library = Runtime;
#else
    const string Library = "kiln_toolkit_c";
#endif

#pragma warning disable CS0649 // C fills these in.
    public struct Operand
    {
        public byte Kind, Scale;
        public ushort Bytes;
        public Register Register, Base, Index, Mask;
        public bool Zeroes, Broadcasts;
        public byte Lanes;
        public long Value;
        public ulong Label;
    }

    public struct Bytes
    {
        public byte* Data;
        public nuint Count;
    }

    public readonly record struct Shape(uint Kind, uint Bytes);

    public struct FunctionOptions
    {
        public nuint Size;
        public Shape* Parameters;
        public nuint ParameterCount;
        public byte* Name, Entry;
        public Shape Result;
        public uint Abi;
        public bool LeaveRegisters, SkipProcessorCheck;
    }

    public struct Function
    {
        public nint Address, HostAddress;
        public nuint CodeSize;
        public uint Abi;
    }

    public struct Code
    {
        public byte* Bytes;
        public nuint Count;
        public ulong Address;
        public bool Is32Bit, IsLive;
    }

    public struct Instruction
    {
        public ulong Address;
        public nuint Length;
        public byte* Text, Comment;
    }

    public struct Listing
    {
        public byte* Text;
        public Instruction* Instructions;
        public nuint Count;
    }

    public struct Target
    {
        public ulong Address, From;
        public byte* Symbol;
        public uint Kind;
    }

    public struct Targets
    {
        public Target* Items;
        public nuint Count;
    }

    public struct BenchOptions
    {
        public nuint Size;
        public double Seconds, Warmup, Timeout;
        public byte* Init;
        public uint Unroll;
        public bool Unpinned;
    }

    public struct BenchResult
    {
        public Estimate Cycles, Nanoseconds;
        public double AllocatedBytes;
        public double* Samples;
        public nuint SampleCount;
        public byte* Noise, Report;
    }

    public struct Work
    {
        public nuint Size;
        public delegate* unmanaged<nint, ulong, byte, nint> Run;
        public delegate* unmanaged<nint, ulong> Allocated;
        public nint Context;
        public ulong Operations;
    }
#pragma warning restore CS0649

    [DllImport(Library)] public static extern nint kiln_error_new(byte* message);
    [DllImport(Library)] static extern byte* kiln_error_message(nint error);
    [DllImport(Library)] static extern void kiln_error_free(nint error);

    [DllImport(Library)] public static extern nint kiln_x86_assembler_new(nint* error);
    [DllImport(Library)] public static extern void kiln_x86_assembler_free(nint assembler);
    [DllImport(Library)] public static extern bool kiln_x86_emit(nint assembler, uint prefixes, uint mnemonic, Operand* operands, nuint count, nint* error);
    [DllImport(Library)] public static extern ulong kiln_x86_label(nint assembler, nint* error);
    [DllImport(Library)] public static extern bool kiln_x86_bind(nint assembler, ulong label, nint* error);
    [DllImport(Library)] public static extern bool kiln_x86_value(nint assembler, Operand* value, nuint size, nint* error);
    [DllImport(Library)] public static extern bool kiln_x86_data(nint assembler, byte* bytes, nuint size, nint* error);
    [DllImport(Library)] public static extern bool kiln_x86_align(nint assembler, nuint boundary, nint* error);
    [DllImport(Library)] public static extern bool kiln_x86_parse(nint assembler, byte* text, nuint length, nint* error);
    [DllImport(Library)] public static extern bool kiln_x86_define(nint assembler, byte* name, long value, nint* error);
    [DllImport(Library)] public static extern Bytes* kiln_x86_to_bytes(nint assembler, ulong address, nint* error);
    [DllImport(Library)] public static extern void kiln_x86_bytes_free(Bytes* bytes);
    [DllImport(Library)] public static extern Function* kiln_x86_to_function(nint assembler, FunctionOptions* options, nint* error);
    [DllImport(Library)] public static extern void kiln_x86_function_free(Function* function);

    [DllImport(Library)] public static extern bool kiln_x86_live_code(nint function, Code* code, nint* error);
    [DllImport(Library)] public static extern Listing* kiln_x86_disassemble(Code* code, uint flags, nint* error);
    [DllImport(Library)] public static extern void kiln_x86_listing_free(Listing* listing);
    [DllImport(Library)] public static extern Targets* kiln_x86_find_targets(Code* code, nint* error);
    [DllImport(Library)] public static extern void kiln_x86_targets_free(Targets* targets);

    [DllImport(Library)] public static extern BenchResult* kiln_bench_snippet(byte* text, BenchOptions* options, nint* error);
    [DllImport(Library)] public static extern BenchResult* kiln_bench_calls(Work* work, BenchOptions* options, nint* error);
    [DllImport(Library)] public static extern void kiln_bench_result_free(BenchResult* result);

    /// <summary>Returns the listing, or with <paramref name="failed"/> why there is none.</summary>
    [DllImport(Runtime)] public static extern string kiln_list_method(nint method, uint details, bool* failed);

    /// <summary>Frees an error, and throws it.</summary>
    public static void Check(nint error)
    {
        if (error != 0) throw Take(error);
    }

    public static KilnException Take(nint error)
    {
        var exception = new KilnException(Text(kiln_error_message(error)));
        kiln_error_free(error);
        return exception;
    }

    public static string Text(byte* text) => Encoding.UTF8.GetString(MemoryMarshal.CreateReadOnlySpanFromNullTerminated(text));

    /// <summary>The text as C takes it, to be pinned.</summary>
    public static byte[]? Terminated(string? text)
    {
        if (text is null) return null;
        if (text.Contains('\0')) throw new KilnException("the text holds a NUL character");
        return Encoding.UTF8.GetBytes(text + '\0');
    }
}
