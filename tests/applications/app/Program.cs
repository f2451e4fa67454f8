using System.Globalization;

Console.WriteLine($"{AppContext.GetData("App.Greeting")} {string.Join('+', args)} {File.Exists(Path.Combine(AppContext.BaseDirectory, "app.deps.json"))}");
Console.WriteLine(Newtonsoft.Json.JsonConvert.SerializeObject(await Shapes.Largest([new(1, 2), new(3, 4), new(2, 2)])));
Console.WriteLine($"{Shapes.Name(CultureInfo.InvariantCulture)} {Shapes.Name(new CultureInfo("de-AT"))}");
return 7;
