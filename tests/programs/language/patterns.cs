// Patterns, records, tuples and user-defined operators.
abstract record Expression;
sealed record Number(double Value) : Expression;
sealed record Variable(string Name) : Expression;
sealed record Binary(char Operator, Expression Left, Expression Right) : Expression;
readonly record struct Money(long Cents)
{
    public static implicit operator Money(int whole) => new(whole * 100L);
    public static Money operator +(Money a, Money b) => new(a.Cents + b.Cents);
    public static Money operator checked +(Money a, Money b) => new(checked(a.Cents + b.Cents));
}

static class Program
{
    static Expression Simplify(Expression e) => e is not Binary b ? e : (b.Operator, Simplify(b.Left), Simplify(b.Right)) switch
    {
        ('+', Number(0), var x) => x,
        ('*', Number(0), _) or ('*', _, Number { Value: 0 }) => new Number(0),
        ('+', Number(var x), Number(var y)) => new Number(x + y),
        ('-', var x, var y) when x == y => new Number(0),
        var (_, left, right) => b with { Left = left, Right = right },
    };

    static string Classify(object? o) => o switch
    {
        null => "null",
        int and (< 0 or > 99) => "far",
        int or long => "integer",
        double.NaN => "nan",
        char and >= 'a' and <= 'z' => "letter",
        string { Length: 0 } or int[] and [] => "empty",
        string and [var first, .., var last] => $"{first}..{last}",
        int[] and [1, .. var middle, _] => "one then " + middle.Length,
        DayOfWeek.Monday => "monday",
        (int a, string b) => b + a,
        Money(> 100) money => "rich " + money.Cents,
        IComparable => "comparable",
        _ => "other",
    };

    static void Main()
    {
        Expression x = new Variable("x");
        Console.WriteLine(Simplify(new Binary('*', new Binary('+', new Binary('-', x, new Variable("x")), x), new Binary('+', new Number(1), new Number(2)))));
        foreach (object? o in (object?[])[null, -1, 5, 5L, double.NaN, 'q', 'Q', "", new int[0], "word", new[] { 1, 2, 3, 4 }, DayOfWeek.Monday, (1, "t"), (Money)2, (Money)1])
            Console.WriteLine(Classify(o));
        Money? none = null, some = 3;
        var wide = (1, 2L, 3.5, "4", '5', (byte)6, 7f, 8m, (9, 10));
        Console.WriteLine($"{none + some == null} {some + 1} {wide} {wide == wide with { Item1 = 0 }} {new { A = 1, B = "b" }} {new { A = 1 }.Equals(new { A = 1 })}");
        try { Console.WriteLine(checked(new Money(long.MaxValue) + 1)); } catch (OverflowException) { Console.WriteLine("overflow"); }
    }
}
