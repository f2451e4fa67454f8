using System;
using System.Collections.Generic;
using System.ComponentModel;
using System.Linq;
using System.Reflection;
using System.Runtime.Loader;

static class Reflection
{
    const BindingFlags Everything = BindingFlags.Public | BindingFlags.NonPublic | BindingFlags.Instance | BindingFlags.Static;

    public static void Run()
    {
        Assembly own = Assembly.GetExecutingAssembly();
        Use(own.GetName().Version, own.FullName, own.Location, own.GetTypes(), own.GetExportedTypes(), own.GetReferencedAssemblies());
        Use(own.GetCustomAttributes(), own.GetManifestResourceStream("none"), Assembly.GetEntryAssembly(), AppDomain.CurrentDomain.GetAssemblies());
        Use(Assembly.Load("System.Collections").GetName().GetPublicKeyToken(), Assembly.LoadFrom(own.Location), AssemblyLoadContext.GetLoadContext(own));
        Use(Type.GetType("System.Collections.Generic.List`1[[System.Int32, System.Runtime]]"), own.GetType("Book"));
        foreach (Type type in new[] { typeof(Book), typeof(List<string>), typeof(IComparable<>), typeof(int?), typeof(Binding), typeof(int[]) })
            Describe(type);
        Invoke();
        Use(TypeDescriptor.GetConverter(typeof(int)).ConvertFromInvariantString("1"), TypeDescriptor.GetProperties(new Book()));
    }

    static void Describe(Type type)
    {
        Use(type.FullName, type.Name, type.Namespace, type.AssemblyQualifiedName, type.BaseType, type.GetInterfaces(), type.IsPublic);
        Use(type.IsGenericType, type.GetGenericArguments(), type.IsAssignableTo(typeof(object)), type.IsSubclassOf(typeof(Enum)), type.IsVisible);
        Use(Nullable.GetUnderlyingType(type), Type.GetTypeCode(type), type.MakeArrayType(), type.GetTypeInfo().DeclaredMembers.ToList());
        Use(type.GetConstructors(), type.GetProperties(), type.GetFields(Everything), type.GetMethods(), type.GetEvents(), type.GetMember("Title"));
        foreach (MemberInfo member in type.GetMembers(Everything).Append(type))
        {
            Use(member.ToString(), member.GetCustomAttributes(true), member.IsDefined(typeof(ObsoleteAttribute)));
            Use(member.GetCustomAttribute<DescriptionAttribute>(), member.CustomAttributes.Select(data => data.ConstructorArguments).ToList());
            foreach (ParameterInfo parameter in (member as MethodBase)?.GetParameters() ?? [])
                Use(parameter.Name, parameter.ParameterType, parameter.HasDefaultValue, parameter.GetCustomAttributes(false));
        }
    }

    static void Invoke()
    {
        PropertyInfo title = typeof(Book).GetProperty(nameof(Book.Title))!;
        FieldInfo copies = typeof(Book).GetField(nameof(Book.Copies))!;
        MethodInfo cite = typeof(Book).GetMethod(nameof(Book.Cite), [typeof(int), typeof(string)])!;
        for (int call = 0; call < 3; call++)  // later calls take other paths
        {
            object book = Activator.CreateInstance(typeof(Book))!;
            title.SetValue(book, "A title");
            copies.SetValue(book, 2);
            Use(title.GetValue(book), copies.GetValue(book), cite.Invoke(book, [1, "p."]), cite.GetBaseDefinition());
            Use(typeof(Book).GetConstructor(Type.EmptyTypes)!.Invoke(null), Activator.CreateInstance(typeof(Version), 1, 2));
            Use(Activator.CreateInstance(typeof(List<>).MakeGenericType(typeof(string))), title.GetMethod!.CreateDelegate<Func<Book, string>>());
            Use(typeof(Array).GetMethod(nameof(Array.Empty))!.MakeGenericMethod(typeof(string)).Invoke(null, null));
        }
    }
}
