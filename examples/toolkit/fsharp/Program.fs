// Assembles, calls, lists and times machine code.

open Kiln
open Kiln.X86
open Kiln.FSharp

// A plain block takes nothing and returns rax.
let ticks = asm {
    rdtsc
    shl rdx 32uy
    or' rax rdx
    ret
}

printfn $"{ticks ()} ticks since the processor started"

// Code for Windows' convention can be called on Linux too.
let plus = asmOf<uint64 -> uint64 -> uint64> {
    abi Abi.Win64
    lea rax ptr[rcx + rdx]
    ret
}

printfn $"{plus 31UL 13UL}"

// `arg` gives an argument's register, whatever the convention.
let dot = asmOf<int64 -> int64 -> int64 -> int64 -> int64> {
    imul (arg 0) (arg 1)
    imul (arg 2) (arg 3)
    lea rax ptr[arg 0 + arg 2]
    ret
}

printfn $"{dot 5L 2L 10L 20L}"

let power = asmOf<float -> int -> float> {
    movsd xmm1 (arg 0)
    movsd xmm0 qword["one"]
    label "next"
    mulsd xmm0 xmm1
    dec (arg 1)
    jnz "next"
    ret
    label "one"
    dq (System.BitConverter.DoubleToInt64Bits 1.0)
}

printfn $"{power 1.5 2}"

// The classes of Kiln.Toolkit work from F# too. Here a thousand instructions are timed, and the result divided.
let code = new Assembler()
for _ in 1..1000 do code.imul (rax, rax)
code.ret ()
let chain = code.ToProcedure()
printfn $"{chain.Code.Instructions().[0].Text}"
printf $"{chain.Measure(BenchOptions(OperationsPerCall = 1000))}"
