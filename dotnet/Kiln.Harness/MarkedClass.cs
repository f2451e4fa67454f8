using System;
using System.Collections;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;

namespace Kiln.Harness;

/// <summary>
/// A class with BenchmarkDotNet's attributes. They are read by name, so they may come from any version of that package
/// or from kiln's stand-in.
/// </summary>
sealed class MarkedClass(Type type)
{
    const BindingFlags Members = BindingFlags.Public | BindingFlags.NonPublic | BindingFlags.Instance | BindingFlags.Static |
        BindingFlags.FlattenHierarchy;

    public Type Type => type;
    public MethodInfo[] Methods { get; } = [.. type.GetMethods(Members).Where(method => Marks(method, "Benchmark").Any())];

    /// <summary>The classes that can be run, a generic one once for each of its <c>GenericTypeArguments</c>.</summary>
    public static IEnumerable<MarkedClass> In(Assembly assembly)
    {
        if (!assembly.GetReferencedAssemblies().Any(reference => reference.Name!.Contains("Benchmark"))) return [];
        return LoadableTypes(assembly).Where(type => type.IsClass && (!type.IsAbstract || type.IsSealed))
            .SelectMany(type => type.IsGenericTypeDefinition
                ? Marks(type, "GenericTypeArguments").Select(mark => type.MakeGenericType(Read<Type[]>(mark, "GenericTypeArguments")!))
                : [type])
            .Select(type => new MarkedClass(type))
            .Where(marked => marked.Methods.Length != 0);
    }

    /// <summary>One for each method, set of parameters and set of arguments. Those of one group are together.</summary>
    public IEnumerable<Benchmark> Benchmarks(IEnumerable<MethodInfo> chosen)
    {
        bool hasSeveralBaselines = Methods.Count(method => Read<bool>(Marks(method, "Benchmark").First(), "Baseline")) > 1;
        var all =
            from parameters in ParameterSets()
            from method in chosen
            from arguments in ArgumentSets(method)
            let mark = Marks(method, "Benchmark").First()
            let values = Describe(arguments, parameters)
            select new Benchmark
            {
                Name = Benchmark.NameOf(type, method) + values,
                Group = type + values + (hasSeveralBaselines ? CategoriesOf(method) : ""),
                IsBaseline = Read<bool>(mark, "Baseline"),
                Operations = Read<int>(mark, "OperationsPerInvoke"),
                Type = type,
                Method = method,
                Arguments = () => arguments,
                Parameters = parameters,
                GlobalSetup = HookFor(method, "GlobalSetup"),
                GlobalCleanup = HookFor(method, "GlobalCleanup"),
                IterationSetup = HookFor(method, "IterationSetup"),
                IterationCleanup = HookFor(method, "IterationCleanup"),
            };
        return all.GroupBy(benchmark => benchmark.Group).SelectMany(group => group);
    }

    /// <summary>Those that need an absent assembly cannot be run anyway.</summary>
    static IEnumerable<Type> LoadableTypes(Assembly assembly)
    {
        try { return assembly.GetTypes(); }
        catch (ReflectionTypeLoadException partly) { return partly.Types.OfType<Type>(); }
    }

    static string Describe(object?[] arguments, (MemberInfo Member, object? Value)[] parameters) =>
        (arguments.Length == 0 ? "" : $"({string.Join(", ", arguments.Select(Benchmark.Show))})") +
        string.Concat(parameters.Select(parameter => $" {parameter.Member.Name}={Benchmark.Show(parameter.Value)}"));

    static string CategoriesOf(MethodInfo method) =>
        string.Join(",", Marks(method, "BenchmarkCategory").SelectMany(mark => Read<string[]>(mark, "Categories")!));

