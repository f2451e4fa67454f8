# Writes the repetitive parts of the C# and F# libraries into `folder`: the instructions, from the table that C++ uses,
# the registers, and a class of function for each number of parameters.

function(kiln_generate_instructions folder)
    set(table ${PROJECT_SOURCE_DIR}/include/kiln/x86/mnemonics.def)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${table})
    file(READ ${table} text)
    string(REGEX MATCHALL "KILN_OP\\([a-z0-9_]+\\)" rows "${text}")
    string(JOIN "" rows ${rows})
    string(REPLACE "_)" ")" rows "${rows}")
    set(row "KILN_OP\\(([a-z0-9_]+)\\)")

    string(REGEX REPLACE ${row} "    @\\1,\n" names "${rows}")
    string(REGEX REPLACE ${row} "    public void @\\1(params Operand[] operands) => Emit(Mnemonic.@\\1, operands);\n"
        methods "${rows}")
    file(CONFIGURE OUTPUT ${folder}/Instructions.cs @ONLY CONTENT [[
namespace Kiln.X86;

public enum Mnemonic
{
@names@}

partial class Assembler
{
@methods@}
]])

    string(REGEX REPLACE ${row} [[
    [<CustomOperation("\1")>]
    member _.``\1``(block: Block, [<ParamArray>] operands: Operand[]) = block.Add(Mnemonic.``\1``, operands)
]] members "${rows}")
    # F#'s own words get a prime.
    foreach(word and or not in int)
        string(REPLACE "\"${word}\"" "\"${word}'\"" members "${members}")
        string(REPLACE "_.``${word}``" "_.${word}'" members "${members}")
    endforeach()
    file(CONFIGURE OUTPUT ${folder}/Instructions.fs @ONLY CONTENT [[
namespace Kiln.FSharp

open System
open Kiln.X86

type Instructions internal () =
@members@]])
endfunction()

function(kiln_generate_registers folder)
    macro(add_registers class)
        set(number 0)
        foreach(name ${ARGN})
            string(APPEND csharp "    public static Register ${name} => new(Register.Class.${class}, ${number});\n")
            string(APPEND fsharp "let ${name} = Registers.${name}\n")
            math(EXPR number "${number} + 1")
        endforeach()
    endmacro()
    macro(add_numbered class prefix last)
        set(names "")
        foreach(index RANGE ${last})
            list(APPEND names ${prefix}${index})
        endforeach()
        add_registers(${class} ${names})
    endmacro()

    add_registers(Gp64 rax rcx rdx rbx rsp rbp rsi rdi r8 r9 r10 r11 r12 r13 r14 r15)
    add_registers(Gp32 eax ecx edx ebx esp ebp esi edi r8d r9d r10d r11d r12d r13d r14d r15d)
    add_registers(Gp16 ax cx dx bx sp bp si di r8w r9w r10w r11w r12w r13w r14w r15w)
    add_registers(Gp8 al cl dl bl spl bpl sil dil r8b r9b r10b r11b r12b r13b r14b r15b)
    add_registers(Gp8High ah ch dh bh)
    add_registers(Segment es cs ss ds fs gs)
    add_registers(Rip rip)
    add_numbered(Xmm xmm 31)
    add_numbered(Ymm ymm 31)
    add_numbered(Zmm zmm 31)
    add_numbered(X87 st 7)
    add_numbered(Mmx mm 7)
    add_numbered(Tmm tmm 7)
    add_numbered(Mask k 7)

    set(names ptr byte word dword qword tbyte xmmword ymmword zmmword)
    set(sizes 0 1 2 4 8 10 16 32 64)
    foreach(name size IN ZIP_LISTS names sizes)
        string(APPEND csharp "    public static MemorySize @${name} => new(${size});\n")
        string(APPEND fsharp "let ${name} = Registers.${name}\n")
    endforeach()
    string(REPLACE "let byte " "let byte' " fsharp "${fsharp}")

    file(CONFIGURE OUTPUT ${folder}/Registers.cs @ONLY CONTENT "namespace Kiln.X86;\n\npartial class Registers\n{\n@csharp@}\n")
    file(CONFIGURE OUTPUT ${folder}/Registers.fs @ONLY CONTENT
        "[<AutoOpen>]\nmodule Kiln.FSharp.Operands\n\nopen Kiln.X86\n\n@fsharp@")
endfunction()

# Sets `call` to a C# statement that calls `Entry` with these types and arguments; see Scalars.cs.
function(kiln_generate_call kind types arguments)
    set(start "((delegate* unmanaged<${types}")
    set(end ">)Entry)(${arguments})")
    if(kind STREQUAL Function)
        set(call "result = IsFloating<TResult>() ? From<TResult>(${start}double${end}) : From<TResult>(${start}long${end});"
            PARENT_SCOPE)
    else()
        set(call "${start}void${end};" PARENT_SCOPE)
    endif()
endfunction()

