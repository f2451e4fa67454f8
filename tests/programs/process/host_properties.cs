// What the host tells a program that has no deps.json.
string framework = Path.GetDirectoryName(typeof(object).Assembly.Location)!;
string Get(string name) => (AppContext.GetData(name) as string ?? "null")
    .Replace(framework, "FRAMEWORK").Replace(AppContext.BaseDirectory, "PROGRAM/");

foreach (string name in new[] { "FX_DEPS_FILE", "PROBING_DIRECTORIES", "NATIVE_DLL_SEARCH_DIRECTORIES", "PLATFORM_RESOURCE_ROOTS", "APP_PATHS" })
    Console.WriteLine($"{name}: {Get(name)}");
Console.WriteLine(Get("APP_CONTEXT_DEPS_FILES").Split(';')[^1]);
foreach (string path in Get("TRUSTED_PLATFORM_ASSEMBLIES").Split(Path.PathSeparator).Distinct().Order(StringComparer.Ordinal))
{
    if (!path.StartsWith($"FRAMEWORK{Path.DirectorySeparatorChar}") || path.Contains("System.Private.Core") || path.Contains("netstandard")) Console.WriteLine(path);
}
