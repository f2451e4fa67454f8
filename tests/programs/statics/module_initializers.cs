// Every way into a library runs its module initialiser first. Each fresh copy of this assembly plays the library.
using System;
using System.Collections.Generic;
using System.IO;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using static System.Reflection.Emit.OpCodes;

public static class Log
{
    public static void Add(string text) => AppContext.SetData("log", $"{AppContext.GetData("log")} {text}");

    [ModuleInitializer]
    internal static void Initialize()
    {
        Add("module");
        if (AppContext.GetData("fail") != null) throw new FormatException();
        Plain.Size = 5;
    }
}

public class Plain
{
    public static int Size;
    [ThreadStatic] public static int PerThread;
    public const int Constant = 3;
    public int Own;
    public static int GetSize() => Size;
}

public class Precise
{
    public static int Size;
    static Precise() { Log.Add("class"); Size = Plain.Size + 1; }
    public static int GetSize() => Size;
}

public struct Value { public int Number; }
public struct PreciseValue { public int Number; static PreciseValue() => Log.Add("class"); }
public class Lazy { public static readonly int Size = Plain.Size + 2; }
public enum Colour { Red }
public class MarkAttribute : Attribute { public int Size = Plain.Size; }
[Mark] public class Marked;
public static class Native { [DllImport("libc")] public static extern int abs(int value); }

public static unsafe class Program
{
    static readonly byte[] image = File.ReadAllBytes(typeof(Program).Assembly.Location);
    static Assembly library;
    static Type Get(string name) => library.GetType(name);

    static void Show(string label, Func<object> use)
    {
        library = Assembly.Load(image);
        AppContext.SetData("log", "");
        object result = Try(use);
        Console.WriteLine($"{label}: {result} after{AppContext.GetData("log")}");
    }

    static object Try(Func<object> use)
    {
        try { return use(); } catch (Exception e) { return Chain(e); }
    }

    static string Chain(Exception e) => e == null ? "." : $"{e.GetType().Name} {Chain(e.InnerException)}";

    static int Run(Action<ILGenerator> body)
    {
        var method = new DynamicMethod("Run", typeof(int), []);
        body(method.GetILGenerator());
        method.GetILGenerator().Emit(Ret);
        return method.CreateDelegate<Func<int>>()();
    }

    static int Load(string type, string field) => Run(il => il.Emit(Ldsfld, Get(type).GetField(field)));
    static MethodInfo GetSize(string type) => Get(type).GetMethod("GetSize");
    public static int Generic<T>() => 1;

    static class Accessor<T>
    {
        [UnsafeAccessor(UnsafeAccessorKind.Field, Name = "_size")] static extern ref int Size(List<T> list);
        public static int Read() => Size(new());
    }

