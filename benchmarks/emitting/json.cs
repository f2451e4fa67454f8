// System.Text.Json on small messages, as a web service uses it. Constructors and properties are reached through
// dynamic methods. The argument is the number of rounds.
using System;
using System.Collections.Generic;
using System.Text.Json;

var options = new JsonSerializerOptions(JsonSerializerDefaults.Web);
var order = new Order { Customer = new("Ada Lovelace", "ada@example.com"), Placed = new DateTime(2020, 2, 3), Paid = true };
for (int i = 0; i < 12; i++) order.Lines.Add(new Line { Product = $"Product {i * 37}", Quantity = i + 1, Price = 2.25m * i });

long checksum = 0;
for (int round = int.Parse(args[0]); round > 0; round--)
{
    order.Id = round;
    byte[] message = JsonSerializer.SerializeToUtf8Bytes(order, options);
    Order copy = JsonSerializer.Deserialize<Order>(message, options)!;
    checksum += message.Length + copy.Id + copy.Lines[round % 12].Quantity + copy.Customer!.Name.Length;
}
Console.WriteLine(checksum);

sealed record Customer(string Name, string Email);

sealed class Line
{
    public string Product { get; set; } = "";
    public int Quantity { get; set; }
    public decimal Price { get; set; }
}

sealed class Order
{
    public int Id { get; set; }
    public Customer? Customer { get; set; }
    public DateTime Placed { get; set; }
    public bool Paid { get; set; }
    public List<Line> Lines { get; set; } = [];
}
