// libraries: not_wrapping.il declines_wrapping.cs
// A thrown object that is no exception is wrapped for the handlers of this assembly, and not for its libraries'.
using System.Runtime.CompilerServices;

Action[] throwers = [
    () => NotWrapping.Throw("text"),
    () => NotWrapping.Throw(42),
    () => throw new RuntimeWrappedException("wrapped by hand"),
    () => throw new FormatException(),
];
foreach (Action thrower in throwers) {
    Show("catch object", () => NotWrapping.Catch<object>(thrower));
    Show("catch string", () => NotWrapping.Catch<string>(thrower));
    Show("catch Exception", () => NotWrapping.Catch<Exception>(thrower));
    Show("catch RuntimeWrappedException", () => NotWrapping.Catch<RuntimeWrappedException>(thrower));
    Show("C#", () => DeclinesWrapping.Catch(thrower));
    object? filtered = null, caught = null;
    Show("rethrow", () => { NotWrapping.FilterAndRethrow(thrower, ref filtered, ref caught); return null; });
    Console.WriteLine($"filtered {Describe(filtered)}, caught {Describe(caught)}\n");
}

static string Describe(object? thrown) => thrown switch {
    RuntimeWrappedException wrapper => $"wrapped '{wrapper.WrappedException}'",
    Exception => thrown.GetType().Name,
    _ => $"'{thrown}'",
};

static void Show(string name, Func<object?> run) {
    try {
        Console.WriteLine($"{name}: gives {Describe(run())}");
    } catch (Exception e) {
        Console.WriteLine($"{name}: lets {Describe(e)} pass");
    }
}
