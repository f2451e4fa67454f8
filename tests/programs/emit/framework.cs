// The parts of the framework that emit, and whose behaviour differs where they cannot.
using System.Linq.Expressions;
using System.Reflection;
using System.Text.Json;
using System.Xml;
using System.Xml.Serialization;
using System.Xml.Xsl;

// A tree with a span in it can be compiled but not interpreted, however many came before it.
int[] ids = [1, 2, 3];
Expression<Func<bool>> tree = () => ids.Contains(3);
Console.WriteLine(Enumerable.Range(0, 2100).Count(_ => tree.Compile()()));

Type wide = Expression.GetDelegateType([.. Enumerable.Repeat(typeof(object), 20)]);
Console.WriteLine($"generic: {wide.IsGenericType}, parameters: {wide.GetMethod("Invoke")!.GetParameters().Length}");

// A constructor's exception reaches the caller unwrapped.
try { JsonSerializer.Deserialize<Age>("""{"Years":-1}"""); }
catch (Exception error) { Console.WriteLine(error.GetType().Name); }

ICalculator calculator = DispatchProxy.Create<ICalculator, Logger>();
int total = 1;
calculator.Add(ref total, 2);
Console.WriteLine($"{total} {calculator.Echo("text")} {calculator.Echo(2.5)}");

var serializer = new XmlSerializer(typeof(Order));
var xml = new StringWriter();
serializer.Serialize(xml, new Order { Id = 7, Items = ["nut", "bolt"] });
Console.WriteLine(((Order)serializer.Deserialize(new StringReader(xml.ToString()))!).Items[1]);

var transform = new XslCompiledTransform();
transform.Load(XmlReader.Create(new StringReader("""
    <stylesheet version="1.0" xmlns="http://www.w3.org/1999/XSL/Transform">
      <output method="text"/>
      <template match="Order"><for-each select="Items/*"><sort/><value-of select="concat(position(), ., ../../@Id, ' ')"/></for-each></template>
    </stylesheet>
    """)));
var text = new StringWriter();
transform.Transform(XmlReader.Create(new StringReader(xml.ToString())), null, text);
Console.WriteLine(text.ToString().Trim());

public class Age
{
    public int Years { get; }
    public Age(int years) { ArgumentOutOfRangeException.ThrowIfNegative(years); Years = years; }
}

public class Order
{
    [XmlAttribute] public int Id;
    public List<string> Items = [];
}

interface ICalculator
{
    void Add(ref int total, int amount);
    T Echo<T>(T value);
}

class Logger : DispatchProxy
{
    protected override object? Invoke(MethodInfo? method, object?[]? arguments)
    {
        Console.WriteLine(method);
        if (method!.Name == "Add") arguments![0] = (int)arguments[0]! + (int)arguments[1]!;
        return method.Name == "Add" ? null : arguments![0];
    }
}
