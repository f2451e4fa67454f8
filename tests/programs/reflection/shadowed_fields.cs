// A class may declare a field with the name of a private field of its base class in CoreLib. The runtime must still
// use the base's.
using System;
using System.IO;
using System.Reflection;
using System.Runtime.Loader;

class Context : AssemblyLoadContext
{
    public bool _isCollectible = true;

    protected override Assembly Load(AssemblyName name) => name.Name == "Absent" ? throw new Failure() : null;
}

class Failure : Exception
{
    public int _HResult = unchecked((int)0x80070002);  // would mean "file not found"
}

static class Program
{
    static void Main()
    {
        var context = new Context();
        Console.WriteLine(context.LoadFromAssemblyPath(typeof(Program).Assembly.Location).IsCollectible);
        try
        {
            context.LoadFromAssemblyName(new AssemblyName("Absent"));
        }
        catch (IOException failure)
        {
            Console.WriteLine($"{failure.GetType().Name} {failure.HResult:X}");
        }
    }
}
