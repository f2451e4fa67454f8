// Compiles expression trees, runs each until it is hot, and drops it. Prints the time and the resident memory.
using System.Diagnostics;
using System.Linq.Expressions;

int count = args.Length > 0 ? int.Parse(args[0]) : 100_000;
var clock = Stopwatch.StartNew();
long sum = 0;
for (int i = 1; i <= count; i++)
{
    ParameterExpression x = Expression.Parameter(typeof(long));
    Expression body = Expression.Add(Expression.Multiply(x, Expression.Constant((long)i)), Expression.Constant(1L));
    Func<long, long> function = Expression.Lambda<Func<long, long>>(body, x).Compile();
    for (int call = 0; call < 1000; call++) sum += function(call);
    if (i % (count / 10) == 0) Console.WriteLine($"{i} {clock.Elapsed.TotalSeconds:F2} s {Environment.WorkingSet >> 20} MiB");
}
Console.WriteLine($"sum {sum}");
