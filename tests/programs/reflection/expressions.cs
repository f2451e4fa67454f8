// Expression trees, dynamic and compiled regular expressions, which on dotnet all generate code.
using System.Dynamic;
using System.Linq.Expressions;
using System.Text.RegularExpressions;

int offset = 10;
Expression<Func<Item, string>> describe = item => $"{item.Name.ToUpper()}:{item.Price * 2 + offset}";
Console.WriteLine(describe.Compile()(new Item("pen", 1.5m)));

var n = Expression.Parameter(typeof(int), "n");
var product = Expression.Variable(typeof(long), "product");
var done = Expression.Label(typeof(long));
var factorial = Expression.Lambda<Func<int, long>>(Expression.Block([product],
    Expression.Assign(product, Expression.Constant(1L)),
    Expression.TryCatch(
        Expression.Loop(Expression.IfThenElse(Expression.GreaterThan(n, Expression.Constant(1)),
            Expression.MultiplyAssignChecked(product, Expression.Convert(Expression.PostDecrementAssign(n), typeof(long))),
            Expression.Break(done, product)), done),
        Expression.Catch(typeof(OverflowException), Expression.Constant(-1L)))), n).Compile();
Console.WriteLine($"{factorial(20)} {factorial(21)}");

Item[] items = [new("b", 2), new("a", 3), new("c", 1)];
var query = items.AsQueryable().Where(i => i.Price > 1).OrderBy(i => i.Name).Select(i => new { i.Name, Double = i.Price * 2 });
Console.WriteLine(string.Join(" ", query));

dynamic value = 3;
Console.WriteLine(value + 4.5);
value = "text";
Console.WriteLine(value.Substring(1).Length + value[0]);
value = new List<int> { 1 };
value.Add(2);
foreach (var each in value) Console.WriteLine(Overloads.Kind(each) + Overloads.Kind(value));
dynamic bag = new ExpandoObject();
bag.Greet = (Func<string, string>)(name => "hello " + name);
Console.WriteLine(bag.Greet("you"));
Console.WriteLine(((dynamic)new Echo()).Anything(1, 2));
try { value.Missing(); } catch (Microsoft.CSharp.RuntimeBinder.RuntimeBinderException e) { Console.WriteLine(e.Message); }

// No Func or Action has these shapes.
dynamic digits = "42";
Console.WriteLine(int.TryParse(digits, out int parsed) + " " + parsed);
var counter = new Counter();
counter.Add((dynamic)5);
Console.WriteLine(counter.Total);
var cell = Expression.Parameter(typeof(int).MakeByRefType());
object[] arguments = [20];
Expression.Lambda(Expression.PreIncrementAssign(cell), cell).Compile().DynamicInvoke(arguments);
Console.WriteLine(arguments[0]);
var many = Enumerable.Range(0, 200).Select(_ => Expression.Parameter(typeof(long))).ToArray();
Console.WriteLine(Expression.Lambda(many[199], many).Compile().DynamicInvoke([.. Enumerable.Range(0, 200).Select(i => (object)(long)i)]));

var date = new Regex(@"(?<year>\d{4})-(?<month>\d\d)\b", RegexOptions.Compiled);
Console.WriteLine(date.Replace("from 2024-05 to 2025-11.", "${month}/${year}"));

var words = new Regex(@"(?i)\b(\w+)\s+\1\b|(?<=<)[^>]*?(?=>)|^(?>a+)(?:bc|de){2,}$", RegexOptions.Compiled | RegexOptions.Multiline);
Console.WriteLine(string.Join("|", words.Matches("The the <tag> größe GRÖßE\naabcde\nabc")));

struct Counter
{
    public int Total;
    public void Add(int amount) => Total += amount;
}

record Item(string Name, decimal Price);

static class Overloads
{
    public static string Kind(int value) => "int ";
    public static string Kind<T>(IEnumerable<T> value) => "sequence of " + typeof(T).Name;
}

class Echo : DynamicObject
{
    public override bool TryInvokeMember(InvokeMemberBinder binder, object?[]? args, out object? result)
    {
        result = $"{binder.Name}/{args!.Length}";
        return true;
    }
}
