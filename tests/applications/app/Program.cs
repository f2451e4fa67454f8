using System.Globalization;
using System.Reflection;
using System.Runtime.InteropServices;

Console.WriteLine($"{AppContext.GetData("App.Greeting")} {string.Join('+', args)} {File.Exists(Path.Combine(AppContext.BaseDirectory, "app.deps.json"))}");
Console.WriteLine(Newtonsoft.Json.JsonConvert.SerializeObject(await Shapes.Largest([new(1, 2), new(3, 4), new(2, 2)])));
Console.WriteLine($"{Shapes.Name(CultureInfo.InvariantCulture)} {Shapes.Name(new CultureInfo("de-AT"))}");
Console.WriteLine($"{Platform.Describe()} {RuntimeInformation.RuntimeIdentifier} {Assembly.Load("System.Formats.Tar").GetName().Version}");
Console.WriteLine($"{Names("APP_CONTEXT_DEPS_FILES", ';', "")} {Names("TRUSTED_PLATFORM_ASSEMBLIES", ':', "ar")}");
return 7;

static string Names(string property, char separator, string ending) => string.Join(',', ((string)AppContext.GetData(property)).Split(separator)
    .Where(File.Exists).Select(Path.GetFileNameWithoutExtension).Where(name => name.EndsWith(ending)).Order(StringComparer.Ordinal));
