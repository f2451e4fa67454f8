using System.IO;
using System.Linq;
using System.Xml;
using System.Xml.Linq;
using System.Xml.Serialization;

static class Xml
{
    public static void Run()
    {
        var serializer = new XmlSerializer(typeof(Book));
        var bytes = new MemoryStream();
        var writer = new StringWriter();
        serializer.Serialize(bytes, new Book());
        serializer.Serialize(writer, new Book());
        string text = writer.ToString();
        Use(serializer.Deserialize(new MemoryStream(bytes.ToArray())), serializer.Deserialize(new StringReader(text)));

        using (XmlReader reader = XmlReader.Create(new StringReader(text), new() { IgnoreWhitespace = true }))
        {
            while (reader.Read()) Use(reader.Name, reader.Value, reader.GetAttribute("name"));
        }

        var document = new XmlDocument();
        document.LoadXml(text);
        document.DocumentElement!.AppendChild(document.CreateElement("added"))!.InnerText = "text";
        foreach (XmlElement found in document.SelectNodes("//Person[@name]")!) Use(found.GetAttribute("name"));
        Use(document.OuterXml);

        XElement root = XDocument.Parse(text).Root!;
        root.Add(new XElement("added", new XAttribute("count", 1), "text"), new XComment("a comment"));
        Use(root.Descendants("Person").Select(each => (string?)each.Attribute("name")).ToList(), root.Element("Title")!.Value, root.ToString());
    }
}
