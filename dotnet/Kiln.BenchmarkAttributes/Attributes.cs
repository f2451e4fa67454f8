// Lets a C# file that is written for BenchmarkDotNet compile without that package. Kiln.Harness reads the attributes of
// the first part; those of the second concern jobs and reports, and have no effect.

#pragma warning disable CS9113 // Parameters that nothing reads.

using System;
using System.Collections.Generic;
using System.Reflection;
using BenchmarkDotNet.Configs;
using BenchmarkDotNet.Engines;
using BenchmarkDotNet.Jobs;
using BenchmarkDotNet.Order;

namespace BenchmarkDotNet.Attributes
{
    [AttributeUsage(AttributeTargets.Method)]
    public class BenchmarkAttribute : Attribute
    {
        public bool Baseline { get; set; }
        public int OperationsPerInvoke { get; set; } = 1;
        public string? Description { get; set; }
    }

    public abstract class PriorityAttribute : Attribute
    {
        public int Priority { get; set; }
    }

    public class ParamsAttribute(params object?[]? values) : PriorityAttribute
    {
        public object?[] Values { get; protected set; } = values ?? [null];
    }

    [AttributeUsage(AttributeTargets.Method, AllowMultiple = true)]
    public class ArgumentsAttribute(params object?[]? values) : PriorityAttribute
    {
        public object?[] Values => values ?? [null];
    }

    public class ParamsSourceAttribute(Type? type, string name) : PriorityAttribute
    {
        public ParamsSourceAttribute(string name) : this(null, name) { }
        public Type? Type => type;
        public string Name => name;
    }

    public class ArgumentsSourceAttribute(Type? type, string name) : PriorityAttribute
    {
        public ArgumentsSourceAttribute(string name) : this(null, name) { }
        public Type? Type => type;
        public string Name => name;
    }

    public class ParamsAllValuesAttribute : PriorityAttribute;

    public abstract class TargetedAttribute : Attribute
    {
        public string[] Targets { get; set; } = [];
        public string Target { get => string.Join(",", Targets); set => Targets = value.Split(','); }
    }

    public class GlobalSetupAttribute : TargetedAttribute;
    public class GlobalCleanupAttribute : TargetedAttribute;
    public class IterationSetupAttribute : TargetedAttribute;
    public class IterationCleanupAttribute : TargetedAttribute;

    [AttributeUsage(AttributeTargets.Class, AllowMultiple = true)]
    public class GenericTypeArgumentsAttribute(params Type[] types) : Attribute
    {
        public Type[] GenericTypeArguments => types;
    }

    [AttributeUsage(AttributeTargets.All, AllowMultiple = true)]
    public class BenchmarkCategoryAttribute(params string[] categories) : Attribute
    {
        public string[] Categories => categories;
    }

    // Without effect.

    [AttributeUsage(AttributeTargets.All, AllowMultiple = true)]
    public abstract class IgnoredAttribute : Attribute;

    public class SimpleJobAttribute : IgnoredAttribute
    {
        public SimpleJobAttribute(int launchCount = -1, int warmupCount = -1, int iterationCount = -1, int invocationCount = -1,
            string? id = null, bool baseline = false) { }
        public SimpleJobAttribute(RuntimeMoniker runtimeMoniker, int launchCount = -1, int warmupCount = -1, int iterationCount = -1,
            int invocationCount = -1, string? id = null, bool baseline = false) { }
        public SimpleJobAttribute(RunStrategy runStrategy, RuntimeMoniker runtimeMoniker = default, int launchCount = -1,
            int warmupCount = -1, int iterationCount = -1, int invocationCount = -1, string? id = null, bool baseline = false) { }
    }

