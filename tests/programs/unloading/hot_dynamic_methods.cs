// Dynamic methods are freed although hot code has inlined them, and appear in stack traces.
// stack-sensitive
using System.Diagnostics;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Text.RegularExpressions;

public static class Program
{
    static Exception kept;

    static DynamicMethod Define(string name, Action<ILGenerator> write)
    {
        var method = new DynamicMethod(name, typeof(int), [typeof(object), typeof(int)], typeof(Program).Module);
        write(method.GetILGenerator());
        method.GetILGenerator().Emit(OpCodes.Ret);
        return method;
    }

    static Func<int, int> Bind(DynamicMethod method) => method.CreateDelegate<Func<int, int>>(new object());

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Call(Func<int, int> function, int argument) => function(argument);

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Loop(Func<int, int> function)
    {
        long sum = 0;
        for (int i = 0; i < 2500; i++) sum += function(i) + Call(function, 1);
        return sum;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static WeakReference RunHot(int factor, ref long sum)
    {
        DynamicMethod inner = Define("Inner", il =>
        {
            il.Emit(OpCodes.Ldarg_1);
            il.Emit(OpCodes.Ldstr, new string('x', factor));
            il.Emit(OpCodes.Call, typeof(string).GetMethod("get_Length"));
            il.Emit(OpCodes.Mul);
        });
        DynamicMethod outer = Define("Outer", il =>
        {
            il.Emit(OpCodes.Ldnull);
            il.Emit(OpCodes.Ldarg_1);
            il.Emit(OpCodes.Call, inner);
        });
        sum += Loop(Bind(factor % 2 == 0 ? inner : outer));
        return new WeakReference(inner, trackResurrection: true);
    }

    static void Collect()
    {
        GC.Collect();
        GC.WaitForPendingFinalizers();
    }

    public static int Inspect(int mode)
    {
        if (mode == 1) throw new InvalidOperationException();
        Collect();
        Console.WriteLine($"called from {new StackTrace().GetFrames().Select(each => each.GetMethod()).First(each => each.Name != "Inspect")}");
        return 0;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Trace()
    {
        Func<int, int> function = Bind(Define("Emitted", il =>
        {
            il.Emit(OpCodes.Ldarg_1);
            il.Emit(OpCodes.Call, typeof(Program).GetMethod("Inspect"));
            il.Emit(OpCodes.Ldc_I4_1);
            il.Emit(OpCodes.Add);
        }));
        function(0);
        try { function(1); } catch (Exception e) { kept = e; }
    }

    static void Main()
    {
        long sum = 0;
        var methods = new List<WeakReference>();
        for (int factor = 1; factor <= 20; factor++)
        {
            methods.Add(RunHot(factor, ref sum));
            if (factor % 3 == 0) Collect();
        }
        for (int i = 0; i < 10 && methods.Any(each => each.IsAlive); i++) Collect();
        Console.WriteLine($"{sum}; alive: {methods.Count(each => each.IsAlive)}");

        Trace();
        for (int i = 0; i < 3; i++) Collect();
        Console.WriteLine(kept.StackTrace.Split(Environment.NewLine).Single(line => line.Contains("Emitted")));
        MethodBase emitted = new StackTrace(kept).GetFrames().Select(each => each.GetMethod()).Single(each => each.Name == "Emitted");
        Console.WriteLine($"declared by '{emitted.DeclaringType}'");

        for (int i = 0; i < 3; i++)
        {
            Console.WriteLine(new Regex($"a{{{i}}}b+", RegexOptions.Compiled).Match("aaabbb").Length);
            Collect();
        }
    }
}
