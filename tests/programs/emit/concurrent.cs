// Several threads add types to one module while they run, and reflect on, those that it already has.
using System.Reflection;
using System.Reflection.Emit;

var module = AssemblyBuilder.DefineDynamicAssembly(new("Busy"), AssemblyBuilderAccess.Run).DefineDynamicModule("Busy");
var note = typeof(ObsoleteAttribute).GetConstructor([typeof(string)])!;
int wrong = 0;

void Work(int worker)
{
    var made = new List<Type>();
    for (int i = 0; i < 100; i++)
    {
        string name = $"T{worker}_{i}";
        var type = module.DefineType(name, TypeAttributes.Public);
        type.SetCustomAttribute(new(note, [name]));
        var il = type.DefineMethod("Name", MethodAttributes.Public | MethodAttributes.Static, typeof(string), []).GetILGenerator();
        il.Emit(OpCodes.Ldstr, name);
        il.Emit(OpCodes.Ret);
        made.Add(type.CreateType());

        Type earlier = made[i / 2];
        bool agrees = earlier.Name.Equals(earlier.GetMethod("Name")!.Invoke(null, null)) &&
                      earlier.GetCustomAttribute<ObsoleteAttribute>()!.Message == earlier.Name &&
                      earlier.Assembly.GetType(earlier.Name) == earlier;
        if (!agrees) Interlocked.Increment(ref wrong);
    }
}

Thread[] threads = [.. Enumerable.Range(0, 4).Select(worker => new Thread(() => Work(worker)))];
foreach (Thread thread in threads) thread.Start();
foreach (Thread thread in threads) thread.Join();
Console.WriteLine($"{module.GetTypes().Length} types, {wrong} wrong");
