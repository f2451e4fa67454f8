// references: Spectre.Console.dll
using System;
using System.IO;
using Spectre.Console;

Console.OutputEncoding = new System.Text.UTF8Encoding(false);
var output = new StringWriter();
var console = AnsiConsole.Create(new AnsiConsoleSettings
{
    Ansi = AnsiSupport.Yes, ColorSystem = ColorSystemSupport.Standard, Out = new AnsiConsoleOutput(output),
    Enrichment = new ProfileEnrichment { UseDefaultEnrichers = false },
});
console.Profile.Width = 50;
console.Profile.Capabilities.Unicode = true;

var table = new Table().RoundedBorder().AddColumn("[bold]Name[/]").AddColumn(new TableColumn("Size").RightAligned());
table.AddRow("größe 日本", "12").AddRow("a rather long cell that has to be wrapped over lines", "[red]3456[/]");
console.Write(table);
var tree = new Tree("root");
tree.AddNode("branch").AddNode(new Panel("leaf").Header("note"));
console.Write(tree);
console.Write(new BarChart().Width(30).AddItem("a", 3, Color.Green).AddItem("b", 9, Color.Blue));
console.Write(new FigletText("kiln"));
try { console.Markup("[nocolour]x[/]"); } catch (InvalidOperationException e) { console.WriteLine(e.Message); }
Console.Write(output.ToString().Replace("\e", "^"));
