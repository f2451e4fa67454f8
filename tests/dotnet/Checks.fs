// Compiled into the F# example, and run before it. It prints nothing unless a check fails.
module Checks

open Kiln
open Kiln.FSharp

let check name expected actual =
    if actual <> expected then failwith $"{name}: expected {expected}, got {actual}"

let refuses (cause: string) (make: unit -> 'T) =
    try
        ignore (make ())
        failwith $"no error about {cause}"
    with :? KilnException as error when error.Message.Contains cause -> ()

let cycles = asm {
    rdtsc
    shl rdx 32uy
    add rax rdx
    ret
}

check "the counter runs" true (cycles () > 0UL)

for convention in [ Abi.SysV; Abi.Win64 ] do
    let mixed = asmOf<byte -> float32 -> int -> float32> {
        abi convention
        movzx eax (arg 0)
        add eax (arg 2)
        cvtsi2ss xmm4 eax
        mulss xmm4 (arg 1)
        movaps xmm0 xmm4
        ret
    }
    check $"mixed arguments in {convention}" 15.0f (mixed 200uy 1.5f -190)

let store = asmOf<nativeint -> unit> {
    mov byte'[arg 0] 0x7e
    lock
    inc dword[arg 0]
    not' word[arg 0 + 2]
    ret
}

let cell = System.Runtime.InteropServices.Marshal.AllocHGlobal 4
System.Runtime.InteropServices.Marshal.WriteInt32(cell, 0)
store cell
check "memory" 0xffff007f (System.Runtime.InteropServices.Marshal.ReadInt32 cell)

let parts = asm {
    text "mov eax, 1"
    emit (fun code -> for _ in 1..5 do code.add (eax, eax))
    and' eax 0xff
    ret
}

check "text and emit" 32UL (parts ())

refuses "never bound" (fun () -> asm { jmp "nowhere" })
refuses "run off its end" (fun () -> asm { nop })
refuses "no argument 1" (fun () -> asmOf<int -> int> { mov eax (arg 1) })
refuses "System.String" (fun () -> asmOf<string -> int> { ret })
refuses "not a function" (fun () -> asmOf<int> { ret })