# Appends to `csharp` and `fsharp` what one kind of function (Function or Procedure) of `count` parameters needs.
function(kiln_generate_function kind count)
    set(indexes 1 2 3 4 5 6 7 8)
    list(SUBLIST indexes 0 ${count} indexes)
    macro(for_each variable separator template)
        list(TRANSFORM indexes REPLACE "^.$" "${template}" OUTPUT_VARIABLE items)
        list(JOIN items "${separator}" ${variable})
    endmacro()
    for_each(parameters ", " "T\\\\0 a\\\\0")
    for_each(leading_parameters "" "T\\\\0 a\\\\0, ")
    for_each(arguments ", " "a\\\\0")
    for_each(curried " " "a\\\\0")
    for_each(shapes ", " "ShapeOf<T\\\\0>.Value")
    for_each(pointer "" "T\\\\0, ")
    list(TRANSFORM indexes PREPEND T OUTPUT_VARIABLE types)
    if(kind STREQUAL Function)
        list(APPEND types TResult)
        set(result TResult)
        set(result_shape "ShapeOf<TResult>.Value")
        set(declare "TResult result;\n        ")
        set(keep "result = ")
        set(has_scalar_result "IsScalar<TResult>()")
        set(return "\n        return result;")
    else()
        set(result void)
        set(result_shape default)
        set(has_scalar_result "IsScalar<long>()")  # `true` would leave code unreachable
    endif()

    for_each(are_integers "" " && IsInteger<T\\\\0>()")
    for_each(longs "" "long, ")
    for_each(words ", " "ToWord(a\\\\0)")
    kiln_generate_call(${kind} "${longs}" "${words}")
    set(scalar_calls "if (${has_scalar_result}${are_integers})\n            ${call}")
    if(count GREATER 0 AND count LESS_EQUAL 6)
        for_each(are_scalars "" " && IsScalar<T\\\\0>()")
        for_each(doubles "" "double, ")
        for_each(integers ", " "registers.I\\\\0")
        for_each(floats ", " "registers.F\\\\0")
        list(REVERSE indexes)
        for_each(prepends " " "registers.Prepend(a\\\\0)@")
        list(REVERSE indexes)
        string(REPLACE "@" ";" prepends "${prepends}")
        kiln_generate_call(${kind} "${longs}${doubles}" "${integers}, ${floats}")
        string(APPEND scalar_calls "
        else if (!OperatingSystem.IsWindows() && ${has_scalar_result}${are_scalars})
        {
            ArgumentRegisters registers = default;
            ${prepends}
            ${call}
        }")
    endif()

    set(pointer "delegate* unmanaged<${pointer}${result}>")
    if(count EQUAL 0)
        set(curried "()")
    endif()
    if(types)
        list(JOIN types ", " generics)
        set(generics "<${generics}>")
        list(TRANSFORM types REPLACE "^.+$" " where \\0 : unmanaged" OUTPUT_VARIABLE constraints)
        list(JOIN constraints "" constraints)
        string(REPLACE "T" "'T" fsharp_generics "${generics}")
        list(TRANSFORM types REPLACE "^.+$" "'\\0: unmanaged and '\\0: struct and '\\0: (new: unit -> '\\0) and '\\0 :> System.ValueType"
            OUTPUT_VARIABLE fsharp_constraints)
        list(JOIN fsharp_constraints " and " fsharp_constraints)
        string(REPLACE ">" " when ${fsharp_constraints}>" fsharp_declared "${fsharp_generics}")
    endif()

    string(CONFIGURE [[
/// <summary>Machine code that is called with these types.</summary>
public sealed unsafe class @kind@@generics@ : NativeFunction@constraints@
{
    internal @kind@(Native.Function* function) : base(function) { }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public @result@ Invoke(@parameters@)
    {
        @declare@@scalar_calls@
        else
            @keep@((@pointer@)Entry)(@arguments@);
        GC.KeepAlive(this);@return@
    }

    /// <summary>Calls it, whichever its convention. Valid until it is disposed.</summary>
    public @pointer@ Pointer => (@pointer@)Lend();

    /// <summary>The mean time of a call with these arguments, less that of a function that only returns.</summary>
    public Measurement Measure(@leading_parameters@BenchOptions? options = null) => MeasureWith([@arguments@], options);
}

unsafe partial class Assembler
{
    /// <summary>Checks the code and makes it callable. The convention is the host's, unless the text shows another.</summary>
    public @kind@@generics@ To@kind@@generics@(Abi? abi = null, FunctionOptions? options = null)@constraints@ =>
        new(Install(abi, options, @result_shape@, [@shapes@]));
}

]] class @ONLY)
    string(CONFIGURE [[
    static member @kind@@count@@fsharp_declared@(code: Assembler, abi: System.Nullable<Kiln.Abi>) : obj =
        let native = code.To@kind@@fsharp_generics@ abi
        box (fun @curried@ -> native.Invoke(@arguments@))
]] member @ONLY)
    set(csharp "${csharp}${class}" PARENT_SCOPE)
    set(fsharp "${fsharp}${member}" PARENT_SCOPE)
endfunction()

function(kiln_generate_functions folder)
    set(csharp "using System;\nusing System.Runtime.CompilerServices;\nusing static Kiln.X86.Scalars;\n\nnamespace Kiln.X86;\n\n")
    set(fsharp "namespace Kiln.FSharp\n\nopen Kiln.X86\n\ntype internal Curried =\n")
    foreach(count RANGE 8)
        kiln_generate_function(Function ${count})
        kiln_generate_function(Procedure ${count})
    endforeach()
    file(CONFIGURE OUTPUT ${folder}/Functions.cs @ONLY CONTENT "@csharp@")
    file(CONFIGURE OUTPUT ${folder}/Functions.fs @ONLY CONTENT "@fsharp@")
endfunction()