    public class DryJobAttribute(RuntimeMoniker runtimeMoniker = default) : IgnoredAttribute;
    public class ShortRunJobAttribute(RuntimeMoniker runtimeMoniker = default) : IgnoredAttribute;
    public class MediumRunJobAttribute(RuntimeMoniker runtimeMoniker = default) : IgnoredAttribute;
    public class LongRunJobAttribute(RuntimeMoniker runtimeMoniker = default) : IgnoredAttribute;
    public class InProcessAttribute : IgnoredAttribute;
    public class WarmupCountAttribute(int warmupCount) : IgnoredAttribute;
    public class IterationCountAttribute(int targetIterationCount) : IgnoredAttribute;
    public class InvocationCountAttribute(int invocationCount, int unrollFactor = 1) : IgnoredAttribute;
    public class MemoryDiagnoserAttribute(bool displayGenColumns = true) : IgnoredAttribute;
    public class ThreadingDiagnoserAttribute : IgnoredAttribute;
    public class ExceptionDiagnoserAttribute : IgnoredAttribute;
    public class DisassemblyDiagnoserAttribute(int maxDepth = 1, bool printSource = false, bool exportHtml = false) : IgnoredAttribute;
    public class OrdererAttribute(SummaryOrderPolicy summaryOrderPolicy = default, MethodOrderPolicy methodOrderPolicy = default) : IgnoredAttribute;
    public class GroupBenchmarksByAttribute(params BenchmarkLogicalGroupRule[] rules) : IgnoredAttribute;
    public class HideColumnsAttribute(params string[] names) : IgnoredAttribute;
    public class RankColumnAttribute(Mathematics.NumeralSystem system = default) : IgnoredAttribute;
    public class MinColumnAttribute : IgnoredAttribute;
    public class MaxColumnAttribute : IgnoredAttribute;
    public class MeanColumnAttribute : IgnoredAttribute;
    public class MedianColumnAttribute : IgnoredAttribute;
    public class CategoriesColumnAttribute : IgnoredAttribute;
    public class AllStatisticsColumnAttribute : IgnoredAttribute;
    public class CsvExporterAttribute : IgnoredAttribute;
    public class HtmlExporterAttribute : IgnoredAttribute;
    public class JsonExporterAttribute : IgnoredAttribute;
    public class RPlotExporterAttribute : IgnoredAttribute;

    public class MarkdownExporterAttribute : IgnoredAttribute
    {
        public class GitHub : IgnoredAttribute;
    }
}

namespace BenchmarkDotNet.Configs
{
    public enum BenchmarkLogicalGroupRule { ByMethod, ByJob, ByParams, ByCategory }
}

namespace BenchmarkDotNet.Columns
{
    public static class Column
    {
        public const string Error = "Error", StdDev = "StdDev", Median = "Median", RatioSD = "RatioSD", Job = "Job";
    }
}

namespace BenchmarkDotNet.Diagnosers
{
    public enum DisassemblySyntax { Masm, Intel, Att }
}

namespace BenchmarkDotNet.Mathematics
{
    public enum NumeralSystem { Arabic, Roman, Stars }
}

namespace BenchmarkDotNet.Jobs
{
    public enum RuntimeMoniker { HostProcess, Mono, Net472, Net48, Net481, NetCoreApp31, Net50, Net60, Net70, Net80, Net90, Net10_0 }
}

namespace BenchmarkDotNet.Order
{
    public enum SummaryOrderPolicy { Default, FastestToSlowest, SlowestToFastest, Method, Declared }
    public enum MethodOrderPolicy { Declared, Alphabetical }
}

namespace BenchmarkDotNet.Engines
{
    public enum RunStrategy { Throughput, ColdStart, Monitoring }

    /// <summary>Makes the compiler compute a value.</summary>
    public class Consumer
    {
        [System.Runtime.CompilerServices.MethodImpl(System.Runtime.CompilerServices.MethodImplOptions.NoInlining)]
        public void Consume<T>(T value) { }
    }

    public static class ConsumerExtensions
    {
        public static void Consume<T>(this IEnumerable<T> values, Consumer consumer)
        {
            foreach (T value in values) consumer.Consume(value);
        }
    }
}

namespace BenchmarkDotNet.Running
{
    public static class BenchmarkRunner
    {
        public static object Run<T>(object? config = null, string[]? args = null) => Run(typeof(T));

        public static object Run(object typeOrAssembly, object? config = null, string[]? args = null) =>
            throw new NotSupportedException("kiln has only BenchmarkDotNet's attributes: run this file with `kiln bench`.");
    }

    public class BenchmarkSwitcher
    {
        public static BenchmarkSwitcher FromAssembly(Assembly assembly) => new();
        public static BenchmarkSwitcher FromTypes(Type[] types) => new();
        public object Run(string[]? args = null, object? config = null) => BenchmarkRunner.Run(this);
        public object RunAll() => Run();
    }
}
