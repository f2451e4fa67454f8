// An assembly that is built with RunAndCollect lives as long as its objects, and keeps alive those that it refers to.
// stack-sensitive
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;

static class Program
{
    static object held;

    static Type Define(string name, AssemblyBuilderAccess access, Type parent)
    {
        TypeBuilder type = AssemblyBuilder.DefineDynamicAssembly(new AssemblyName(name), access).DefineDynamicModule(name)
            .DefineType(name, TypeAttributes.Public, parent);
        FieldBuilder count = type.DefineField("count", typeof(int), FieldAttributes.Static);
        ILGenerator il = type.DefineMethod("GetHashCode", MethodAttributes.Public | MethodAttributes.Virtual, typeof(int), []).GetILGenerator();
        il.Emit(OpCodes.Ldsfld, count);
        il.Emit(OpCodes.Ldc_I4_1);
        il.Emit(OpCodes.Add);
        il.Emit(OpCodes.Dup);
        il.Emit(OpCodes.Stsfld, count);
        il.Emit(OpCodes.Ret);
        return type.CreateType();
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static WeakReference[] Build()
    {
        Type parent = Define("Parent", AssemblyBuilderAccess.RunAndCollect, typeof(object));
        Type child = Define("Child", AssemblyBuilderAccess.RunAndCollect, parent);
        Type unused = Define("Unused", AssemblyBuilderAccess.RunAndCollect, parent);
        Type lasting = Define("Lasting", AssemblyBuilderAccess.Run, typeof(object));
        Console.WriteLine($"collectible: {child.IsCollectible} {lasting.IsCollectible}");
        try { Define("Refused", AssemblyBuilderAccess.Run, parent); }
        catch (NotSupportedException e) { Console.WriteLine(e.Message); }
        held = Activator.CreateInstance(child);
        return [new(parent), new(child), new(unused), new(lasting)];
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void RunHotAndDrop()
    {
        long sum = 0;
        for (int i = 0; i < 3000; i++) sum += held.GetHashCode();
        Console.WriteLine(sum);
        held = null;
    }

    static void Show(WeakReference[] types)
    {
        for (int i = 0; i < 6; i++)
        {
            GC.Collect();
            GC.WaitForPendingFinalizers();
        }
        Console.WriteLine(string.Join(" ", types.Select(each => each.IsAlive)));
    }

    static void Main()
    {
        WeakReference[] types = Build();
        Show(types);
        RunHotAndDrop();
        Show(types);
    }
}
