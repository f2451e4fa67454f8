using System;
using System.Globalization;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;

namespace Kiln;

/// <summary>
/// Makes the loop that calls a method to be timed. It calls through a pointer, so the compiler can neither inline the
/// method, nor fold its arguments, nor learn that its result is unused. Kiln.Harness shares this file.
/// </summary>
internal static class CallLoop
{
    [ThreadStatic] static (ManualResetEventSlim Done, Action Signal)? waiter;

    /// <summary>The delegate takes the number of calls to make.</summary>
    public static Action<long> Of(MethodInfo method, object? target, object?[] arguments)
    {
        RefuseAsyncVoid(method);
        Type[] parameters = Array.ConvertAll(method.GetParameters(), parameter => parameter.ParameterType);
        if (parameters.Length != arguments.Length)
            throw new ArgumentException($"{method.Name} takes {parameters.Length} arguments, and was given {arguments.Length}");
        var loop = new DynamicMethod("CallLoop", null, [typeof(object[]), typeof(long)], typeof(CallLoop).Module, skipVisibility: true);
        ILGenerator il = loop.GetILGenerator();
        object?[] state = [method.MethodHandle.GetFunctionPointer(), target, .. arguments];

        LocalBuilder pointer = Load(il, state, 0, typeof(nint));
        LocalBuilder? self = method.IsStatic ? null : Load(il, state, 1, method.DeclaringType!);
        var values = new LocalBuilder[parameters.Length];
        for (int i = 0; i < values.Length; i++)
            values[i] = Load(il, state, 2 + i, parameters[i].IsByRef ? parameters[i].GetElementType()! : parameters[i]);

        Label again = il.DefineLabel(), test = il.DefineLabel();
        il.Emit(OpCodes.Br, test);
        il.MarkLabel(again);
        if (self is not null) LoadThis(il, self);
        for (int i = 0; i < values.Length; i++) il.Emit(parameters[i].IsByRef ? OpCodes.Ldloca : OpCodes.Ldloc, values[i]);
        il.Emit(OpCodes.Ldloc, pointer);
        il.EmitCalli(OpCodes.Calli, method.IsStatic ? CallingConventions.Standard : CallingConventions.HasThis, method.ReturnType, parameters, null);
        Finish(il, method.ReturnType);
        il.MarkLabel(test);
        il.Emit(OpCodes.Ldarg_1);
        il.Emit(OpCodes.Ldc_I8, 1L);
        il.Emit(OpCodes.Sub);
        il.Emit(OpCodes.Dup);
        il.Emit(OpCodes.Starg_S, (byte)1);
        il.Emit(OpCodes.Ldc_I8, 0L);
        il.Emit(OpCodes.Bge, again);
        il.Emit(OpCodes.Ret);
        var result = loop.CreateDelegate<Action<long>>(state);
        try { kiln_compile_unprofiled(result); }
        catch (Exception other) when (other is DllNotFoundException or MarshalDirectiveException) { }
        return result;
    }

    /// <summary>With a profile, kiln would inline the pointer's target. CoreCLR never profiles a dynamic method.</summary>
    [DllImport("kiln_built_in")]
    static extern void kiln_compile_unprofiled(object loop);

    /// <summary>The same loop around a method that does nothing.</summary>
    public static Action<long> Empty() => Of(new Action(Nothing).Method, null, []);

    public static void RefuseAsyncVoid(MethodInfo method)
    {
        if (method.ReturnType == typeof(void) && method.IsDefined(typeof(AsyncStateMachineAttribute), inherit: false))
            throw new ArgumentException($"{method.Name} is `async void`, so nothing can wait for it: make it return a Task");
    }

    /// <summary>Widens a number, or makes an enum of it, as C# would for an argument. Leaves anything else as it is.</summary>
    public static object? Fit(object? value, Type type)
    {
        type = Nullable.GetUnderlyingType(type) ?? type;
        if (value is null || !value.GetType().IsPrimitive || type.IsInstanceOfType(value)) return value;
        if (type.IsEnum) return Enum.ToObject(type, value);
        return Type.GetTypeCode(type) is >= TypeCode.Char and <= TypeCode.Decimal
            ? Convert.ChangeType(value, type, CultureInfo.InvariantCulture)
            : value;
    }

