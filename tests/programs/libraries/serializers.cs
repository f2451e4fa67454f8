// The framework's own users of reflection: serialisers, converters, validation and resources.
using System.ComponentModel;
using System.ComponentModel.DataAnnotations;
using System.Data;
using System.Runtime.Serialization;
using System.Text.Json;
using System.Text.Json.Serialization;
using System.Xml;
using System.Xml.Serialization;

var book = new Book { Title = "Größe", Year = 1990, Format = Format.Paper, Parts = [new Chapter { Pages = 3 }, new Part()] };

string json = JsonSerializer.Serialize(book, JsonSerializerOptions.Web);
Console.WriteLine($"{json} {JsonSerializer.Deserialize<Book>(json, JsonSerializerOptions.Web)}");
Console.WriteLine(JsonSerializer.Deserialize<Dictionary<Format, Point[]>>("""{"Screen": [{"X": 1, "Y": null}]}""")![Format.Screen][0]);

var xml = new StringWriter();
var serializer = new XmlSerializer(typeof(Book));
serializer.Serialize(xml, book);
Console.WriteLine($"{xml}\n{serializer.Deserialize(new StringReader(xml.ToString()))}");

var contract = new StringWriter();
using (var writer = XmlWriter.Create(contract)) new DataContractSerializer(typeof(Book)).WriteObject(writer, book);
Console.WriteLine(new DataContractSerializer(typeof(Book)).ReadObject(XmlReader.Create(new StringReader(contract.ToString()))));

foreach (PropertyDescriptor property in TypeDescriptor.GetProperties(book).Sort())
    Console.WriteLine($"{property.DisplayName} {property.Converter.GetType().Name} {property.Converter.ConvertToInvariantString(property.GetValue(book))}");
var problems = new List<ValidationResult>();
Validator.TryValidateObject(book, new ValidationContext(book), problems, validateAllProperties: true);
Console.WriteLine(problems.Single());

var table = new DataTable { Columns = { { "n", typeof(int) }, { "twice", typeof(decimal), "n * 2" } }, Rows = { { 2 }, { 5 } } };
Console.WriteLine(table.Compute("Sum(twice)", "n > 1"));

public enum Format { Screen, Paper }
public record struct Point(int X, double? Y);

[JsonDerivedType(typeof(Chapter), "chapter"), XmlInclude(typeof(Chapter)), KnownType(typeof(Chapter))]
public class Part { }
public class Chapter : Part { [XmlAttribute] public int Pages { get; set; } }

public class Book
{
    [DisplayName("Name")] public string? Title { get; set; }
    [Range(2000, 2100)] public int Year { get; set; }
    [JsonConverter(typeof(JsonStringEnumConverter))] public Format Format { get; set; }
    public List<Part> Parts { get; set; } = [];
    public override string ToString() => $"{Title} {Year} {Format} {string.Join(",", Parts)}";
}
