using System;
using System.Collections.Generic;
using System.Reflection;
using System.Runtime.ExceptionServices;
using System.Runtime.InteropServices;

namespace Kiln;

/// <summary>A mean or a median, and its 95% confidence interval.</summary>
public readonly record struct Estimate(double Value, double Low, double High);

public sealed record BenchOptions
{
    /// <summary>The time to sample for.</summary>
    public TimeSpan Duration { get; init; } = TimeSpan.FromSeconds(0.5);
    /// <summary>The least time to warm up for: by default half a second, for the JIT, and none for a snippet.</summary>
    public TimeSpan? Warmup { get; init; }
    /// <summary>How many executions one call stands for. The results are divided by it.</summary>
    public long OperationsPerCall { get; init; } = 1;
}

/// <summary>The cost of one execution. <see cref="ToString"/> draws its distribution.</summary>
public sealed class Measurement
{
    readonly string report;

    internal unsafe Measurement(Native.BenchResult* result)
    {
        Cycles = result->Cycles;
        Nanoseconds = result->Nanoseconds;
        AllocatedBytes = Math.Max(result->AllocatedBytes, 0);
        Samples = new ReadOnlySpan<double>(result->Samples, (int)result->SampleCount).ToArray();
        Noise = *result->Noise != 0 ? Native.Text(result->Noise) : null;
        report = Native.Text(result->Report);
    }

    public Estimate Cycles { get; }
    public Estimate Nanoseconds { get; }
    /// <summary>On the managed heap, by all threads.</summary>
    public double AllocatedBytes { get; }
    /// <summary>In cycles, sorted.</summary>
    public IReadOnlyList<double> Samples { get; }
    /// <summary>Why the result should not be trusted; null if it can be.</summary>
    public string? Noise { get; }

    public override string ToString() => report;
}

/// <summary>Times delegates and snippets of assembly. An assembled function has a <c>Measure</c> of its own.</summary>
public static unsafe class Bench
{
    /// <summary>The mean time of a call, less that of calling an empty method.</summary>
    public static Measurement Measure(Action work, BenchOptions? options = null) => Measure(work, [], options);

    /// <summary>The same for a delegate that has a result. A task is awaited.</summary>
    public static Measurement Measure<T>(Func<T> work, BenchOptions? options = null) => Measure(work, [], options);

    /// <summary>The same for any delegate, with its arguments.</summary>
    public static Measurement Measure(Delegate work, object?[] arguments, BenchOptions? options = null)
    {
        ArgumentNullException.ThrowIfNull(work);
        MethodInfo method = work.Method, invoke = work.GetType().GetMethod("Invoke")!;
        CallLoop.RefuseAsyncVoid(method);
        // Calling the method itself leaves the delegate's own cost out.
        bool isPlain = work.HasSingleTarget && method.DeclaringType is { IsValueType: false } owner &&
            !owner.IsSubclassOf(typeof(Delegate)) && method.IsStatic == (work.Target is null) &&
            method.GetParameters().Length == invoke.GetParameters().Length;
        Action<long> loop = isPlain ? CallLoop.Of(method, work.Target, arguments) : CallLoop.Of(invoke, work, arguments);
        return Compare(loop, CallLoop.Empty(), options);
    }

    /// <summary>
    /// The median time of Intel-syntax text that falls through at its end, after the untimed <paramref name="init"/>.
    /// It runs in a child process, so a fault or a hang is an exception.
    /// </summary>
    public static Measurement MeasureSnippet(string text, string? init = null, BenchOptions? options = null)
    {
        if (options is { OperationsPerCall: not 1 }) throw new KilnException("a snippet is always timed as one operation");
        Native.BenchOptions given = Convert(options, TimeSpan.Zero);
        nint error = 0;
        fixed (byte* snippet = Native.Terminated(text), start = Native.Terminated(init))
        {
            given.Init = start;
            Native.BenchResult* result = Native.kiln_bench_snippet(snippet, &given, &error);
            Native.Check(error);
            return Take(result);
        }
    }

    internal static Measurement Compare(Action<long> loop, Action<long> emptyLoop, BenchOptions? options)
    {
        if (options is { OperationsPerCall: < 1 }) throw new KilnException("a call must stand for at least one operation");
        var session = new Session(loop, emptyLoop);
        using var context = new GCHandle<Session>(session);
        var work = new Native.Work
        {
            Size = (nuint)sizeof(Native.Work),
            Run = &Run,
            Allocated = &Allocated,
            Context = GCHandle<Session>.ToIntPtr(context),
            Operations = (ulong)(options?.OperationsPerCall ?? 1),
        };
        // The threads that the work starts would inherit the pinning.
        Native.BenchOptions given = Convert(options, TimeSpan.FromSeconds(0.5)) with { Unpinned = true };
        nint error = 0;
        Native.BenchResult* result = Native.kiln_bench_calls(&work, &given, &error);
        if (error == 0) return Take(result);
        KilnException failure = Native.Take(error);
        session.Failure?.Throw();
        throw failure;
    }

    sealed record Session(Action<long> Loop, Action<long> EmptyLoop)
    {
        public ExceptionDispatchInfo? Failure { get; set; }
    }

    [UnmanagedCallersOnly]
    static nint Run(nint context, ulong count, byte isEmpty)
    {
        Session session = GCHandle<Session>.FromIntPtr(context).Target;
        try
        {
            (isEmpty != 0 ? session.EmptyLoop : session.Loop)((long)count);
            return 0;
        }
        catch (Exception exception)
        {
            session.Failure = ExceptionDispatchInfo.Capture(exception);
            return Native.kiln_error_new(null);
        }
    }

    [UnmanagedCallersOnly]
    static ulong Allocated(nint context) => (ulong)GC.GetTotalAllocatedBytes(precise: true);

    static Native.BenchOptions Convert(BenchOptions? options, TimeSpan usualWarmup) => new()
    {
        Size = (nuint)sizeof(Native.BenchOptions),
        Seconds = options?.Duration == TimeSpan.Zero ? double.Epsilon : options?.Duration.TotalSeconds ?? 0, // 0 is C's default
        Warmup = (options?.Warmup ?? usualWarmup).TotalSeconds,
    };

    static Measurement Take(Native.BenchResult* result)
    {
        try { return new Measurement(result); }
        finally { Native.kiln_bench_result_free(result); }
    }
}
