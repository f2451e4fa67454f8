namespace Kiln.FSharp

open System
open System.Reflection
open Kiln
open Kiln.X86

/// Reads the type of an F# function, and makes a function of that type from a block.
module internal Typed =
    let rec private split (signature: Type) =
        if signature.IsGenericType && signature.GetGenericTypeDefinition() = typedefof<obj -> obj> then
            let parameters, result = split signature.GenericTypeArguments[1]
            signature.GenericTypeArguments[0] :: parameters, result
        else
            [], signature

    let private shapeOf (value: Type) =
        if not (Shapes.CanPass value) then
            raise (KilnException $"machine code cannot take or return a {value}: use numbers, nativeint or plain structs")

        Shapes.Of(value, Runtime.CompilerServices.RuntimeHelpers.SizeOf value.TypeHandle)

    let make (signature: Type) (block: Block) : obj =
        let declared, result = split signature

        if declared.IsEmpty then
            raise (KilnException $"{signature} is not a function type, such as int -> int -> int")

        let parameters = if declared = [ typeof<unit> ] then [] else declared
        let hasResult = result <> typeof<unit>
        let shapes = parameters |> List.map shapeOf |> List.toArray
        let resultShape = if hasResult then shapeOf result else Native.Shape()
        let abi = defaultArg block.Abi (if OperatingSystem.IsWindows() then Abi.Win64 else Abi.SysV)
        let namesArguments = ref false

        let resolve (register: Register) =
            if register.Kind <> Register.Class.Argument then
                register
            else
                namesArguments.Value <- true
                Shapes.RegisterOf(int register.Number, shapes, resultShape, abi)

        use code = new Assembler()

        for step in block.Steps do
            step code (Func<_, _> resolve)

        let name = $"""{if hasResult then "Function" else "Procedure"}{parameters.Length}"""
        let types = List.toArray (if hasResult then parameters @ [ result ] else parameters)

        match typeof<Curried>.GetMethod(name, BindingFlags.Static ||| BindingFlags.NonPublic) with
        | null -> raise (KilnException $"a function of {parameters.Length} arguments is too long")
        | curry ->
            let closed = if types.Length = 0 then curry else curry.MakeGenericMethod types
            // Without either, the text may show a convention of its own.
            let chosen = if block.Abi.IsSome || namesArguments.Value then Nullable abi else Nullable()
            closed.Invoke(null, BindingFlags.DoNotWrapExceptions, null, [| code; chosen |], null)

/// The builder of `asm { }`. Each instruction is a keyword, and the block's value is a function of this type.
[<Sealed>]
type AsmBuilder<'Function>() =
    inherit Instructions()

    member _.Yield(_: unit) = Block([], None)
    member _.Run(block: Block) = Typed.make typeof<'Function> block :?> 'Function

    /// The convention that the code is written for; by default the host's.
    [<CustomOperation("abi")>]
    member _.Abi(block: Block, abi: Abi) = block.With abi

    /// Names the next byte. A string stands for the label of that name.
    [<CustomOperation("label")>]
    member _.Label(block: Block, label: Label) = block.Then(fun code -> code.Bind label)

    /// Intel-syntax text, whose labels are local to it.
    [<CustomOperation("text")>]
    member _.Text(block: Block, text: string) = block.Then(fun code -> code.Parse text)

    /// Gives the assembler to a function, for loops and whatever else a block cannot say.
    [<CustomOperation("emit")>]
    member _.Emit(block: Block, write: Assembler -> unit) = block.Then write

    [<CustomOperation("lock")>]
    member _.Lock(block: Block) = block.Then(fun code -> ignore (code.lock ()))

    [<CustomOperation("rep")>]
    member _.Rep(block: Block) = block.Then(fun code -> ignore (code.rep ()))

    [<CustomOperation("repe")>]
    member _.Repe(block: Block) = block.Then(fun code -> ignore (code.repe ()))

    [<CustomOperation("repne")>]
    member _.Repne(block: Block) = block.Then(fun code -> ignore (code.repne ()))

    [<CustomOperation("align")>]
    member _.Align(block: Block, boundary: int) = block.Then(fun code -> code.Align boundary)

    [<CustomOperation("db")>]
    member _.Db(block: Block, [<ParamArray>] values: Operand[]) = block.Then(fun code -> Array.iter code.db values)

    [<CustomOperation("dw")>]
    member _.Dw(block: Block, [<ParamArray>] values: Operand[]) = block.Then(fun code -> Array.iter code.dw values)

    [<CustomOperation("dd")>]
    member _.Dd(block: Block, [<ParamArray>] values: Operand[]) = block.Then(fun code -> Array.iter code.dd values)

    [<CustomOperation("dq")>]
    member _.Dq(block: Block, [<ParamArray>] values: Operand[]) = block.Then(fun code -> Array.iter code.dq values)

[<AutoOpen>]
module Asm =
    /// A block that takes nothing and returns rax.
    let asm = AsmBuilder<unit -> uint64>()

    /// A block of any curried type of plain values, as in `asmOf<int -> float -> float> { ... }`.
    let asmOf<'Function> = AsmBuilder<'Function>()

    /// The register in which the block's argument of this index arrives, as wide as its type. The first is `arg 0`.
    let arg (index: int) =
        if index < 0 || index > 255 then
            raise (KilnException $"there is no argument {index}")

        Register(Register.Class.Argument, byte index)
