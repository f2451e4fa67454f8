using System;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;
using System.Reflection;

namespace Kiln.Harness;

/// <summary>Decides what to time. Types and methods come as the runtime's handles, each method followed by its type.</summary>
static class Selection
{
    /// <summary>Every benchmark of the assembly that has this type.</summary>
    public static object[] All(long type) =>
        [.. MarkedClass.In(TypeAt(type).Assembly).SelectMany(marked => marked.Benchmarks(marked.Methods))];

    /// <summary>The benchmarks among the methods that a pattern matched, or if there are none, those that can be called.</summary>
    public static object[] Among(long[] matches, string[] arguments, long[] setup)
    {
        MethodBase[] methods = MethodsAt(matches);
        object[] marked = arguments.Length != 0 || setup.Length != 0 ? [] : [.. Marked(methods)];
        return marked.Length != 0 ? marked : [.. Plain(methods, arguments, SetupIn(MethodsAt(setup)))];
    }

    static Type TypeAt(long handle) => Type.GetTypeFromHandle(RuntimeTypeHandle.FromIntPtr((nint)handle))!;

    static MethodBase[] MethodsAt(long[] handles) =>
    [
        .. handles.Chunk(2).Select(pair =>
            MethodBase.GetMethodFromHandle(RuntimeMethodHandle.FromIntPtr((nint)pair[0]), TypeAt(pair[1]).TypeHandle)!),
    ];

    static MethodInfo? SetupIn(MethodBase[] matches) => matches switch
    {
        [] => null,
        _ when matches.OfType<MethodInfo>().Where(method => method.GetParameters().Length == 0).ToList() is [var only] => only,
        _ => throw new ArgumentException("the set-up must be one method, without parameters"),
    };

    /// <summary>A pattern that matches a constructor names the whole class, with the benchmarks that it inherits.</summary>
    static IEnumerable<Benchmark> Marked(MethodBase[] matches) =>
        from marked in MarkedClass.In(matches[0].Module.Assembly)
        let isWhole = matches.Any(match => match.IsConstructor && match.DeclaringType!.HasSameMetadataDefinitionAs(marked.Type))
        let chosen = marked.Methods.Where(method => isWhole || matches.Any(method.HasSameMetadataDefinitionAs)).ToList()
        where chosen.Count != 0
        from benchmark in marked.Benchmarks(chosen)
        select benchmark;

    static IEnumerable<Benchmark> Plain(MethodBase[] matches, string[] arguments, MethodInfo? setup)
    {
        List<MethodInfo> methods = [.. matches.OfType<MethodInfo>()];
        Prefer(methods, method => !method.ContainsGenericParameters);
        Prefer(methods, method => method.GetParameters().Length == arguments.Length);
        Prefer(methods, method => !method.Name.Contains('<') && !method.DeclaringType!.Name.Contains('<'));
        Prefer(methods, method => method != setup && method != method.Module.Assembly.EntryPoint);
        Prefer(methods, method => !method.IsSpecialName);
        Prefer(methods, method => method.IsPublic);
        Prefer(methods, method => CanParse(method, arguments));
        if (methods.Count == 0) throw new ArgumentException("a constructor cannot be timed: time a method that calls it");
        bool IsOverloaded(MethodInfo method) => methods.Count(other => other.Name == method.Name && other.DeclaringType == method.DeclaringType) > 1;
        return methods.Select(method => new Benchmark
        {
            Name = Benchmark.NameOf(method.DeclaringType!, method) +
                (IsOverloaded(method) ? $"({string.Join(", ", method.GetParameters().Select(p => Benchmark.NameOf(p.ParameterType)))})" : ""),
            Type = method.DeclaringType!,
            Method = method,
            Arguments = () => Parse(method, arguments),
            GlobalSetup = setup,
        });
    }

    /// <summary>Keeps the methods that pass, unless none does.</summary>
    static void Prefer(List<MethodInfo> methods, Predicate<MethodInfo> passes)
    {
        if (methods.Exists(passes)) methods.RemoveAll(method => !passes(method));
    }

    static bool CanParse(MethodInfo method, string[] arguments)
    {
        try { return Parse(method, arguments) is not null; }
        catch (ArgumentException) { return false; }
    }

    static object?[] Parse(MethodInfo method, string[] arguments)
    {
        ParameterInfo[] parameters = method.GetParameters();
        if (method.ContainsGenericParameters) throw new ArgumentException($"{method.Name} is generic: give its type arguments");
        if (arguments.Length > parameters.Length || !parameters[arguments.Length..].All(parameter => parameter.IsOptional))
            throw new ArgumentException($"it takes ({string.Join(", ", parameters.AsEnumerable())}), and `--args` gave {arguments.Length}");
        return [.. parameters.Select((parameter, i) => i < arguments.Length ? Parse(arguments[i], parameter.ParameterType) : parameter.DefaultValue)];
    }

    /// <summary>By the type's own <c>Parse</c>, in the invariant culture.</summary>
    static object? Parse(string text, Type type)
    {
        if (type.IsByRef) type = type.GetElementType()!;
        type = Nullable.GetUnderlyingType(type) ?? type;
        if (type.IsAssignableFrom(typeof(string)) || type == typeof(ReadOnlySpan<char>)) return text;
        try
        {
            if (type.IsEnum) return Enum.Parse(type, text);
            if (type.GetMethod("Parse", [typeof(string), typeof(IFormatProvider)]) is { IsStatic: true } withCulture)
                return withCulture.Invoke(null, [text, CultureInfo.InvariantCulture]);
            if (type.GetMethod("Parse", [typeof(string)]) is { IsStatic: true } plain) return plain.Invoke(null, [text]);
        }
        catch (Exception cause) when (cause is TargetInvocationException or ArgumentException)
        {
            throw new ArgumentException($"`{text}` is not a {type}");
        }
        throw new ArgumentException($"a {type} cannot be given as text");
    }
}
