// libraries: fault_blocks.il
// A fault handler runs only when an exception passes, and after the filters of its callers.

FaultBlocks.Run(() => Console.WriteLine("returns"), () => Console.WriteLine("wrong"));
try {
    FaultBlocks.Run(() => throw new InvalidOperationException("thrown"), () => Console.WriteLine("fault"));
} catch (Exception e) when (Say("filter")) {
    Console.WriteLine(e.Message);
}

static bool Say(string text) {
    Console.WriteLine(text);
    return true;
}
