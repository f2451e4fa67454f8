// references: Newtonsoft.Json.dll
using System;
using System.Collections.Generic;
using System.Linq;
using Newtonsoft.Json;
using Newtonsoft.Json.Converters;
using Newtonsoft.Json.Linq;

Console.OutputEncoding = new System.Text.UTF8Encoding(false);
var order = new Order(7)
{
    Placed = new DateTime(2024, 5, 6, 7, 8, 9, DateTimeKind.Utc),
    State = State.Shipped,
    Lines = [new() { Name = "pën", Price = 1.25m }, new Gift { Name = "card", Message = "hi\n" }],
    Tags = { ["size"] = (2, 3) },
};
var settings = new JsonSerializerSettings { TypeNameHandling = TypeNameHandling.Auto, NullValueHandling = NullValueHandling.Ignore };
string json = JsonConvert.SerializeObject(order, Formatting.Indented, settings);
Console.WriteLine(json);
var copy = JsonConvert.DeserializeObject<Order>(json, settings)!;
Console.WriteLine($"{copy.Id} {copy.Lines[1].GetType()} {JsonConvert.SerializeObject(copy, Formatting.Indented, settings) == json}");

var document = JObject.Parse(json);
Console.WriteLine(string.Join(",", document.SelectTokens("$.Lines[?(@.Price > 1)].Name")));
dynamic loose = document;
Console.WriteLine((int)loose.id + 1);
Console.WriteLine(JsonConvert.DeserializeAnonymousType("{'A':[1,2]}", new { A = new int[0] })!.A.Sum());
try { JsonConvert.DeserializeObject<Order>("{'Lines': [{'Price': 'x'}]}"); } catch (JsonException e) { Console.WriteLine(e.Message); }

enum State { Open, Shipped }
class Line { public string? Name; public decimal? Price { get; set; } }
class Gift : Line { public string? Message { get; init; } }

class Order(int id)
{
    [JsonProperty("id")] public int Id { get; } = id;
    public DateTime Placed { get; set; }
    [JsonConverter(typeof(StringEnumConverter))] public State State { get; set; }
    public List<Line> Lines { get; set; } = [];
    public Dictionary<string, (int, int)> Tags { get; } = [];
    [JsonIgnore] public int Hidden => throw new InvalidOperationException();
}
