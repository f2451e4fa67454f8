// The peer of compile_framework.cpp: has CoreCLR compile the same methods, and prints their number and the CPU seconds.
using System;
using System.Linq;
using System.Reflection;
using System.Runtime.CompilerServices;

const BindingFlags All = BindingFlags.DeclaredOnly | BindingFlags.Public | BindingFlags.NonPublic |
                         BindingFlags.Instance | BindingFlags.Static;
RuntimeMethodHandle[] methods = args
    .SelectMany(name => Assembly.Load(name).GetTypes())
    .Where(type => !type.ContainsGenericParameters)
    .SelectMany(type => type.GetMethods(All).Concat<MethodBase>(type.GetConstructors(All)))
    .Where(method => !method.ContainsGenericParameters && method.GetMethodBody() != null)
    .Select(method => method.MethodHandle)
    .ToArray();

long compiledBefore = System.Runtime.JitInfo.GetCompiledMethodCount();
TimeSpan start = Environment.CpuUsage.TotalTime;
foreach (RuntimeMethodHandle method in methods)
{
    // PrepareMethod passes over a virtual method that has no entry point yet.
    method.GetFunctionPointer();
    RuntimeHelpers.PrepareMethod(method);
}
double seconds = (Environment.CpuUsage.TotalTime - start).TotalSeconds;
Console.WriteLine(FormattableString.Invariant($"{System.Runtime.JitInfo.GetCompiledMethodCount() - compiledBefore} {seconds}"));
