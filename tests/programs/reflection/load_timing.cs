// When a missing dependency is asked for, and that it is asked for again after a failure.
using System;
using System.IO;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Runtime.Loader;
using static System.Reflection.Emit.OpCodes;

static class Program
{
    const MethodAttributes Static = MethodAttributes.Public | MethodAttributes.Static;
    static Type dep;
    static bool supplied;
    static int requests;

    static Type Build(string name, Action<TypeBuilder> fill, Type parent = null)
    {
        var assembly = new PersistedAssemblyBuilder(new AssemblyName(name), typeof(object).Assembly);
        TypeBuilder type = assembly.DefineDynamicModule(name).DefineType(name, TypeAttributes.Public | TypeAttributes.Sealed, parent);
        fill(type);
        type.CreateType();
        var stream = new MemoryStream();
        assembly.Save(stream);
        return Assembly.Load(stream.ToArray()).GetType(name);
    }

    static MethodBuilder Define(TypeBuilder type, string name, Type[] parameters, Action<ILGenerator> body,
                                MethodAttributes attributes = Static)
    {
        MethodBuilder method = type.DefineMethod(name, attributes, typeof(int), parameters);
        body(method.GetILGenerator());
        method.GetILGenerator().Emit(Ret);
        return method;
    }

    static void CallHook(ILGenerator il)
    {
        il.Emit(Ldarg_1);
        il.Emit(Callvirt, typeof(Action).GetMethod("Invoke"));
    }

    static string Try(Func<int> call)
    {
        try { return call().ToString(); } catch (Exception e) { return e.GetType().Name; }
    }

    // Makes `static int Run(bool uses, Action hook)`, in an assembly that has not seen Dep.
    static Func<bool, Action, int> User(Action<TypeBuilder, ILGenerator> body, Type parent = null, bool optimized = false)
    {
        supplied = false;
        Type user = Build("User", type =>
        {
            MethodBuilder run = Define(type, "Run", [typeof(bool), typeof(Action)], il => body(type, il));
            if (optimized) run.SetImplementationFlags(MethodImplAttributes.AggressiveOptimization);
        }, parent);
        requests = 0;
        return user.GetMethod("Run").CreateDelegate<Func<bool, Action, int>>();
    }

    static void IfUsed(ILGenerator il, Action use)
    {
        Label used = il.DefineLabel();
        il.Emit(Ldarg_0);
        il.Emit(Brtrue, used);
        il.Emit(Ldc_I4_0);
        il.Emit(Ret);
        il.MarkLabel(used);
        use();
    }

    // The method itself names Dep, so it cannot start until Dep is there.
    static void Retried(string label, Action<ILGenerator> use)
    {
        var run = User((_, il) => { CallHook(il); IfUsed(il, () => use(il)); });
        int started = 0;
        string before = $"{Try(() => run(false, () => started++))} {Try(() => run(true, () => started++))}";
        supplied = true;
        Console.WriteLine($"{label}: {before}, started {started}, then {Try(() => run(true, () => { }))}");
    }

    // Only a callee needs Dep, so nothing asks for it before that call.
    static void Deferred(string label, Action<TypeBuilder, ILGenerator> use)
    {
        var run = User((type, il) => { CallHook(il); IfUsed(il, () => use(type, il)); });
        for (int i = 0; i < 1000; i++) run(false, () => { });
        int early = requests;
        string missing = Try(() => run(true, () => { }));
        Console.WriteLine($"{label}: {early} early, {missing}, then {Try(() => run(true, () => supplied = true))}");
    }

    static void Unneeded(string label, Action<TypeBuilder, ILGenerator> body, Type parent = null)
    {
        foreach (bool optimized in new[] { false, true })
        {
            var run = User(body, parent, optimized);
            string result = null;
            for (int i = 0; i < 5; i++) result = Try(() => run(true, null));
            Console.WriteLine($"{label}: {result} after {requests} requests");
        }
    }

