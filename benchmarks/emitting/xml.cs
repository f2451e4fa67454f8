// XmlSerializer, which emits a reader and a writer class for its types. The argument is the number of rounds.
using System;
using System.Collections.Generic;
using System.IO;
using System.Xml.Serialization;

var serializer = new XmlSerializer(typeof(Order));
var order = new Order { Customer = new() { Name = "Ada Lovelace", Email = "ada@example.com" }, Placed = new DateTime(2020, 2, 3) };
for (int i = 0; i < 12; i++) order.Lines.Add(new Line { Product = $"Product {i * 37}", Quantity = i + 1, Price = 2.25m * i });

long checksum = 0;
for (int round = int.Parse(args[0]); round > 0; round--)
{
    order.Id = round;
    order.State = (State)(round % 3);
    var writer = new StringWriter();
    serializer.Serialize(writer, order);
    string message = writer.ToString();
    var copy = (Order)serializer.Deserialize(new StringReader(message))!;
    checksum += message.Length + copy.Id + copy.Lines[round % 12].Quantity + (int)copy.State;
}
Console.WriteLine(checksum);

public enum State { Open, Paid, Shipped }

public sealed class Customer
{
    public string Name { get; set; } = "";
    public string Email { get; set; } = "";
}

public sealed class Line
{
    [XmlAttribute] public string Product { get; set; } = "";
    public int Quantity { get; set; }
    public decimal Price { get; set; }
}

public sealed class Order
{
    [XmlAttribute] public int Id { get; set; }
    public Customer? Customer { get; set; }
    public DateTime Placed { get; set; }
    public State State { get; set; }
    public List<Line> Lines { get; set; } = [];
}