    /// <summary>The attributes of that name, or derived from it. No other attribute is constructed.</summary>
    static IEnumerable<object> Marks(MemberInfo member, string name)
    {
        var declared = member.CustomAttributes;
        if (member is MethodInfo { IsVirtual: true } method) declared = declared.Concat(method.GetBaseDefinition().CustomAttributes);
        foreach (CustomAttributeData data in declared)
        {
            for (Type? kind = data.AttributeType; kind is not null; kind = kind.BaseType)
                if (kind.FullName == $"BenchmarkDotNet.Attributes.{name}Attribute") return Attribute.GetCustomAttributes(member, kind);
        }
        return [];
    }

    static T? Read<T>(object mark, string property) => (T?)mark.GetType().GetProperty(property)?.GetValue(mark);

    /// <summary>The method that names this benchmark as its target, else the one that names none.</summary>
    MethodInfo? HookFor(MethodInfo benchmark, string name)
    {
        var hooks = (from method in type.GetMethods(Members)
                     from mark in Marks(method, name)
                     select (Method: method, Targets: Read<string[]>(mark, "Targets") ?? [])).ToList();
        return hooks.Find(hook => hook.Targets.Contains(benchmark.Name)).Method ?? hooks.Find(hook => hook.Targets.Length == 0).Method;
    }

    IEnumerable<(MemberInfo Member, object? Value)[]> ParameterSets()
    {
        IEnumerable<(MemberInfo, object?)[]> sets = [[]];
        foreach (MemberInfo member in (MemberInfo[])[.. type.GetFields(Members), .. type.GetProperties(Members)])
        {
            if (ValuesOf(member) is { } values)
                sets = from set in sets from value in values select ((MemberInfo, object?)[])[.. set, (member, value)];
        }
        return sets;
    }

    List<object?>? ValuesOf(MemberInfo member)
    {
        if (Marks(member, "Params").FirstOrDefault() is { } listed) return [.. Read<object?[]>(listed, "Values")!];
        if (Marks(member, "ParamsSource").FirstOrDefault() is { } source) return [.. Enumerate(source)];
        if (!Marks(member, "ParamsAllValues").Any()) return null;
        Type declared = member is FieldInfo field ? field.FieldType : ((PropertyInfo)member).PropertyType;
        Type plain = Nullable.GetUnderlyingType(declared) ?? declared;
        if (plain != typeof(bool) && !plain.IsEnum) throw new ArgumentException($"ParamsAllValues needs {member.Name} to be a bool or an enum");
        List<object?> all = plain.IsEnum ? [.. Enum.GetValues(plain)] : [false, true];
        return plain == declared ? all : [null, .. all];
    }

    IEnumerable<object?[]> ArgumentSets(MethodInfo method)
    {
        ParameterInfo[] parameters = method.GetParameters();
        object?[] Spread(object? value) =>
            value is object?[] several && (parameters.Length != 1 || (several.Length == 1 && value.GetType() == typeof(object[]) &&
                !parameters[0].ParameterType.IsInstanceOfType(value))) ? several : [value];
        List<object?[]> sets =
        [
            .. Marks(method, "Arguments").Select(mark => Read<object?[]>(mark, "Values")!),
            .. Marks(method, "ArgumentsSource").SelectMany(Enumerate).Select(Spread),
        ];
        return sets.Count != 0 || Marks(method, "ArgumentsSource").Any() ? sets : [[]];
    }

    /// <summary>The values of the method or property that a source attribute names.</summary>
    IEnumerable<object?> Enumerate(object mark)
    {
        Type owner = Read<Type>(mark, "Type") ?? type;
        string name = Read<string>(mark, "Name")!;
        MethodInfo source = owner.GetMethod(name, Members, []) ?? owner.GetProperty(name, Members)?.GetMethod ??
            throw new ArgumentException($"{Benchmark.NameOf(owner)} has no method or property `{name}` to take values from");
        object? values = source.Invoke(source.IsStatic ? null : Benchmark.Create(owner), BindingFlags.DoNotWrapExceptions, null, null, null);
        return (values as IEnumerable)?.Cast<object?>() ?? throw new ArgumentException($"`{name}` must give an IEnumerable");
    }
}
