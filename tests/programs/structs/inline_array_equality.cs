// The built-in Equals and GetHashCode would see only an inline array's first element, so they refuse it.
using System.Runtime.CompilerServices;

Pair first = new(), second = new();
second[1] = 5;
Show(() => first.Equals(second));
Show(() => first.GetHashCode());
Show(() => new Holder { Items = first }.Equals(new Holder { Items = second }));

static void Show(Func<object> action)
{
    try { Console.WriteLine(action()); }
    catch (NotSupportedException error) { Console.WriteLine(error.Message); }
}

[InlineArray(2)] struct Pair { int element; }
struct Holder { public Pair Items; }