    static void Main()
    {
        Show("nothing", () => Get("Plain").GetField("Size").Name);
        Show("ldsfld", () => Load("Plain", "Size"));
        Show("thread static", () => Load("Plain", "PerThread"));
        Show("ldsfld with a class constructor", () => Load("Precise", "Size"));
        Show("ldsfld with an initialiser", () => Load("Lazy", "Size"));
        Show("ldsflda", () => Run(il => { il.Emit(Ldsflda, Get("Plain").GetField("Size")); il.Emit(Ldind_I4); }));
        Show("stsfld", () => Run(il =>
        {
            il.Emit(Ldc_I4_7);
            il.Emit(Stsfld, Get("Plain").GetField("Size"));
            il.Emit(Call, GetSize("Plain"));
        }));
        Show("field of a struct", () => Run(il =>
        {
            il.Emit(Ldloca, il.DeclareLocal(Get("Value")));
            il.Emit(Ldfld, Get("Value").GetField("Number"));
        }));
        Show("newarr", () => Run(il => { il.Emit(Ldc_I4_1); il.Emit(Newarr, Get("Value")); il.Emit(Ldlen); il.Emit(Conv_I4); }));
        Show("box", () => Run(il => { il.Emit(Ldc_I4_0); il.Emit(Box, Get("Colour")); il.Emit(Ldnull); il.Emit(Ceq); }));
        Show("ldtoken", () => Run(il => { il.Emit(Ldtoken, Get("Plain")); il.Emit(Pop); il.Emit(Ldc_I4_1); }));
        Show("ldftn", () => Run(il => { il.Emit(Ldftn, GetSize("Plain")); il.Emit(Pop); il.Emit(Ldc_I4_1); }));
        Show("P/Invoke", () => Run(il => { il.Emit(Ldc_I4_M1); il.Emit(Call, Get("Native").GetMethod("abs")); }));
        Show("GetValue", () => Get("Plain").GetField("Size").GetValue(null));
        Show("GetValue with a class constructor", () => Get("Precise").GetField("Size").GetValue(null));
        Show("GetValue of a constant", () => Get("Plain").GetField("Constant").GetValue(null));
        Show("SetValue", () => { Get("Plain").GetField("Size").SetValue(null, 7); return GetSize("Plain").Invoke(null, null); });
        Show("Invoke", () => GetSize("Precise").Invoke(null, null));
        Show("delegate", () => GetSize("Precise").CreateDelegate<Func<int>>()());
        Show("CreateDelegate alone", () => GetSize("Precise").CreateDelegate<Func<int>>() != null);
        Show("function pointer", () => ((delegate*<int>)GetSize("Precise").MethodHandle.GetFunctionPointer())());
        Show("GetFunctionPointer alone", () => GetSize("Precise").MethodHandle.GetFunctionPointer() != 0);
        Show("PrepareMethod", () => { RuntimeHelpers.PrepareMethod(GetSize("Plain").MethodHandle); return 1; });
        foreach (string type in new[] { "Plain", "Precise", "Value", "PreciseValue" })
        {
            Show($"Activator of {type}", () => Activator.CreateInstance(Get(type)) != null);
            Show($"uninitialised {type}", () => RuntimeHelpers.GetUninitializedObject(Get(type)) != null);
            Show($"RunClassConstructor of {type}", () => { RuntimeHelpers.RunClassConstructor(Get(type).TypeHandle); return 1; });
            Show($"array of {type}", () => Array.CreateInstance(Get(type), 1).Length);
        }
        Show("RunModuleConstructor", () => { RuntimeHelpers.RunModuleConstructor(library.ManifestModule.ModuleHandle); return 1; });
        Show("attribute", () => Get("MarkAttribute").GetField("Size").GetValue(Get("Marked").GetCustomAttribute(Get("MarkAttribute"))));
        Show("attribute data", () => Get("Marked").GetCustomAttributesData().Count > 0);
        Show("enum", () => Enum.Parse(Get("Colour"), "Red"));
        Show("argument of a method", () => typeof(Program).GetMethod("Generic").MakeGenericMethod(Get("Plain")).Invoke(null, null));
        Show("argument of a call", () => Run(il => il.Emit(Call, typeof(Program).GetMethod("Generic").MakeGenericMethod(Get("Value")))));
        Show("argument of a class", () => Activator.CreateInstance(typeof(List<>).MakeGenericType(Get("Plain"))) != null);
        Show("argument of an accessor", () => typeof(Accessor<>).MakeGenericType(Get("Value")).GetMethod("Read").Invoke(null, null));

        AppContext.SetData("fail", true);
        Show("failing ldsfld", () => $"{Try(() => Load("Precise", "Size"))} {Try(() => Load("Plain", "Size"))}");
        Show("failing GetValue", () => Get("Precise").GetField("Size").GetValue(null));
        Show("failing Invoke", () => GetSize("Precise").Invoke(null, null));
        Show("failing RunClassConstructor", () => { RuntimeHelpers.RunClassConstructor(Get("Precise").TypeHandle); return 1; });
    }
}
