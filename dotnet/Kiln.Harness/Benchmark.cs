using System;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;
using System.Reflection;

namespace Kiln.Harness;

/// <summary>One method with one set of values. src/inspect/benchmarks.cpp drives it.</summary>
sealed class Benchmark
{
    public required string Name { get; init; }
    public string Group { get; init; } = "";
    public bool IsBaseline { get; init; }
    public long Operations { get; init; } = 1;
    public bool IsTimedAlone => IterationSetup is not null || IterationCleanup is not null;

    public required Type Type { get; init; }
    public required MethodInfo Method { get; init; }
    /// <summary>A function, so that a bad argument fails this benchmark alone.</summary>
    public Func<object?[]> Arguments { get; init; } = () => [];
    public (MemberInfo Member, object? Value)[] Parameters { get; init; } = [];
    public MethodInfo? GlobalSetup { get; init; }
    public MethodInfo? GlobalCleanup { get; init; }
    public MethodInfo? IterationSetup { get; init; }
    public MethodInfo? IterationCleanup { get; init; }

    object? instance;
    Action<long>? loop, emptyLoop, before, after;

    public void Start()
    {
        foreach (var (member, value) in Parameters) Assign(member, value);
        LoopOf(GlobalSetup)?.Invoke(1);
        loop = CallLoop.Of(Method, TargetOf(Method), Arguments());
        emptyLoop = CallLoop.Empty();
        before = LoopOf(IterationSetup);
        after = LoopOf(IterationCleanup);
    }

    public void Run(long count) => loop!(count);
    public void RunEmpty(long count) => emptyLoop!(count);
    public void Before() => before?.Invoke(1);
    public void After() => after?.Invoke(1);
    public long Allocated() => GC.GetTotalAllocatedBytes(precise: true);
    public void Finish() => LoopOf(GlobalCleanup)?.Invoke(1);

    /// <summary>An instance, by the constructor that has no parameters.</summary>
    public static object Create(Type type)
    {
        const BindingFlags any = BindingFlags.Public | BindingFlags.NonPublic | BindingFlags.Instance | BindingFlags.DoNotWrapExceptions;
        if (type.IsAbstract || !(type.IsValueType || type.GetConstructor(any, []) is not null))
            throw new ArgumentException($"{NameOf(type)} needs a constructor without parameters, to make an instance with");
        return Activator.CreateInstance(type, any, null, null, null)!;
    }

    /// <summary>As in C#, without the namespace.</summary>
    public static string NameOf(Type type) =>
        (type.DeclaringType is { } outer && !type.IsGenericParameter ? outer.Name.Split('`')[0] + "." : "") +
        type.Name.Split('`')[0] + ListOf(type.GenericTypeArguments);

    public static string NameOf(Type type, MethodInfo method) => $"{NameOf(type)}.{method.Name}{ListOf(method.GetGenericArguments())}";

    /// <summary>A value, short enough for a table.</summary>
    public static string Show(object? value)
    {
        const int longest = 40;
        string text = value switch
        {
            null => "null",
            Array array => $"{NameOf(array.GetType().GetElementType()!)}[{array.Length}]",
            _ => Convert.ToString(value, CultureInfo.InvariantCulture) ?? "",
        };
        return text.Length <= longest ? text : $"{text[..(longest / 2)]}...[{text.Length}]";
    }

    static string ListOf(IReadOnlyCollection<Type> arguments) => arguments.Count == 0 ? "" : $"<{string.Join(", ", arguments.Select(NameOf))}>";

    object? TargetOf(MethodInfo method) =>
        method.IsStatic ? null : method.DeclaringType!.IsAssignableFrom(Type) ? instance ??= Create(Type) : Create(method.DeclaringType);

    Action<long>? LoopOf(MethodInfo? method) => method is null ? null : CallLoop.Of(method, TargetOf(method), []);

    void Assign(MemberInfo member, object? value)
    {
        if (!Type.IsAbstract) instance ??= Create(Type); // a static class has none
        if (member is FieldInfo field)
        {
            field.SetValue(instance, CallLoop.Fit(value, field.FieldType));
            return;
        }
        var property = (PropertyInfo)member;
        property.SetValue(instance, CallLoop.Fit(value, property.PropertyType), BindingFlags.DoNotWrapExceptions, null, null, null);
    }
}