    static void Main()
    {
        dep = Build("Dep", type =>
        {
            type.DefineField("Value", typeof(int), FieldAttributes.Public | FieldAttributes.Static);
            type.DefineDefaultConstructor(MethodAttributes.Public);
            Define(type, "Answer", [], il => il.Emit(Ldc_I4, 42));
        });
        FieldInfo value = dep.GetField("Value");
        value.SetValue(null, 9);
        AppDomain.CurrentDomain.AssemblyResolve += (_, _) => { requests++; return supplied ? dep.Assembly : null; };

        Retried("call", il => il.Emit(Call, dep.GetMethod("Answer")));
        Retried("field", il => il.Emit(Ldsfld, value));
        Retried("new", il => { il.Emit(Newobj, dep.GetConstructor([])); il.Emit(Ldnull); il.Emit(Ceq); });
        Retried("cast", il => { il.Emit(Ldarg_1); il.Emit(Isinst, dep); il.Emit(Ldnull); il.Emit(Ceq); });
        Retried("local", il => { il.Emit(Ldloc, il.DeclareLocal(dep)); il.Emit(Ldnull); il.Emit(Ceq); });

        MethodInfo Getter(TypeBuilder type, MethodAttributes attributes = Static) =>
            Define(type, "Get", [], il => il.Emit(Ldsfld, value), attributes);
        Deferred("getter", (type, il) => il.Emit(Call, Getter(type)));
        Deferred("nested getter", (type, il) => il.Emit(Call, Define(type, "Outer", [], il => il.Emit(Call, Getter(type)))));
        Deferred("callee's local", (type, il) => il.Emit(Call, Define(type, "Get", [], il =>
        {
            il.Emit(Ldloc, il.DeclareLocal(dep));
            il.Emit(Ldnull);
            il.Emit(Ceq);
        })));
        Deferred("virtual getter", (type, il) =>
        {
            il.Emit(Newobj, type.DefineDefaultConstructor(MethodAttributes.Public));
            il.Emit(Callvirt, Getter(type, MethodAttributes.Public | MethodAttributes.Virtual));
        });
        Deferred("null argument", (type, il) =>
        {
            il.Emit(Ldnull);
            il.Emit(Ldc_I4_3);
            il.Emit(Call, Define(type, "Take", [dep, typeof(int)], il => il.Emit(Ldarg_1)));
        });
        Deferred("null argument of a virtual method", (type, il) =>
        {
            il.Emit(Newobj, type.DefineDefaultConstructor(MethodAttributes.Public));
            il.Emit(Ldnull);
            il.Emit(Ldc_I4_4);
            il.Emit(Callvirt, Define(type, "Take", [dep, typeof(int)], il => il.Emit(Ldarg_2), MethodAttributes.Public | MethodAttributes.Virtual));
        });
        Deferred("null argument of a constructor", (type, il) =>
        {
            ConstructorBuilder constructor = type.DefineConstructor(MethodAttributes.Public, CallingConventions.Standard, [dep]);
            constructor.GetILGenerator().Emit(Ret);
            il.Emit(Ldnull);
            il.Emit(Newobj, constructor);
            il.Emit(Ldnull);
            il.Emit(Ceq);
        });

        FieldInfo Fields(TypeBuilder type)
        {
            type.DefineField("Unused", dep, FieldAttributes.Public);
            type.DefineField("UnusedArray", dep.MakeArrayType(), FieldAttributes.Public);
            type.DefineField("UnusedStatic", dep, FieldAttributes.Public | FieldAttributes.Static);
            return type.DefineField("Count", typeof(int), FieldAttributes.Public);
        }
        Unneeded("field of a class", (type, il) =>
        {
            il.Emit(Newobj, type.DefineDefaultConstructor(MethodAttributes.Public));
            il.Emit(Ldfld, Fields(type));
        });
        Unneeded("field of a struct", (type, il) =>
        {
            il.Emit(Ldloc, il.DeclareLocal(type));
            il.Emit(Ldfld, Fields(type));
        }, typeof(ValueType));
        Unneeded("hash of a struct", (type, il) =>
        {
            Fields(type);
            il.Emit(Ldloc, il.DeclareLocal(type));
            il.Emit(Box, type);
            il.Emit(Callvirt, typeof(object).GetMethod("GetHashCode"));
            il.Emit(Ldc_I4_0);
            il.Emit(And);
        }, typeof(ValueType));
    }
}
