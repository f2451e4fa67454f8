// Types and uses of types that are refused, and their close relatives that are not.
// libraries: refused_types_cases.il
using System;
using System.Linq;
using System.Reflection;

foreach (MethodInfo method in typeof(Cases).GetMethods(BindingFlags.Public | BindingFlags.Static).OrderBy(each => each.MetadataToken))
{
    string outcome = "runs";
    try { method.Invoke(null, BindingFlags.DoNotWrapExceptions, null, null, null); }
    catch (Exception exception) { outcome = exception.GetType().Name; }
    Console.WriteLine($"{method.Name}: {outcome}");
}
