using System;
using System.Collections.Generic;
using System.ComponentModel;
using System.Text.Json.Serialization;
using System.Xml.Serialization;

public enum Binding { Paperback, Hardcover }

public class Person
{
    [XmlAttribute("name"), JsonPropertyName("name")] public string Name { get; set; } = "An author";
}

/// <summary>Has members of the usual kinds, for reflection and the serialisers.</summary>
[Description("A book"), XmlRoot("book")]
public class Book
{
    public int Copies;

    [Description("On the cover")] public string Title { get; set; } = "A <title> & more";
    public int Pages { get; set; } = 320;
    public long Words { get; set; } = 90_000;
    public int? Edition { get; set; } = 2;
    public bool InPrint { get; set; } = true;
    public double Weight { get; set; } = 0.4;
    public decimal Cost { get; set; } = 12.50m;
    public Guid Key { get; set; } = Guid.NewGuid();
    public DateTime Published { get; set; } = DateTime.UtcNow;
    public Binding Binding { get; set; } = Binding.Hardcover;
    public Person? Editor { get; set; } = new();
    public List<Person> Authors { get; set; } = [new()];
    [XmlArrayItem("subject")] public List<string> Subjects { get; set; } = ["a", "b"];
    public int[] Chapters { get; set; } = [1, 20];
    [XmlIgnore] public Dictionary<string, string> Notes { get; set; } = new() { ["a"] = "b" };

    public string Cite(int page, string prefix = "p.") => $"{Title}, {prefix} {page}";
}
