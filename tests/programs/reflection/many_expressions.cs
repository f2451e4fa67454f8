// kiln compiles only so many expression trees, and interprets the rest.
using System.Linq.Expressions;

long sum = 0;
for (int i = 0; i < 2100; i++)
{
    ParameterExpression x = Expression.Parameter(typeof(int));
    sum += Expression.Lambda<Func<int, int>>(Expression.Multiply(x, Expression.Constant(i)), x).Compile()(3);
}
dynamic late = sum;
Console.WriteLine(late + 1);
