// references: System.CommandLine.dll
using System;
using System.CommandLine;
using System.Linq;
using System.Threading.Tasks;

var count = new Option<int>("--count", "-n") { Description = "How many times", DefaultValueFactory = _ => 1 };
var day = new Option<DayOfWeek?>("--day") { Description = "When", HelpName = "day" };
var words = new Argument<string[]>("words") { Description = "What to say" };
var say = new Command("say", "Says words") { count, day, words };
say.SetAction(async (parsed, token) =>
{
    await Task.Yield();
    for (int i = 0; i < parsed.GetValue(count); i++) Console.WriteLine($"{string.Join("+", parsed.GetValue(words)!)} {parsed.GetValue(day)}");
    return parsed.GetValue(count);
});
var root = new RootCommand("A test") { say };

foreach (var line in new[] { "say -n 2 --day friday \"two words\" three", "say --count many", "say --help", "sya" })
{
    var parsed = root.Parse(line);
    foreach (var error in parsed.Errors) Console.WriteLine(error.Message);
    if (parsed.Errors.Count == 0) Console.WriteLine(await parsed.InvokeAsync());
}
Console.WriteLine(string.Join(" ", root.Parse("say --day s").GetCompletions().Select(item => item.Label)));