    static void Nothing() { }

    /// <summary>Copies an element of the state to a new local, through an implicit conversion if it needs one.</summary>
    static LocalBuilder Load(ILGenerator il, object?[] state, int index, Type type)
    {
        LocalBuilder local = il.DeclareLocal(type);
        if ((state[index] = Fit(state[index], type)) is not { } value) return local;
        MethodInfo? conversion = type.IsInstanceOfType(value) ? null : FindConversion(value.GetType(), type);
        il.Emit(OpCodes.Ldarg_0);
        il.Emit(OpCodes.Ldc_I4, index);
        il.Emit(OpCodes.Ldelem_Ref);
        il.Emit(OpCodes.Unbox_Any, conversion?.GetParameters()[0].ParameterType ?? type);
        if (conversion is not null) il.Emit(OpCodes.Call, conversion);
        il.Emit(OpCodes.Stloc, local);
        return local;
    }

    static MethodInfo FindConversion(Type from, Type to)
    {
        const BindingFlags operators = BindingFlags.Public | BindingFlags.Static;
        foreach (MethodInfo method in (MethodInfo[])[.. from.GetMethods(operators), .. to.GetMethods(operators)])
        {
            if (method.Name == "op_Implicit" && method.ReturnType == to && method.GetParameters()[0].ParameterType.IsAssignableFrom(from))
                return method;
        }
        throw new ArgumentException($"a {from} cannot be passed as a {to}");
    }

    static void LoadThis(ILGenerator il, LocalBuilder local) => il.Emit(local.LocalType.IsValueType ? OpCodes.Ldloca : OpCodes.Ldloc, local);

    static void CallOn(ILGenerator il, LocalBuilder local, MethodInfo method)
    {
        LoadThis(il, local);
        il.Emit(local.LocalType.IsValueType ? OpCodes.Call : OpCodes.Callvirt, method);
    }

    /// <summary>Awaits the result on the stack if C# could, and drops it.</summary>
    static void Finish(ILGenerator il, Type result)
    {
        if (result.GetMethod("GetAwaiter", BindingFlags.Public | BindingFlags.Instance, []) is { } getAwaiter &&
            getAwaiter.ReturnType.IsAssignableTo(typeof(INotifyCompletion)))
        {
            Type type = getAwaiter.ReturnType;
            LocalBuilder awaited = il.DeclareLocal(result), awaiter = il.DeclareLocal(type);
            Label completed = il.DefineLabel();
            il.Emit(OpCodes.Stloc, awaited);
            CallOn(il, awaited, getAwaiter);
            il.Emit(OpCodes.Stloc, awaiter);
            CallOn(il, awaiter, type.GetProperty("IsCompleted")!.GetMethod!);
            il.Emit(OpCodes.Brtrue, completed);
            il.Emit(OpCodes.Ldloca, awaiter);
            il.Emit(OpCodes.Call, typeof(CallLoop).GetMethod(nameof(Wait), BindingFlags.NonPublic | BindingFlags.Static)!.MakeGenericMethod(type));
            il.MarkLabel(completed);
            MethodInfo getResult = type.GetMethod("GetResult", [])!;
            CallOn(il, awaiter, getResult);
            result = getResult.ReturnType;
        }
        if (result != typeof(void)) il.Emit(OpCodes.Pop);
    }

    static void Wait<TAwaiter>(ref TAwaiter awaiter) where TAwaiter : INotifyCompletion
    {
        if (waiter is null)
        {
            var made = new ManualResetEventSlim();
            waiter = (made, made.Set);
        }
        var (done, signal) = waiter.Value;
        awaiter.OnCompleted(signal);
        done.Wait();
        done.Reset();
    }
}
