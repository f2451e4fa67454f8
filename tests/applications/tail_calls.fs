// Ten million frames would not fit on any stack.
module TailCalls

[<Struct>]
type Pair = { Low: int64; High: float }

let rec isEven n = if n = 0 then true else isOdd (n - 1)
and isOdd n = if n = 0 then false else isEven (n - 1)

let rec sumTo n (continuation: int64 -> int64) =
    if n = 0 then continuation 0L else sumTo (n - 1) (fun sum -> continuation (sum + int64 n))

let rec ping n (pair: Pair) = if n = 0 then pair else pong (n - 1) { pair with Low = pair.Low + 1L }
and pong n (pair: Pair) = if n = 0 then pair else ping (n - 1) { pair with High = pair.High + 0.5 }

let rec narrow n = if n = 0 then 0 else wide (n - 1) 1 2 3 4 5 6 7 8
and wide n a b c d e f g h = if n = 0 then a + b + c + d + e + f + g + h else narrow (n - 1)

type Shape =
    | Circle of radius: float
    | Square of side: int

[<EntryPoint>]
let main _ =
    printfn "%b %d %A" (isEven 10_000_001) (sumTo 1_000_000 id) (ping 10_000_000 { Low = 0L; High = 0.0 })
    printfn "%d" (narrow 10_000_001)
    printfn "%A" ([ Circle 1.5; Square 2 ] |> List.map (fun shape -> shape, None) |> Map.ofList)
    printfn "%d" (async { return seq { for i in 1..10 -> i * i } |> Seq.sum } |> Async.RunSynchronously)
    0
