namespace Kiln.FSharp

open System
open Kiln
open Kiln.X86

/// What a step of a block is given: the assembler, and a function that turns `arg 0` into its register.
type internal Step = Assembler -> Func<Register, Register> -> unit

/// The part of an `asm` block that has been read so far.
[<Sealed>]
type Block internal (reversed: Step list, abi: Abi option) =
    member internal _.Steps = List.rev reversed
    member internal _.Abi = abi
    member internal _.With(other: Abi) = Block(reversed, Some other)
    member internal _.Then(step: Assembler -> unit) = Block((fun code _ -> step code) :: reversed, abi)

    member internal _.Add(mnemonic: Mnemonic, operands: Operand[]) =
        let step (code: Assembler) resolve =
            code.Emit(mnemonic, operands |> Array.map (fun operand -> operand.Replace resolve))

        Block(step :: reversed, abi)
