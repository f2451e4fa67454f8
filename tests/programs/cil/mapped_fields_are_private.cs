// libraries: mapped_data.il
// not on dotnet: it shares one mapping between all the loads of a file
using System.Runtime.Loader;

string path = typeof(Mapped).Assembly.Location;
byte[] before = File.ReadAllBytes(path);
Mapped.Low = 3;
var again = new AssemblyLoadContext("again").LoadFromAssemblyPath(path);
Console.WriteLine($"{Mapped.Low} here, {again.GetType("Mapped")!.GetField("Low")!.GetValue(null)} in another load");
Console.WriteLine($"the file is unchanged: {before.SequenceEqual(File.ReadAllBytes(path))}");
