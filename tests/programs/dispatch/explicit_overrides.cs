// MethodImpls and conflicts among defaults that C# cannot express.
// libraries: explicit_overrides_types.il
using System;

Console.WriteLine($"{new Replaced().First()} {Replaced.CallDirectly(new Replaced())}");
Console.WriteLine($"{new ReplacedHeir().First()} {Replaced.CallDirectly(new ReplacedHeir())}");
Console.WriteLine($"{new Chained().One()} {new Chained().Two()} {((Plain)new Chained()).Two()}");
Console.WriteLine($"{((IBox<int>)new TwoBoxes<int, int>()).Name()} {((IBox<int>)new TwoBoxes<long, int>()).Name()}");
Console.WriteLine(Outcome(Statics.CallReabstracted));

// A class for which the call is ambiguous does not spoil it for the others, however often it is seen there.
int answers = 0, conflicts = 0;
for (int i = 0; i < 3000; i++)
{
    string outcome = Outcome(() => Ask(i % 3 == 0 ? new LeftAndRight() : new OnlyLeft()));
    if (outcome == "left") answers++;
    if (outcome == "AmbiguousImplementationException") conflicts++;
}
Console.WriteLine($"{answers} {conflicts}");

static string Ask(ITop top) => top.Name();

static string Outcome(Func<string> call)
{
    try { return call(); }
    catch (Exception exception) { return exception.GetType().Name; }
}
