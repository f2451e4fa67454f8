using System.Reflection;
using System.Runtime.CompilerServices;

/// Runs on the runtime under test. Tries each method of a hierarchy's `Calls` on each receiver that it accepts, and
/// prints what is reached, then the interface maps.
static class Probe
{
    const BindingFlags Declared = BindingFlags.Public | BindingFlags.Static | BindingFlags.DeclaredOnly;

    public static void Run(Assembly assembly, string space, TextWriter output)
    {
        string outcome = Outcome(() =>
        {
            Run(assembly.GetType($"{space}.Calls", throwOnError: true)!, output);
            return "done";
        });
        output.WriteLine($"{space} loading: {outcome}");
    }

    static void Run(Type calls, TextWriter output)
    {
        var methods = calls.GetMethods(Declared).OrderBy(method => method.MetadataToken)
            .ToLookup(method => method.Name.StartsWith("receiver ", StringComparison.Ordinal));
        (MethodInfo Method, Type Needs)[] ways = [.. methods[false]
            .OrderBy(IsConstrained)  // last, since on dotnet they can change what later calls reach
            .Select(method => (method, Needs(method)))];
        foreach (MethodInfo receiver in methods[true])
        {
            void Print(string question, Func<string> answer) =>
                output.WriteLine($"{calls.Namespace} {receiver.Name}, {question}: {Outcome(answer)}");

            Type type = Needs(receiver);
            object instance = RuntimeHelpers.GetUninitializedObject(type);
            // In code that it shares between structs, dotnet throws or crashes on a constrained call of a default.
            bool isShared = type.IsValueType && type.GenericTypeArguments.Any(argument => !argument.IsValueType);
            foreach (var (method, _) in ways.Where(way => way.Needs.IsInstanceOfType(instance)))
            {
                if (!isShared || !IsConstrained(method)) Print(method.Name, () => Call(method, instance));
            }
            foreach (Type each in type.GetInterfaces().Distinct().OrderBy(each => $"{each}", StringComparer.Ordinal))
                Print($"map of {each}", () => string.Join(", ", Map(type, each)));
        }
    }

    static bool IsConstrained(MethodInfo method) => method.Name.StartsWith("constrained ", StringComparison.Ordinal);

    static Type Needs(MethodInfo method)
    {
        Type type = method.GetParameters()[0].ParameterType;
        return type.IsGenericParameter ? type.GetGenericParameterConstraints()[0] : type;
    }

    // A pointer costs far less than MethodInfo.Invoke.
    static unsafe string Call(MethodInfo method, object instance)
    {
        Type type = instance.GetType();
        if (method.IsGenericMethod) method = method.MakeGenericMethod(type);
        if (method.IsGenericMethod && type.IsValueType)
            return (string)method.Invoke(null, BindingFlags.DoNotWrapExceptions, null, [instance], null)!;
        return ((delegate*<object, string>)method.MethodHandle.GetFunctionPointer())(instance);
    }

    static IEnumerable<string> Map(Type type, Type implemented)
    {
        InterfaceMapping map = type.GetInterfaceMap(implemented);
        return map.InterfaceMethods.Zip(map.TargetMethods).Where(pair => pair.First.IsPublic)
            .Select(pair => $"{pair.First} is {pair.Second?.DeclaringType} {pair.Second}")
            .Order(StringComparer.Ordinal);
    }

    static string Outcome(Func<string> answer)
    {
        try
        {
            return answer();
        }
        catch (Exception exception)
        {
            return exception.GetType().Name;
        }
    }
}
