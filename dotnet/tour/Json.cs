using System.Collections.Generic;
using System.Text.Json;
using System.Text.Json.Nodes;
using System.Text.Json.Serialization;

static class Json
{
    public static void Run()
    {
        var web = new JsonSerializerOptions(JsonSerializerDefaults.Web) { WriteIndented = true, Converters = { new JsonStringEnumConverter() } };
        foreach (JsonSerializerOptions options in new[] { JsonSerializerOptions.Default, web })
        {
            string text = JsonSerializer.Serialize(new Book(), options);
            Use(JsonSerializer.Deserialize<Book>(text, options), JsonSerializer.Deserialize<Dictionary<string, object>>(text, options));

            using JsonDocument document = JsonDocument.Parse(text);
            foreach (JsonProperty property in document.RootElement.EnumerateObject())
                Use(property.Name, property.Value.ToString(), document.RootElement.GetProperty(property.Name).ValueKind);

            JsonNode node = JsonNode.Parse(text)!;
            node["added"] = new JsonArray(1, "two", true);
            Use(node["added"]![0]!.GetValue<int>(), node.ToJsonString(options));
        }
    }
}
