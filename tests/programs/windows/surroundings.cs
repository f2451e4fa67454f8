// The paths, lists and cultures that a program sees, and its children.
// system: windows
using System.Diagnostics;
using System.Globalization;
using System.Reflection;
using System.Runtime.InteropServices;

string own = typeof(Program).Assembly.Location, core = typeof(object).Assembly.Location;
Console.WriteLine($"{own == Path.GetFullPath(own)} {core == Path.GetFullPath(core)} {typeof(Console).Assembly.Location.Contains('/')}");
Console.WriteLine($"{AppContext.BaseDirectory == Path.GetDirectoryName(own) + '\\'} {RuntimeInformation.RuntimeIdentifier}");
string[] trusted = ((string)AppContext.GetData("TRUSTED_PLATFORM_ASSEMBLIES")!).Split(';');
Console.WriteLine($"{trusted.Contains(own)} {trusted.Contains(core)}");

DirectoryInfo folder = Directory.CreateTempSubdirectory("é漢😀");
string deep = Path.Combine([folder.FullName, .. Enumerable.Repeat(new string('d', 60), 5)]);
Directory.CreateDirectory(deep);
File.Copy(own, Path.Combine(deep, "copy.dll"));
Console.WriteLine(AssemblyName.GetAssemblyName(Path.Combine(deep, "copy.dll")).Name);
folder.Delete(true);

var german = new CultureInfo("de-DE");
Console.WriteLine($"{1234.5.ToString("N1", german)} {string.Compare("ä", "b", german, CompareOptions.None)} {(int)"i".ToUpper(new CultureInfo("tr-TR"))[0]:x}");
Console.WriteLine(TimeZoneInfo.FindSystemTimeZoneById("Tokyo Standard Time").BaseUtcOffset);

Environment.SetEnvironmentVariable("FROM_PARENT", "inherited");
using Process child = Process.Start(new ProcessStartInfo("cmd", "/c echo %from_parent%& exit 3") { RedirectStandardOutput = true })!;
Console.WriteLine((await child.StandardOutput.ReadToEndAsync()).Trim());
await child.WaitForExitAsync();
Console.WriteLine(child.ExitCode);
